"""Cutting a sheet into tiles that reach its edges."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product

import cv2
import numpy as np

from keyout import Array

from .boxes import Boxes

CELL = 32  # the coarsest stride of the compact network
INK = 14  # grey levels between neighbouring pixels that paper does not reach
PADDING = 2  # cells of paper kept around the ink


@dataclass
class Tile:
    pixels: Array
    corner: tuple[int, int]
    core: tuple[float, float, float, float] = (-np.inf, -np.inf, np.inf, np.inf)

    def claim(self, boxes: Boxes) -> Boxes:
        """The tile's boxes on the sheet, without those centred outside its core, which a neighbour sees better."""
        boxes = boxes.moved(np.eye(2), self.corner)
        return boxes.take(np.flatnonzero(((boxes.centres >= self.core[:2]) & (boxes.centres < self.core[2:])).all(1)))


def even_tiles(pixels: Array, side: int, overlap: int) -> Iterator[Tile]:
    """Squares at even steps. The last of each row and column is set flush with the edge."""
    short = [(0, max(side - length, 0)) for length in pixels.shape[:2]]
    pixels = np.pad(pixels, [*short, (0, 0)], mode="edge") if np.any(short) else pixels
    tops, lefts = ([*range(0, length - side, side - overlap), length - side] for length in pixels.shape[:2])
    for top, left in product(tops, lefts):
        yield Tile(pixels[top : top + side, left : left + side], (left, top))


def inked_tiles(pixels: Array, side: int, margin: int) -> Iterator[Tile]:
    """Cores of at most `side` that share out the sheet, each with a margin, trimmed of blank paper or skipped."""
    ink = cv2.dilate((contrast(pixels) > INK).astype(np.uint8), np.ones((2 * PADDING + 1,) * 2, np.uint8))
    rows, columns = (np.linspace(0, cells, -(-cells * CELL // side) + 1).astype(int) for cells in ink.shape)
    reach = -(-margin // CELL)
    for (top, bottom), (left, right) in product(pairwise(rows), pairwise(columns)):
        if not ink[top:bottom, left:right].any():
            continue
        x, y = max(left - reach, 0), max(top - reach, 0)
        dx, dy, width, height = cv2.boundingRect(ink[y : bottom + reach, x : right + reach])
        x, y = (x + dx) * CELL, (y + dy) * CELL
        # Cores overlap by a cell: two tiles may place the centre of one part on either side of their seam.
        core = (left - 0.5) * CELL, (top - 0.5) * CELL, (right + 0.5) * CELL, (bottom + 0.5) * CELL
        yield Tile(pixels[y : y + height * CELL, x : x + width * CELL], (x, y), core)


def contrast(pixels: Array) -> Array:
    """The strongest edge of any colour in each cell."""
    edges = cv2.morphologyEx(cv2.blur(pixels, (3, 3)), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    edges = np.pad(edges, [(0, -length % CELL) for length in edges.shape[:2]] + [(0, 0)])
    rows = edges.reshape(len(edges) // CELL, CELL, -1).max(axis=1)
    return rows.reshape(len(rows), -1, CELL * 3).max(axis=2)
