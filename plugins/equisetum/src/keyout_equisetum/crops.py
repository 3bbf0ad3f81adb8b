"""Random crops of annotated sheets, to train on."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from tempfile import TemporaryFile

import cv2
import numpy as np
from numpy.random import Generator

from keyout import Array, cache_folder, writing

from .boxes import Boxes
from .tiles import CELL, contrast

VISIBLE = 0.35  # a box that a crop cuts is kept if it shows more than this share
BACKGROUND = 0.15  # the share of crops that are taken around clutter, not around a box


@dataclass
class Sheet:
    pixels: Array
    boxes: Boxes

    @property
    def size(self) -> Array:
        return np.array(self.pixels.shape[1::-1])

    def cut(self, centre: Array, matrix: Array, side: int) -> "Sheet":
        """A square around `centre`, turned and stretched by `matrix`."""
        shift = side / 2 - matrix @ centre
        # OpenCV counts from the middle of the first pixel, and boxes from its corner.
        warp = np.column_stack([matrix, shift + matrix.sum(axis=1) / 2 - 0.5])
        pixels = cv2.warpAffine(self.pixels, warp, (side, side), borderValue=self._paper)
        return Sheet(pixels, self.boxes.moved(matrix, shift).within((side, side), VISIBLE))

    def clutter(self, random: Generator) -> Array:
        """A random busy spot that no box covers: mostly on a label, a barcode, a ruler or a bare stem."""
        row, column = np.unravel_index(random.choice(self._busy.size, p=self._busy.ravel()), self._busy.shape)
        return (random.random(2) + np.array([column, row])) * CELL

    @cached_property
    def _busy(self) -> Array:
        busy = contrast(self.pixels).astype(float) ** 2
        for left, top, right, bottom in (self.boxes.corners // CELL).astype(int):
            busy[top : bottom + 1, left : right + 1] = 0
        return (busy + 1) / (busy + 1).sum()

    @cached_property
    def _paper(self) -> list[float]:
        return np.median(self.pixels[::16, ::16], axis=(0, 1)).tolist()

    def is_clear(self, corner: Array, side: int) -> bool:
        """Whether a square touches no box."""
        return not self.boxes.overlaps(Boxes.of([[*corner, *(corner + side)]], [""])).any()


def on_disk(sheets: Iterable[Sheet]) -> list[Sheet]:
    """The same sheets mapped from a nameless file, since a few dozen decoded scans would fill the memory."""
    with writing(cache_folder("sheets")) as folder, TemporaryFile(dir=folder) as file:
        places = []
        for sheet in sheets:
            places.append((file.tell(), sheet.pixels.size, sheet.pixels.shape, sheet.boxes))
            file.write(sheet.pixels.tobytes())
        file.flush()
        mapped = np.memmap(file, mode="r")
    return [Sheet(mapped[start : start + size].reshape(shape), boxes) for start, size, shape, boxes in places]


@dataclass
class RotatedCrops:
    """The paper's crops: a sheet is turned by any angle, and a square is cut that holds one of its boxes."""

    sheets: list[Sheet]
    side: int

    def __call__(self, random: Generator) -> Sheet:
        sheet = self.sheets[random.integers(len(self.sheets))]
        angle = random.uniform(0, 2 * np.pi)
        matrix = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        centre = random.choice(sheet.boxes.centres) + matrix.T @ random.uniform(-0.45, 0.45, 2) * self.side
        return sheet.cut(centre, matrix, self.side)


class VariedCrops:
    """Crops in any of eight orientations, which keep boxes tight, and in varied sizes and colours."""

    def __init__(self, sheets: list[Sheet], side: int) -> None:
        self.sheets, self.side = sheets, side
        boxes = Boxes.join(sheet.boxes for sheet in sheets)
        self.centres = boxes.centres
        self.owners = np.repeat(np.arange(len(sheets)), [sheet.boxes.count for sheet in sheets])
        # Rare types, and sheets with few boxes, come up more often than their numbers would give.
        types = np.unique(boxes.types, return_inverse=True)[1]
        alike = self.owners * (types.max() + 1) + types
        chances = np.bincount(alike)[alike] ** -0.5
        chances /= np.sqrt(np.bincount(types, chances))[types].clip(10)
        self.chances = chances / chances.sum()

    def __call__(self, random: Generator) -> Sheet:
        box = random.choice(len(self.chances), p=self.chances)
        sheet, zoom = self.sheets[self.owners[box]], np.exp(random.uniform(-0.3, 0.3))
        centre = self.centres[box] + random.uniform(-0.35, 0.35, 2) * self.side / zoom
        if random.random() < BACKGROUND:
            centre = sheet.clutter(random)
        reach = np.minimum(self.side / zoom, sheet.size) / 2
        matrix = random.permutation(np.diag(random.choice([-1, 1], 2) * zoom * np.exp(random.uniform(-0.1, 0.1, 2))))
        crop = sheet.cut(centre.clip(reach, sheet.size - reach), matrix, self.side)
        if random.random() < 0.5:
            self._paste_stranger(crop, random)
        gain = random.uniform(0.85, 1.1) * random.uniform(0.95, 1.05, 3)
        curve = 255 * gain * np.linspace(0, 1, 256)[:, None] ** np.exp(random.uniform(-0.3, 0.3))
        return Sheet(cv2.LUT(crop.pixels, curve.clip(0, 255).astype(np.uint8)[None]), crop.boxes)

    def _paste_stranger(self, crop: Sheet, random: Generator) -> None:
        """Paste in a busy, unboxed patch of any sheet, such as a label, a barcode or a ruler.

        These then turn up beside every type of part, so they can teach nothing about the type.
        """
        donor = self.sheets[random.integers(len(self.sheets))]
        side = min(self.side * 2 // 5, *donor.size)
        corners = ((donor.clutter(random) - side / 2).clip(0, donor.size - side).astype(int) for _ in range(4))
        source = next((at for at in corners if donor.is_clear(at, side)), None)
        places = random.integers(self.side - side + 1, size=(6, 2))
        place = next((at for at in places if crop.is_clear(at, side)), None)
        if source is not None and place is not None:
            patch = donor.pixels[source[1] :, source[0] :][:side, :side]
            crop.pixels[place[1] :, place[0] :][:side, :side] = np.rot90(patch, int(random.integers(4)))
