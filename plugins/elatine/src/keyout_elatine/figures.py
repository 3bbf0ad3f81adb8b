"""What a report shows of the images: their masks, and those that were misnamed."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from keyout import Metric, Outcome

from .arrays import squared
from .outlines import Outline, image_paths, outlines

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMNS, MOST = 4, 16


def masks(outcome: Outcome) -> "Figure":
    """One specimen of each taxon in turn, and a last row of flagged ones."""
    table = outcome.specimens.table.drop_duplicates("id")
    table = table.assign(turn=table.groupby(outcome.specimens.labels[table.index]).cumcount())
    table = table.sort_values("turn", kind="stable")
    doubtful = table[table["flags"].map(bool)].head(COLUMNS)
    shown = pd.concat([table.drop(doubtful.index).head(MOST - len(doubtful)), doubtful])
    captions = ["\n".join([outcome.specimens.labels[row], *flags[:1]]) for row, flags in shown["flags"].items()]
    return _gallery(list(shown["outline"]), captions)


def misnamed(outcome: Outcome) -> "Figure | None":
    """The most confident mistakes first."""
    specimens, answers = outcome.specimens, outcome.answers
    wrong = np.flatnonzero(answers.offered & (answers.first != specimens.labels))
    if image_paths(specimens) is None or not len(wrong):
        return None
    chance = answers.probabilities.max(axis=1)
    wrong = wrong[np.argsort(-chance[wrong], kind="stable")]
    wrong = wrong[~pd.Series(specimens["id"][wrong]).duplicated()][:MOST]
    shown = outlines(specimens.take(wrong), "misnamed")
    captions = [
        f"{outline.path.name}\n{specimens.labels[row]}\nnamed {answers.first[row]} ({chance[row]:.0%})"
        for row, outline in zip(wrong, shown, strict=True)
    ]
    return _gallery(shown, captions)


def flagged(outcome: Outcome) -> pd.DataFrame | None:
    flags = outcome.specimens.table.drop_duplicates("id")["flags"]
    counts = Counter(flag for remarks in flags for flag in remarks).most_common()
    return pd.DataFrame(counts, columns=["flag", "images"]) if counts else None


def _gallery(shown: Sequence[Outline], captions: Sequence[str]) -> "Figure":
    from textwrap import fill

    from matplotlib.figure import Figure

    rows = -(-len(shown) // COLUMNS)
    figure = Figure(figsize=(7.2, 2.2 * rows), layout="constrained")
    for place, (outline, caption) in enumerate(zip(shown, captions, strict=True), 1):
        axes = figure.add_subplot(rows, COLUMNS, place)
        axes.imshow(squared(outline.overlay(), 320, 255))
        axes.set_title("\n".join(fill(line, 30) for line in caption.splitlines()), fontsize=7, loc="center")
        axes.set_axis_off()
    return figure


METRICS = {
    "masks": Metric(masks, "Outlines found, with flagged images last", "figure", needs=("outline",)),
    "misnamed": Metric(misnamed, "Misnamed specimens, the most confident first", "figure"),
    "flagged": Metric(flagged, "Flagged images", "table", needs=("outline",)),
}
