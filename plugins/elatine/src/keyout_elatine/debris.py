"""Telling from an outline that something else touches the object."""

import cv2
import numpy as np

from .arrays import Mask, box, largest
from .geometry import depth, outline, thickness

NECK = 0.6  # a neck is this much narrower than the bodies on both its sides


def split_at_neck(mask: Mask) -> list[Mask]:
    """The bodies that a narrow neck joins, or the mask alone."""
    near = box(mask)
    inside = depth(mask[near])
    for level in np.linspace(0.1, NECK, 8) * inside.max():
        _, labels = cv2.connectedComponents((inside > level).astype(np.uint8))
        bodies = np.unique(labels[inside > max(level / NECK, 0.4 * inside.max())])
        if len(bodies) > 1:
            away = [cv2.distanceTransform((labels != body).astype(np.uint8), cv2.DIST_L2, 3) for body in bodies]
            owner = np.full(mask.shape, -1, np.int8)
            owner[near] = np.argmin(away, axis=0)
            return [largest(mask & (owner == body)) for body in range(len(bodies))]
    return [mask]


def has_lump(mask: Mask) -> bool:
    """Whether two sharp notches face each other across a bulge. The inside of a bent seed has one at most."""
    width = thickness(mask)
    points = outline(mask, max(1.5, width / 50))
    reach = max(4, round(width / 8))
    # OpenCV walks an outer contour so that a notch is a turn through a positive angle.
    turn = np.angle((np.roll(points, -reach) - points) * np.conj(points - np.roll(points, reach)))
    sharpest = np.max([np.roll(turn, shift) for shift in range(-reach, reach + 1)], axis=0)
    notches = np.flatnonzero((turn > np.radians(35)) & (turn == sharpest))
    for start, end in zip(notches, np.roll(notches, -1), strict=True):
        bulge = np.roll(points, -start)[: (end - start) % len(points) + 1]
        area = abs(np.sum(np.conj(bulge) * np.roll(bulge, 1)).imag) / 2
        base = abs(bulge[0] - bulge[-1])
        if base < 1.3 * width and area > base**2 / 5 and 0.005 < area / mask.sum() < 0.6:
            return True
    return False
