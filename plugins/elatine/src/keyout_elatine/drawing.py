"""Simulated electron micrographs of seeds whose geometry is known exactly. They are an example, never evidence."""

from dataclasses import dataclass

import cv2
import numpy as np

from .arrays import Floats, Mask, Pixels

HEIGHT, WIDTH, BAR = 480, 640, 52


@dataclass(frozen=True)
class Seed:
    """A rod with round ends, bent along a circle and covered in rows of pits. Sizes are in pixels."""

    midline: float = 240  # between the centres of its ends
    thickness: float = 90
    angle: float = 90  # degrees through which the midline turns
    rows: int = 3
    pits_per_row: int = 12
    rotation: float = 0
    centre: tuple[float, float] = (WIDTH / 2, (HEIGHT - BAR) / 2)

    def at(self, along: Floats, across: Floats | float = 0) -> Floats:
        """Positions, as x + iy, of points given by their share of the midline and their distance from it."""
        turn = np.radians(max(self.angle, 0.01))
        radius = self.midline / turn
        points = (radius + across) * np.exp(1j * turn * (along - 0.5)) - radius * (1 + np.cos(turn / 2)) / 2
        return np.asarray(points * np.exp(1j * np.radians(self.rotation)) + complex(*self.centre))

    def depth(self) -> Floats:
        """How far each pixel lies inside the outline; negative outside."""
        line = np.ones((HEIGHT * 2, WIDTH * 2), np.uint8)
        cv2.polylines(line, [_points(self.at(np.linspace(0, 1, 100)) * 2)], False, 0, shift=4)
        return self.thickness / 2 - cv2.distanceTransform(line, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[::2, ::2] / 2

    def mask(self) -> Mask:
        return self.depth() > 0


def draw(seed: Seed | None, rng: np.random.Generator, debris: int = 5, caption: str = "SIMULATED") -> Pixels:
    """A grey micrograph of the seed (or of an empty stub), with loose debris and a data bar."""
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    image = np.asarray(rng.uniform(35, 60) + rng.uniform(-0.02, 0.02) * x + rng.uniform(-0.02, 0.02) * y)
    depth = seed.depth() if seed else np.full(image.shape, -np.inf)
    clear = np.argwhere(depth[::8, ::8] < -30) * 8
    for row, column in rng.choice(clear, debris):
        corners = column + 1j * row + rng.uniform(4, 13, 7) * np.exp(2j * np.pi * np.arange(7) / 7)
        cv2.fillPoly(image, [_points(corners)], rng.uniform(110, 220), shift=4)
    if seed:
        # Steep surfaces give off more electrons, so the rim is brighter than the top.
        coat = (rng.uniform(140, 170) + 50 * np.exp(-np.abs(depth) / 8)) * (1 - 0.45 * _pits(seed, rng))
        image += np.clip(depth + 0.5, 0, 1) * (coat - image)
    pixels = np.clip(cv2.GaussianBlur(image, (0, 0), 0.8) + rng.normal(0, 6, image.shape), 0, 255).astype(np.uint8)
    pixels[-BAR:] = 255
    cv2.line(pixels, (15, HEIGHT - 26), (65, HEIGHT - 26), 0, 3)
    cv2.putText(pixels, caption, (90, HEIGHT - 19), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 0, 1, cv2.LINE_AA)
    return pixels


def _pits(seed: Seed, rng: np.random.Generator) -> Floats:
    pits = np.zeros((HEIGHT, WIDTH), np.uint8)
    step, gap = 1 / (seed.pits_per_row - 1), 0.8 * seed.thickness / seed.rows
    ring = np.exp(2j * np.pi * np.arange(16) / 16)
    for across in (np.arange(seed.rows) - (seed.rows - 1) / 2) * gap:
        for along in np.linspace(0, 1, seed.pits_per_row):
            pit = ring * rng.uniform(0.27, 0.33)
            cv2.fillPoly(pits, [_points(seed.at(along + pit.real * step, across + pit.imag * gap))], 1, shift=4)
    return pits


def _points(points: Floats) -> Pixels:
    """In the fixed-point form that OpenCV draws with `shift=4`."""
    return np.round(np.column_stack([points.real, points.imag]) * 16).astype(np.int32)
