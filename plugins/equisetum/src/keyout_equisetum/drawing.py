"""Simulated herbarium sheets of horsetails. They exercise the pipeline, and say nothing of its accuracy."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from keyout import Array

from .boxes import Boxes

WIDTH, HEIGHT = 5000, 7400  # all lengths here are in the pixels of a real scan
DARK, ASH = (38, 32, 27), (196, 188, 168)


class Canvas:
    def __init__(self, width: int, random: Generator) -> None:
        self.zoom, self.random = width / WIDTH, random
        paper = np.array([226, 219, 198]) + random.normal(0, 7) + random.normal(0, 4, 3)
        shades = (paper + random.normal(0, 2.5, (9, 6, 1))).clip(0, 255).astype(np.uint8)
        self.pixels = cv2.resize(shades, (width, round(HEIGHT * self.zoom)))

    def fill(self, points: Array | Sequence, colour: Array | Sequence[float]) -> None:
        sixteenths = np.round(np.array(points) * self.zoom * 16).astype(np.int32)
        cv2.fillPoly(self.pixels, [sixteenths], np.clip(colour, 0, 255).tolist(), cv2.LINE_AA, shift=4)

    def block(self, x: float, y: float, width: float, height: float, colour: Array | Sequence[float]) -> None:
        self.fill([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], colour)

    def write(self, text: str, x: float, y: float, size: float) -> None:
        place, stroke = (round(x * self.zoom), round(y * self.zoom)), max(1, round(1.5 * size * self.zoom))
        cv2.putText(self.pixels, text, place, cv2.FONT_HERSHEY_SIMPLEX, size * self.zoom, DARK, stroke, cv2.LINE_AA)


def draw_sheet(banded: float, label: str, width: int, seed: int, stems: int | None = None) -> tuple[Array, Boxes]:
    """A sheet and all of its nodes, as `banded` or `plain`. The lowest share `banded` of each stem has the bands."""
    random = np.random.default_rng(seed)
    canvas = Canvas(width, random)
    _furniture(canvas, label)
    # These sizes give boxes like the authors': 52 to 188 pixels wide, from the 5th to the 95th percentile.
    thickness = 62 * random.lognormal(0, 0.37)
    green = np.array([112, 118, 70]) + random.normal(0, 12) + random.normal(0, 7, 3)
    count = random.integers(3, 6)
    feet = np.linspace(700, 3600, count)[:stems]
    nodes = [_stem(canvas, foot, thickness * random.lognormal(0, 0.13), green, banded) for foot in feet]
    grain = random.integers(-4, 5, (256, 256, 1))
    grain = np.tile(grain.astype(np.int16), (-(-len(canvas.pixels) // 256), -(-width // 256), 1))
    pixels = (canvas.pixels + grain[: len(canvas.pixels), :width]).clip(0, 255).astype(np.uint8)
    return pixels, Boxes.join(nodes).scaled(canvas.zoom).within(pixels.shape[1::-1], 0.5)


def _stem(canvas: Canvas, foot: float, thickness: float, green: Array, banded: float) -> Boxes:
    random = canvas.random
    start = np.array([foot + random.normal(0, 200), random.uniform(5500, 6100) + 900 * (foot < 2400)])
    end = np.array([np.clip(foot + random.normal(300, 1100), 250, 4750), random.uniform(500, 1900)])
    bend = (start + end) / 2 + [random.normal(0, 900), 0]
    t = np.linspace(0, 1, 200)[:, None]
    path = (1 - t) ** 2 * start + 2 * t * (1 - t) * bend + t**2 * end
    along = np.gradient(path, axis=0)
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    across, half = along[:, ::-1] * [-1, 1], thickness / 2 * (1.05 - 0.3 * t)
    green = green + random.normal(0, 5, 3)
    for ridge, reach in enumerate((1, 0.72, 0.45, 0.15)):
        outline = np.vstack([path + across * half * reach, (path - across * half * reach)[::-1]])
        canvas.fill(outline, green * (0.8, 1.05, 0.9, 1.1)[ridge])

    def band(at: int, low: float, high: float, widths: tuple[float, float], colour: Array | Sequence[float]) -> Array:
        """A strip across the stem, measured in stem widths from a point of its path."""
        steps = np.array([(low, -widths[0]), (low, widths[0]), (high, widths[1]), (high, -widths[1])]) * [2, 1]
        corners = path[at] + half[at] * (steps[:, :1] * along[at] + steps[:, 1:] * across[at])
        canvas.fill(corners, np.array(colour) + random.normal(0, 7))
        return corners

    places = np.linspace(12, 184, random.integers(5, 9)).astype(int)
    places += random.integers(-4, 5, len(places))
    limit = banded + random.normal(0, 0.1) * (0 < banded < 1)
    corners, types = [], []
    for at in places:
        if at / 200 < limit:  # a cylinder: dark, ashy, and dark again
            sheath = band(at, -0.9, 0.9, (1.2, 1.25), DARK)
            band(at, random.uniform(-0.45, -0.1), 0.65, (1.22, 1.25), ASH)
        else:  # green and flared, with a narrow black rim
            sheath = band(at, -0.9, 0.9, (1.05, 1.45), green * 1.12)
            band(at, 0.7, 0.9, (1.41, 1.45), DARK)
        corners.append([*(sheath.min(axis=0) - 6), *(sheath.max(axis=0) + 6)])
        types.append("banded" if at / 200 < limit else "plain")
    band(199, 0, 1.4, (0.9, 1.4), (96, 72, 44))  # the strobilus
    band(199, 1.4, 3, (1.4, 0.2), (96, 72, 44))
    for gap in random.choice(len(places) - 1, 2, replace=False):
        band(places[gap : gap + 2].sum() // 2, -0.6, 0.6, (5, 5), (236, 231, 214))  # mounting tape
    return Boxes.of(corners, types)


def _furniture(canvas: Canvas, label: str) -> None:
    """A label, a barcode, a ruler and a colour chart."""
    random = canvas.random
    x, y = random.uniform(2900, 3200), random.uniform(6200, 6400)
    canvas.block(x, y, 1700, 900, (244, 241, 230))
    for line, text in enumerate(("SIMULATED SHEET", label.replace("×", "x"), f"No. {random.integers(10**5)}")):
        canvas.write(text, x + 70, y + 220 + 260 * line, 3.6)
    x, y = random.uniform(200, 3900), random.uniform(120, 300)
    canvas.block(x, y, 860, 300, (250, 250, 250))
    for bar in range(32):
        canvas.block(x + 50 + 24 * bar, y + 40, random.choice([6, 11, 17]), 220, DARK)
    x, y = random.choice([60, 4800]), random.uniform(900, 3500)
    for step in range(12):
        canvas.block(x, y + 120 * step, 130, 120, (245, 245, 245) if step % 2 else DARK)
    for step in range(6):
        canvas.block(x, y + 1600 + 150 * step, 130, 150, random.integers(30, 240, 3))
