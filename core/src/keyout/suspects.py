"""What `audit` lists: names that the characters speak against, and values that look like typing errors."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .determinations import Determinations
from .keys.wording import notation
from .specimens import Specimens

FIELDS = ["id", "label", "suggested", "probability", "reason"]
FEWEST = 4  # specimens of a taxon, for its own to be judged


def doubts(
    specimens: Specimens, answers: Determinations, wording: dict[str, str]
) -> Iterator[tuple[float, dict[str, Any]]]:
    """Each specimen that looks more like another taxon, with the chance of its own label, most suspect first."""
    labels, first, ids = specimens.labels, answers.first, specimens["id"]
    positions = pd.Index(answers.taxa).get_indexer(labels)
    own = np.where(positions >= 0, answers.probabilities[np.arange(len(labels)), positions], 0)
    best, reasons = answers.probabilities.max(axis=1, initial=0), answers.column("reason")
    # A clear other name makes a better case than a specimen that is like nothing at all.
    suspicion = np.log(best + 1e-6) - np.log(own + 1e-6) - np.log(1.01 - best)
    for row in np.argsort(-suspicion, kind="stable"):
        if first[row] is not None and first[row] != labels[row]:
            chance = f"{own[row]:.1%}" if own[row] >= 0.001 else "under 0.1%"
            reason = f"its own name has a chance of {chance}; {_contrast(specimens, row, first[row])}"
            reason = "; ".join(filter(None, [reason, reasons[row]]))
            values = [ids[row], labels[row], wording.get(first[row], first[row]), round(float(best[row]), 4), reason]
            yield own[row], dict(zip(FIELDS, values, strict=True))


def _contrast(specimens: Specimens, row: int, other: str) -> str:
    """The character that fits the other taxon best, compared with the specimen's own."""
    labels, schema, cases = specimens.labels, specimens.schema, [(1.0, f"taken as a whole it is more like {other}")]
    own, others = (labels == labels[row]) & (np.arange(len(labels)) != row), labels == other
    for name in schema.names("measurement", "states"):
        column = specimens[name]
        seen = pd.notna(column)
        if not (seen[row] and (ours := column[own & seen]).size and (theirs := column[others & seen]).size):
            continue
        if schema.characters[name].kind == "states":
            counts = [(cells == column[row]).sum() for cells in (ours, theirs)]
            gap = np.log((counts[1] + 0.1) / (len(theirs) + 1) * (len(ours) + 1) / (counts[0] + 0.5))
            shares = f"{counts[0]} of {len(ours)} others so named, and {counts[1]} of {len(theirs)} {other}"
            text = f"{column[row].replace(';', ', ')} is in {shares}"
        else:
            spread = np.concatenate([ours - ours.mean(), theirs - theirs.mean()]).std() + 1e-9
            gap = (((column[row] - ours.mean()) / spread) ** 2 - ((column[row] - theirs.mean()) / spread) ** 2) / 2
            text = f"{column[row]:.4g}: others so named have {notation(ours)}, and {other} {notation(theirs)}"
        cases.append((gap, f"{schema.label(name)} {text}"))
    return max(cases)[1]


def odd_values(specimens: Specimens) -> Iterator[dict[str, Any]]:
    """Measurements far from those of the same taxon, on a log scale where that is possible, the farthest first."""
    found, labels = [], specimens.labels
    for name in specimens.schema.names("measurement"):
        values = specimens.table[name]
        logs = values.min() > 0
        scaled = np.log(values) if logs else values
        by_taxon = scaled.groupby(labels)
        centre = by_taxon.transform("median").where(by_taxon.transform("count") >= FEWEST)
        # A tail's quantile rather than the median deviation, which is zero where most values are equal.
        spread = (scaled - centre).abs().quantile(0.9) / 1.645
        distance = (scaled - centre).abs() / spread if spread > 0 else 0 * scaled
        for row in np.flatnonzero(distance > 7):
            usual = np.exp(centre[row]) if logs else centre[row]
            slips = [
                f"{values[row] * 10.0**power:.4g}"
                for power in (-3, -2, -1, 1, 2, 3)
                if logs and abs(scaled[row] + power * np.log(10) - centre[row]) < min(3 * spread, 1)
            ]
            reason = f"{name} {values[row]:g} may be a typing error: about {usual:.3g} is usual in {labels[row]}"
            cells = [
                specimens["id"][row],
                labels[row],
                None,
                None,
                reason + "".join(f". Is it {slip}?" for slip in slips),
            ]
            found.append((distance[row], dict(zip(FIELDS, cells, strict=True))))
    return (suspect for _, suspect in sorted(found, key=lambda item: -item[0]))
