"""`audit`: the specimens most likely to be misidentified, and values that look like typing errors."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..builtin.table_loader import TableLoader
from ..determinations import Determinations
from ..errors import KeyoutError
from ..identifier import Identifier
from ..output import check_table_path, write_table
from ..progress import track
from ..reading.tables import simplify
from ..specimens import Specimens
from ..splits import inner_folds
from ..suspects import FEWEST, FIELDS, doubts, odd_values
from .folds import test_folds
from .identifying import determining, open_identifier
from .job import Job
from .training import guarded

CAVEAT = "A specimen that is not listed has not been verified: it only resembles others under the same name."
DOUBTFUL = 0.05  # a label that is less likely than this is listed unasked


@dataclass
class Audit:
    suspects: list[dict[str, Any]]  # most suspect first
    not_judged: list[str]  # taxa with too few specimens, or that the identifier does not know
    judged: int
    notes: list[str]


def audit(
    study: str | Path,
    data: str | Path | None = None,
    identifier: Identifier | str | Path | None = None,
    top: int | None = None,
    output: str | Path | None = None,
    *,
    recipe: str | None = None,
    cluster: str | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Audit:
    """Judge each label by a recipe that has not seen that specimen, or by another lab's `identifier`.

    Doubtful names come first, then odd values. With `top`, milder doubts fill the list to that length.
    """
    if output is not None:
        check_table_path(Path(output))
    job = Job.open(study, data, settings=settings, real_only=True, **options)
    if output is not None and job.path and Path(output).resolve() == job.path.resolve():
        raise KeyoutError(f"-o {output} would overwrite the specimens. Choose another name.")
    specimens = job.specimens.take(job.usable)
    taxa, y = specimens.classes()
    if identifier is None:
        rows, answers = _out_of_fold(job, specimens, job.recipes([recipe] if recipe else None)[-1], cluster)
        judged = np.bincount(y)[y[rows]] >= FEWEST
    else:
        rows, answers = (
            np.arange(len(y)),
            _by_identifier(job, open_identifier(identifier), taxa, Path(output) if output else None, cluster),
        )
        judged = np.isin(specimens.labels, answers.taxa)
    answers, rows = answers.take(judged), rows[judged]
    found = list(doubts(specimens.take(rows), answers, job.study.wording))
    suspects = [doubt for chance, doubt in found if chance < DOUBTFUL] + list(odd_values(specimens))
    suspects = (suspects + [doubt for chance, doubt in found if chance >= DOUBTFUL])[:top] if top else suspects
    if output is not None:
        write_table(pd.DataFrame(suspects, columns=FIELDS), Path(output))
    notes = [*job.specimens.notes, *["These are simulated specimens."] * specimens.simulated, job.study.notice]
    return Audit(suspects, sorted(set(taxa) - set(specimens.labels[rows])), len(rows), list(filter(None, notes)))


def _out_of_fold(job: Job, specimens: Specimens, recipe: str, cluster: str | None) -> tuple[Array, Determinations]:
    folds = inner_folds(specimens, 5, job.context.seed)
    if not folds:
        raise KeyoutError("No taxon has two specimens, so none can be judged. Use another identifier with --with.")
    rows = np.flatnonzero(job.usable)
    outcomes = test_folds(job, guarded(job, recipe), [(rows[train], rows[test]) for train, test in folds], cluster)
    parts = [outcome.answers for outcome in track(outcomes, "Auditing", len(folds))]
    return np.concatenate([test for _, test in folds]), Determinations.join(parts)


def _by_identifier(
    job: Job, identifier: Identifier, taxa: list[str], output: Path | None, cluster: str | None
) -> Determinations:
    """Its answers, with its taxa under the names that these data use."""
    specimens = job.specimens
    if isinstance(identifier.loader, TableLoader) and job.path:
        # The other lab's characters may have other units and states, so the table is read its way.
        specimens = identifier.loader.read([str(job.path)], identifier.schema, job.context)
    elif absent := set(identifier.schema.characters) - set(specimens.table):
        raise KeyoutError(f"The identifier needs characters that these data lack: {', '.join(sorted(absent))}.")
    known, chances, reasons = list(identifier.about["taxa"]), [], []
    with determining(
        identifier, specimens.take(job.usable), len(known), False, job.context.device, output, cluster
    ) as records:
        for record in records:
            given = {candidate["taxon"]: candidate["probability"] for candidate in record["candidates"]}
            chances.append(np.array([given.get(taxon, 0 if given else np.nan) for taxon in known], dtype=np.float32))
            reasons.append(record["reason"])
    answers = Determinations(known, np.stack(chances), columns={"reason": np.array(reasons, dtype=object)})
    ours = {simplify(name): name for name in taxa}
    # One lab may write the genus and the other not.
    epithets = [simplify(name.partition(" ")[2]) for name in taxa]
    short = {epithet: name for epithet, name in zip(epithets, taxa, strict=True) if epithets.count(epithet) == 1}
    names = [
        ours.get(simplify(name)) or short.get(simplify(name)) or ours.get(simplify(name.partition(" ")[2])) or name
        for name in answers.taxa
    ]
    if not set(names) & set(taxa):
        raise KeyoutError(f"The identifier knows none of these taxa. It has names such as '{answers.taxa[0]}'.")
    return replace(answers, taxa=names if len(set(names)) == len(names) else answers.taxa)
