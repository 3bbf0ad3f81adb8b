"""The answer that each test specimen got."""

from typing import Any

import numpy as np
import pandas as pd

from ..metrics import Outcome
from ..records import flatten, records
from ..verbs.running import Run

TOP = 5
WORST, ALIKE = 15, 3  # only a few mistakes between the same two taxa, so that the commonest hides no other


def predictions(run: Run) -> pd.DataFrame:
    """A row for each time that a recipe was tested on a specimen."""
    about = run.job.study.model_dump(include={"wording", "notice"})
    return pd.DataFrame(
        {"recipe": name, "round": round_number, "fold": fold_number} | row
        for name, result in run.results.items()
        for round_number, folds in enumerate(result.rounds, 1)
        for fold_number, outcome in enumerate(folds, 1)
        for row in _rows(outcome, run.job.specimens.simulated, about)
    )


def _rows(outcome: Outcome, simulated: bool, about: dict[str, Any]) -> list[dict[str, Any]]:
    ids, labels = outcome.specimens["id"], outcome.specimens.labels
    if not outcome.answers.taxa:  # a detector alone
        return [{"id": name, "label": label, "simulated": simulated} for name, label in zip(ids, labels, strict=True)]
    determinations = records(ids, outcome.answers, outcome.lineage, TOP, simulated)
    return [
        {"id": record["id"], "label": label, "right": record["verdict"] == label, "label_probability": chance}
        | flatten(record, about)
        for record, label, chance in zip(determinations, labels, outcome.chance.round(6), strict=True)
    ]


def worst_mistakes(outcome: Outcome) -> tuple[list[dict[str, Any]], int]:
    """The wrong verdicts that were given most confidently, each specimen once, and how many specimens got one."""
    answers, labels = outcome.answers, outcome.specimens.labels
    if not answers.taxa:
        return [], 0
    verdicts = answers.verdicts
    wrong = np.flatnonzero(pd.notna(verdicts) & (verdicts != labels))
    # An image's id is its whole path, which says too much in a report that is passed on.
    name = "file" if outcome.training.schema.names("image") and outcome.has("file") else "id"
    table = pd.DataFrame(
        {
            "id": outcome.specimens[name][wrong],
            "label": labels[wrong],
            "verdict": verdicts[wrong],
            "probability": answers.probabilities[wrong, pd.Index(answers.taxa).get_indexer(pd.Index(verdicts[wrong]))],
            "chance": outcome.chance[wrong],
            "place": outcome.place[wrong],
        }
    )
    table = table.sort_values(["probability", "chance"], ascending=[False, True]).drop_duplicates(["id", "label"])
    return table.groupby(["label", "verdict"]).head(ALIKE).head(WORST).to_dict("records"), len(table)
