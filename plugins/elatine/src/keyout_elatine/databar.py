"""What the microscope printed on an image: its data bar, a frame, and lettering over the picture.

Dates and magnifications differ between batches of specimens, so a classifier that saw them would learn them.
"""

import cv2
import numpy as np

from .arrays import Mask, Pixels, disc, grey


def field_of_view(pixels: Pixels) -> tuple[slice, slice]:
    """The rows and columns that are left without the data bar and any frame, on whichever side they lie."""
    image = grey(pixels)
    rows = slice(_margin(image[::-1]), len(image) - _margin(image))
    image = image[rows].T
    return rows, slice(_margin(image[::-1]), len(image) - _margin(image))


def _margin(image: Pixels) -> int:
    """The height of a printed band at the bottom: a flat tone that starts abruptly, across the whole width."""
    height, width = image.shape
    if min(height, width) < 32:
        return 0
    columns = np.linspace(0, width - 1, 256).astype(int)
    rows = image[int(height * 0.65) :, columns].astype(np.int16)
    tone = np.median(rows, axis=1, keepdims=True)
    depth = max(4, height // 40)
    starts = []
    for tolerance in (1, 4, 12):  # from a lossless file's exact tone to a JPEG's ringing
        flat = (np.abs(rows - tone) <= tolerance).mean(axis=1) > 0.85
        # Three rows up, clear of an outline or a blurred edge, nearly every eighth of the width must differ.
        differs = (np.abs(rows[:-3] - tone[3:]) > 1.5 * tolerance).reshape(-1, 8, 32).mean(axis=2)
        abrupt = (differs > 0.4).sum(axis=1) >= 7
        for row in np.flatnonzero(flat[3:] & abrupt) + 3:
            if (np.abs(rows[row : row + depth] - tone[row]) <= tolerance).mean() > 0.6:
                starts.append(row)
                break
    return int(len(rows) - min(starts) + 2) if starts else 0


def without_lettering(pixels: Pixels, keep: Mask) -> Pixels:
    """Paint over thin strokes of pure white or black, such as text and scale bars, except inside `keep`."""
    image = grey(pixels)
    pen = cv2.getStructuringElement(cv2.MORPH_RECT, (max(7, max(image.shape) // 60),) * 2)
    white = (image > 235) & (cv2.morphologyEx(image, cv2.MORPH_TOPHAT, pen) > 70)
    black = (image < 20) & (cv2.morphologyEx(image, cv2.MORPH_BLACKHAT, pen) > 70)
    ink = cv2.dilate(((white | black) & ~keep).astype(np.uint8), disc(len(pen))).astype(bool) & ~keep
    if not ink.any():
        return pixels
    return np.where(ink[..., None], cv2.medianBlur(pixels, 6 * len(pen) + 1), pixels)
