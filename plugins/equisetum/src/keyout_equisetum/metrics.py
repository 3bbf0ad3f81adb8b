"""Scores, tables and figures for the detector."""

from functools import lru_cache
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from keyout import Array, Metric, Outcome, read_image

from .boxes import Boxes, average_precision, match
from .detector import Detector, image_paths

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN = 3  # sheets, or planes, in a figure


def _types(outcome: Outcome) -> list[str]:
    return next(one for one in outcome.recipe.encoders if isinstance(one, Detector)).state["types"]


def _judged(outcome: Outcome, column: str) -> list[tuple[Boxes, Boxes]]:
    """Found and annotated boxes, on sheets that have a truth. A hybrid's nodes have none among its parents' types."""
    sheets, types = outcome.specimens, set(_types(outcome))
    return [
        (found, boxes)
        for found, boxes, hybrid in zip(sheets[column], sheets["boxes"], sheets["hybrid"], strict=True)
        if boxes.count and (not hybrid or set(boxes.types) <= types)
    ]


@lru_cache(maxsize=4096)  # intervals ask for each sheet twenty times
def _owners(found: Boxes, annotated: Boxes, by_type: bool) -> Array:
    return match(found, annotated, by_type)


def by_type(outcome: Outcome) -> pd.DataFrame | None:
    if not (pairs := _judged(outcome, "found")):
        return None
    found, annotated = (Boxes.join(boxes) for boxes in zip(*pairs, strict=True))
    hits = np.concatenate([_owners(*pair, True) >= 0 for pair in pairs])
    rows = [
        (kind, count, average_precision(found.scores[found.types == kind], hits[found.types == kind], count))
        for kind, count in zip(*np.unique(annotated.types, return_counts=True), strict=True)
    ]
    return pd.DataFrame(rows, columns=["type", "boxes", "ap50"])


def ap50(outcome: Outcome) -> dict[str, float]:
    """The mean over the annotated types, and each type's own."""
    if (table := by_type(outcome)) is None:
        return {}
    return {"ap50": table["ap50"].mean()} | dict(zip("ap50_" + table["type"], table["ap50"], strict=True))


def _crossed(outcome: Outcome) -> pd.DataFrame:
    """The annotated and the found type of each part that was both annotated and found."""
    rows: list[tuple[str, str]] = []
    for parts, annotated in _judged(outcome, "parts"):
        owners = _owners(parts, annotated, False)
        rows += zip(annotated.types[owners[owners >= 0]], parts.types[owners >= 0], strict=True)
    return pd.DataFrame(rows, columns=["annotated", "found"])


def cross_type_accuracy(outcome: Outcome) -> float | None:
    pairs = _crossed(outcome)
    return float((pairs["annotated"] == pairs["found"]).mean()) if len(pairs) and len(_types(outcome)) > 1 else None


def parts_found(outcome: Outcome) -> float | None:
    annotated = sum(boxes.count for _, boxes in _judged(outcome, "parts"))
    return len(_crossed(outcome)) / annotated if annotated else None


def _cross_table(rows: Array | pd.Series, columns: Array | pd.Series, name: str, prefix: str) -> pd.DataFrame:
    return pd.crosstab(np.asarray(rows), np.asarray(columns)).add_prefix(prefix).reset_index(names=name)


def cross_type_confusion(outcome: Outcome) -> pd.DataFrame | None:
    pairs = _crossed(outcome)
    return _cross_table(pairs["annotated"], pairs["found"], "annotated", "found as ") if len(pairs) else None


def sheet_confusion(outcome: Outcome) -> pd.DataFrame:
    return _cross_table(
        outcome.specimens.labels, pd.Series(outcome.answers.verdicts).fillna("unknown"), "taxon", "named "
    )


def majority(outcome: Outcome) -> float:
    """What always naming the commonest taxon of the training sheets would score."""
    return float((outcome.specimens.labels == pd.Series(outcome.training.labels).mode()[0]).mean())


def detections(outcome: Outcome) -> "Figure":
    """The first test sheet of each taxon, so that none is chosen for looking good."""
    from matplotlib.figure import Figure

    from .overlays import overlay

    sheets = outcome.specimens
    turn = pd.Series(range(len(sheets))).groupby(sheets.labels, dropna=False).cumcount()
    rows = np.argsort(turn.to_numpy(), kind="stable")[:SHOWN]
    photos = [read_image(image_paths(sheets)[row], 1050) for row in rows]
    shape = photos[0].size[1] / photos[0].size[0]
    down, across = (1, len(rows)) if shape > 0.7 else (len(rows), 1)
    figure = Figure(figsize=(7.2, min(9, down * (7.2 / across * shape + 0.3))), layout="constrained")
    for axes, row, photo in zip(figure.subplots(down, across, squeeze=False).flat, rows, photos, strict=True):
        axes.imshow(overlay(photo, sheets["parts"][row], _types(outcome), sheets["boxes"][row]))
        axes.set_title(sheets.labels[row] or "", fontsize="medium")
        axes.set_axis_off()
    return figure


def plane(outcome: Outcome) -> "Figure | None":
    """The paper's plane of aH against aL. With more types, the pairs of those that differ most between taxa."""
    from matplotlib.figure import Figure

    sheets, types = outcome.specimens, _types(outcome)
    if len(types) < 2:
        return None
    means = sheets.table[[f"a_{kind}" for kind in types]].groupby(sheets.labels).mean()
    pairs = list(combinations(sorted(means.var().fillna(0).nlargest(SHOWN).index), 2))
    figure = Figure(figsize=(4.6, 4.4) if len(pairs) == 1 else (7.2, 3.2), layout="constrained")
    wrong = outcome.answers.first != sheets.labels
    for axes, (x, y) in zip(figure.subplots(1, len(pairs), squeeze=False).flat, pairs, strict=True):
        for number, taxon in enumerate(means.index):
            own = sheets.labels == taxon
            axes.scatter(sheets[x][own], sheets[y][own], s=22, marker="os^Dv"[number % 5], label=taxon, alpha=0.8)
        if wrong.any():
            axes.scatter(sheets[x][wrong], sheets[y][wrong], s=90, c="none", edgecolors="0.3", lw=0.6, label="misnamed")
        axes.set(xlabel=sheets.schema.label(x), ylabel=sheets.schema.label(y))
        axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), aspect="equal")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2 if len(pairs) == 1 else 3)
    return figure


BOXED, NAMED = ("boxes", "found"), ("probabilities", "found")
METRICS = {
    "ap50": Metric(ap50, "AP50, mean over types", needs=BOXED),
    "parts_found": Metric(parts_found, "Annotated parts found", needs=BOXED),
    "cross_type_accuracy": Metric(cross_type_accuracy, "Cross-type accuracy", needs=BOXED),
    "majority": Metric(majority, "Top-1 of the commonest taxon"),
    "cross_type_confusion": Metric(cross_type_confusion, "Types of the parts that were found", "table", BOXED),
    "sheet_confusion": Metric(sheet_confusion, "Names given to the sheets", "table"),
    "detections": Metric(
        detections, "Found parts (solid, with ten times their score) and annotated ones (dashed)", "figure", BOXED
    ),
    "plane": Metric(plane, "Test sheets by the mean of each type's ten best scores", "figure", NAMED),
}
