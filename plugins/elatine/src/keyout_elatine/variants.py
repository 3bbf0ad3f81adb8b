"""The paper's input to its network: a 128 x 128 grey crop, and 86 variants of it."""

from itertools import product

import cv2
import numpy as np

from .arrays import Mask, Pixels, contours, grey, squared
from .databar import without_lettering

SIDE = 128
FLIPS = {"none": np.s_[:, :], "across": np.s_[:, ::-1], "down": np.s_[::-1, :]}
# The paper gives the number of each kind, and the step of the rotations. The strengths are ours.
VARIANTS: list[tuple[str, float, str]] = [
    *(("tone", gain, "none") for gain in (0.8, 0.9, 1.05, 1.1, 1.2)),
    *(("sharpen", amount, flip) for amount, flip in product((0.5, 1.0), FLIPS)),
    *(("blur", sigma, flip) for sigma, flip in product((0.4, 0.6, 0.8, 1.0), FLIPS)),
    *[("rotate", angle, flip) for flip, angle in product(FLIPS, range(15, 360, 15))][:61],
    *(("flip", 0, flip) for flip in ("across", "down")),
]


def crop(pixels: Pixels, mask: Mask) -> Pixels:
    """The object alone on black, padded so that no rotation cuts it."""
    if not mask.any():
        return np.zeros((SIDE, SIDE), np.uint8)
    if mask.all():
        return squared(grey(without_lettering(pixels, ~mask)), SIDE)
    (x, y), radius = cv2.minEnclosingCircle(contours(mask)[0])
    reach, left, top = round(radius) + 2, round(x), round(y)
    padded = np.pad(grey(pixels) * mask, reach)
    return squared(padded[top : top + 2 * reach, left : left + 2 * reach], SIDE)


def variant(image: Pixels, number: int) -> Pixels:
    """One of the variants, made when it is needed so that none is kept."""
    kind, amount, flip = VARIANTS[number]
    image = np.ascontiguousarray(image[FLIPS[flip]])
    match kind:
        case "tone":
            return cv2.addWeighted(image, amount, image, 0, -40 * abs(amount - 1))  # black stays black
        case "sharpen":
            return cv2.addWeighted(image, 1 + amount, cv2.blur(image, (3, 3)), -amount, 0)
        case "blur":
            return cv2.GaussianBlur(image, (5, 5), amount)
        case "rotate":
            return cv2.warpAffine(image, cv2.getRotationMatrix2D(((SIDE - 1) / 2,) * 2, amount, 1), (SIDE, SIDE))
    return image
