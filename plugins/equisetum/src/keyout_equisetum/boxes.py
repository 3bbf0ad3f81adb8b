"""Boxes around parts, and how well found ones match annotated ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from keyout import Array

MATCH = 0.5  # the overlap at which a found box counts as an annotated one


@dataclass(frozen=True, eq=False)
class Boxes:
    """The boxes of one image, in its upright pixels. An annotated box scores 1."""

    corners: Array  # a row of left, top, right and bottom for each
    types: Array
    scores: Array

    @staticmethod
    def of(corners: Iterable = (), types: Iterable[str] = (), scores: Iterable[float] | None = None) -> "Boxes":
        rows = np.array(list(corners), dtype=float).reshape(-1, 4)
        given = np.ones(len(rows)) if scores is None else np.array(list(scores), dtype=float)
        return Boxes(rows, np.array([str(name) for name in types], dtype=object), given)

    @staticmethod
    def join(parts: Iterable["Boxes"]) -> "Boxes":
        fields = ((part.corners, part.types, part.scores) for part in (Boxes.of(), *parts))
        return Boxes(*map(np.concatenate, zip(*fields, strict=True)))

    @property
    def count(self) -> int:
        # Not __len__: pandas would then unpack a cell that holds boxes.
        return len(self.scores)

    @property
    def sizes(self) -> Array:
        return self.corners[:, 2:] - self.corners[:, :2]

    @property
    def centres(self) -> Array:
        return (self.corners[:, 2:] + self.corners[:, :2]) / 2

    def take(self, rows: Array | slice) -> "Boxes":
        return Boxes(self.corners[rows], self.types[rows], self.scores[rows])

    def moved(self, matrix: Array, shift: Array | Sequence[float] = (0, 0)) -> "Boxes":
        """The upright boxes around these ones, once every point is multiplied by a 2 x 2 matrix and shifted."""
        centres, reach = self.centres @ matrix.T + shift, self.sizes @ np.abs(matrix).T / 2
        return replace(self, corners=np.hstack([centres - reach, centres + reach]))

    def scaled(self, factor: float | Array) -> "Boxes":
        return replace(self, corners=self.corners * np.resize(factor, 4))

    def within(self, size: Sequence[float], share: float = 0) -> "Boxes":
        """Cut at the edges of an image of this width and height, without those that keep no more than `share`."""
        cut = replace(self, corners=self.corners.clip(0, np.tile(size, 2)))
        return cut.take(cut.sizes.prod(axis=1) > share * self.sizes.prod(axis=1))

    def overlaps(self, other: "Boxes") -> Array:
        """Intersection over union, with a column for each of the other boxes."""
        ours, theirs = self.corners[:, None], other.corners
        sides = np.minimum(ours[..., 2:], theirs[:, 2:]) - np.maximum(ours[..., :2], theirs[:, :2])
        shared = sides.clip(0).prod(axis=2)
        return shared / (self.sizes.prod(axis=1)[:, None] + other.sizes.prod(axis=1) - shared).clip(1e-9)

    def distinct(self, overlap: float, by_type: bool = False) -> "Boxes":
        """Best first, without each box that overlaps a better one (of its own type, if `by_type`) by more than this."""
        import cv2

        kinds = np.unique(self.types.astype(str), return_inverse=True)[1] * by_type
        rectangles = np.hstack([self.corners[:, :2], self.sizes]).tolist()
        kept = cv2.dnn.NMSBoxesBatched(rectangles, self.scores.tolist(), kinds.tolist(), 0, overlap)
        return self.take(np.array(kept, dtype=int))

    def parts(self, threshold: float) -> "Boxes":
        """One box for each thing that scores at least this, with its likeliest type."""
        return self.take(self.scores >= threshold).distinct(MATCH)


Found = Iterable[tuple[Path, Boxes]]  # images and their boxes, as a long job gives them


def agree(views: Sequence[Boxes], overlap: float) -> Boxes:
    """What several searches of one image find between them: mean scores, and boxes averaged by score."""
    leaders = Boxes.join(views).distinct(overlap, by_type=True)
    scores, corners = np.zeros(leaders.count), np.zeros((leaders.count, 4))
    blocks = [slice(start, start + 256) for start in range(0, leaders.count, 256)]  # to bound the memory
    for view, rows in product((view for view in views if view.count), blocks):
        some = leaders.take(rows)
        support = view.scores * (some.overlaps(view) > overlap) * (some.types[:, None] == view.types)
        scores[rows] += support.max(axis=1)
        corners[rows] += support.max(axis=1)[:, None] * view.corners[support.argmax(axis=1)]
    return Boxes(corners / scores[:, None], leaders.types, scores / len(views)).distinct(overlap, by_type=True)


def match(found: Boxes, annotated: Boxes, by_type: bool = True) -> Array:
    """For each found box, the annotated box that it stands for, or -1. Higher scores choose first."""
    overlaps = found.overlaps(annotated)
    if by_type:
        overlaps *= found.types[:, None] == annotated.types
    owners = np.full(found.count, -1)
    order = np.argsort(-found.scores, kind="stable")
    for row in order[(overlaps[order] >= MATCH).any(axis=1)]:
        if overlaps[row, best := overlaps[row].argmax()] >= MATCH:
            owners[row], overlaps[:, best] = best, 0
    return owners


def average_precision(scores: Array, hits: Array, annotated: int) -> float:
    """The area under the precision-recall curve, with every point interpolated, as in Pascal VOC since 2010."""
    levels = np.unique(-scores, return_inverse=True)[1]  # equal scores count together, so their order cannot matter
    right = np.bincount(levels, hits)
    precision = right.cumsum() / np.bincount(levels).cumsum()
    return float(np.maximum.accumulate(precision[::-1])[::-1] @ right / annotated)


def best_threshold(found: Sequence[Boxes], annotated: Sequence[Boxes]) -> float | None:
    """The score above which boxes match the annotated ones best, by F1. None if no box matches."""
    found = [boxes.parts(0) for boxes in found]
    hits = np.concatenate([match(*pair, by_type=False) >= 0 for pair in zip(found, annotated, strict=True)])
    if not hits.any():
        return None
    scores = Boxes.join(found).scores
    order = np.argsort(-scores, kind="stable")
    f1 = 2 * hits[order].cumsum() / (np.arange(1, len(hits) + 1) + Boxes.join(annotated).count)
    # Halfway down from the last true find that does about as well as the best, so that new parts have some room.
    last = np.flatnonzero(hits[order] & (f1 >= 0.98 * f1.max()))[-1]
    return float(np.append(scores[order], 0)[last : last + 2].mean())
