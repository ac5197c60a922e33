"""The sizes and cells of networks that guess once for each cell of a feature pyramid."""

import math
from functools import lru_cache

import cv2
import numpy as np

from reidstream.arrays import Floats, Pixels

STRIDES = (8, 16, 32)


def fit_to_budget(frame_rgb: Pixels, pixels: int) -> Pixels:
    """Resize to about `pixels` in all, so that a frame of any shape costs the same, with no padding."""
    height, width = frame_rgb.shape[:2]
    coarsest = STRIDES[-1]
    count = pixels // coarsest**2
    rows = min(max(round(math.sqrt(count * height / width)), 1), count)
    size = (coarsest * max(round(count / rows), 1), coarsest * rows)
    # Linear interpolation skips pixels past a half; exact halving averages them, and is quick.
    while frame_rgb.shape[1] >= 2 * size[0] and frame_rgb.shape[0] >= 2 * size[1]:
        frame_rgb = cv2.resize(frame_rgb, (frame_rgb.shape[1] // 2, frame_rgb.shape[0] // 2))
    return cv2.resize(frame_rgb, size)


@lru_cache(32)
def cells(width: int, height: int) -> Floats:
    """(N, 3): each cell's column, row and stride, the finest level first."""
    return np.array(
        [
            (column, row, stride)
            for stride in STRIDES
            for row in range(height // stride)
            for column in range(width // stride)
        ],
        np.float32,
    )


def corners(centres: Floats, sizes: Floats) -> Floats:
    return np.hstack([centres - sizes / 2, centres + sizes / 2])
