"""Masks without a network: whatever stands out from a smooth background."""

import cv2
import numpy as np

from .arrays import Floats, Mask, Pixels, disc, noise, resized


def contrast(pixels: Pixels) -> Floats:
    """How far each pixel stands out from the background, towards the colour of what stands out most.

    Shadows and halos lie the other way, so they come out negative.
    """
    small = resized(pixels, 48, 48).reshape(-1, 3).astype(float)
    y, x = np.mgrid[-1:1:48j, -1:1:48j].reshape(2, -1)
    terms = np.column_stack([x**0, x, y, x * x, x * y, y * y])
    rim = np.maximum(np.abs(x), np.abs(y)) > 0.9
    rest, among = small - np.median(small[rim], axis=0), rim
    for _ in range(4):  # uneven lighting: a curved surface through the rim, then through all that lies close to it
        size = np.linalg.norm(rest, axis=1)
        among = (size <= 2.5 * np.median(size[rim]) + 1) & (rim | (among is not rim))
        rest = small - terms @ np.linalg.lstsq(terms[among], small[among], rcond=1e-2)[0]
    colour = np.linalg.norm(rest, axis=1) @ rest + 1e-9
    colour /= np.linalg.norm(colour) * np.sqrt(3)
    background = ((small - rest) @ colour).reshape(48, 48).astype(np.float32)
    return np.asarray(pixels @ colour.astype(np.float32) - resized(background, *pixels.shape[:2]))


def threshold(pixels: Pixels) -> Mask:
    """Everything that stands out, with each edge placed half-way up its own step."""
    raw = contrast(pixels)
    blur = max(1.0, max(raw.shape) / 900)
    smooth = cv2.GaussianBlur(raw, (0, 0), blur)
    otsu = cv2.threshold(np.clip(smooth, 0, 255).astype(np.uint8), 0, 1, cv2.THRESH_OTSU)[0]
    # Lower than Otsu's level, which would lose the shaded side of an object.
    above = (smooth > max(0.5 * otsu, noise(raw, smooth <= otsu + 1) / blur, 3)).astype(np.uint8)
    found = cv2.morphologyEx(above, cv2.MORPH_OPEN, disc(blur))
    body = cv2.drawContours(found.copy(), cv2.findContours(found, cv2.RETR_EXTERNAL, 1)[0], -1, 1, cv2.FILLED)
    steep = smooth > 0.45 * cv2.dilate(smooth, disc(4 * blur))
    return np.asarray((body.astype(bool) & steep) | cv2.erode(body, disc(2 * blur)).astype(bool))
