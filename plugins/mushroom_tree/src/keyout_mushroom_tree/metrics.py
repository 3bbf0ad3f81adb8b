"""The paper's ways of scoring a tree, and what matters more: poisonous records that are called edible."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from keyout import Array, Metric, Outcome, RecipeSpec, Specimens, State

from .records import EDIBLE, POISONOUS
from .tree import draw, lines, questions, walk

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _tree(outcome: Outcome) -> State | None:
    return outcome.recipe.model.state.get("tree") if outcome.recipe.model else None


def _whole_set(outcome: Outcome) -> Specimens:
    """Training and test rows together, in the order of the file."""
    table = pd.concat([outcome.training.table, outcome.specimens.table]).drop_duplicates("position")
    return replace(outcome.training, table=table.sort_values("position"))


def _missed(labels: Array, verdicts: Array) -> int:
    return int(((labels == POISONOUS) & (verdicts == EDIBLE)).sum())


def safety(outcome: Outcome) -> dict[str, float]:
    called = pd.Series(outcome.answers.verdicts == EDIBLE).groupby(outcome.specimens.labels).mean()
    return {"poisonous_called_edible": called.get(POISONOUS, np.nan), "edible_recognised": called.get(EDIBLE, np.nan)}


def whole_set(outcome: Outcome) -> float:
    """The paper's score, which counts the training rows too."""
    rows = _whole_set(outcome)
    return float((outcome.recipe.predict(rows, outcome.context).verdicts == rows.labels).mean())


def folds(outcome: Outcome) -> pd.DataFrame:
    labels, verdicts = outcome.specimens.labels, outcome.answers.verdicts
    row = {
        "whole_set_%": 100 * whole_set(outcome),
        "held_out_%": 100 * (verdicts == labels).mean(),
        "unknown": pd.isna(verdicts).sum(),
        "poisonous_called_edible": _missed(labels, verdicts),
    }
    return pd.DataFrame([row])


def informative(outcome: Outcome) -> pd.DataFrame:
    """The bits per training row that each character's questions gain."""
    bits: Counter[str] = Counter()
    if tree := _tree(outcome):
        for node, _ in walk(tree):
            if "gain" in node:
                bits[node["character"]] += node["gain"] * sum(node["counts"]) / sum(tree["counts"])
    return pd.DataFrame(bits.most_common(), columns=["character", "bits"])


def pruning(outcome: Outcome) -> pd.DataFrame | None:
    """The paper's first experiment: grow on two thirds of the file, prune on the next sixth, test on the last."""
    rows = _whole_set(outcome)
    sixth = len(rows) // 6
    test, results = rows.take(slice(-sixth, None)), []
    if not sixth or len(set(rows.labels[: -2 * sixth])) < 2:
        return None
    for name, kept, tuning in (("unpruned", -2 * sixth, 0), ("pruned", -sixth, sixth / (len(rows) - sixth))):
        spec = RecipeSpec.model_validate({"model": {"use": "mushroom_tree:id3", "tuning": tuning}})
        recipe = replace(outcome.context, settings={}).fit(spec, rows.take(slice(kept)))
        verdicts, tree = recipe.predict(test, outcome.context).verdicts, next(recipe.components()).state["tree"]
        results.append(
            {
                "tree": name,
                "grown/tuned/tested": f"{len(rows) - 2 * sixth}/{sixth if tuning else 0}/{sixth}",
                "questions": questions(tree),
                "held_out_%": 100 * (verdicts == test.labels).mean(),
                "poisonous_called_edible": _missed(test.labels, verdicts),
            }
        )
    return pd.DataFrame(results)


def duch(outcome: Outcome) -> pd.DataFrame:
    """The rules of Duch, Adamczak and Grabczewski (1996), each added to those before. They were made from all rows."""
    rows = _whole_set(outcome)
    rules = {
        "odor is not almond, anise or none": ~rows.table["odor"].isin(["almond", "anise", "none"]).to_numpy(),
        "spore print is green": rows["spore_print_color"] == "green",
        "no odor, and stalk scaly below the ring and not brown above": (rows["odor"] == "none")
        & (rows["stalk_surface_below_ring"] == "scaly")
        & (rows["stalk_color_above_ring"] != "brown"),
        "among leaves, with a white cap": (rows["habitat"] == "leaves") & (rows["cap_color"] == "white"),
    }
    caught, poisonous = np.logical_or.accumulate(list(rules.values())), rows.labels == POISONOUS
    scores = {"whole_set_%": 100 * (caught == poisonous).mean(axis=1), "missed": (poisonous & ~caught).sum(axis=1)}
    return pd.DataFrame({"poisonous_if": list(rules), **scores})


def printed(outcome: Outcome) -> str | None:
    return "\n".join(lines(tree)) if (tree := _tree(outcome)) else None


def drawn(outcome: Outcome) -> "Figure | None":
    return draw(tree) if (tree := _tree(outcome)) else None


DUCH_NEEDS = ("odor", "spore_print_color", "stalk_surface_below_ring", "stalk_color_above_ring", "habitat", "cap_color")
METRICS = {
    "safety": Metric(safety, "Safety"),
    "whole_set": Metric(whole_set, "Whole set, training rows included", needs=("position",), per_fold=True),
    "folds": Metric(folds, "The whole set beside the held-out rows", "table", ("position",), per_fold=True),
    "informative": Metric(informative, "The most informative characters", "table", per_fold=True),
    "pruning": Metric(pruning, "Reduced-error pruning", "table", ("position",)),
    "duch": Metric(duch, "Duch's rules", "table", ("position", *DUCH_NEEDS)),
    "tree": Metric(printed, "The tree", "text", per_fold=True),
    "tree_figure": Metric(drawn, "The tree of the first fold", "figure"),
}
