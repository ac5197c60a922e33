"""Geometry of boxes given as left, top, right, bottom."""

import numpy as np

from reidstream.arrays import Floats


def areas(boxes_xyxy: Floats) -> Floats:
    """(N, 4) to (N,)."""
    return (boxes_xyxy[:, 2] - boxes_xyxy[:, 0]) * (boxes_xyxy[:, 3] - boxes_xyxy[:, 1])


def intersections(first_xyxy: Floats, second_xyxy: Floats) -> Floats:
    """Shared area of every pair: (N, 4) and (M, 4) to (N, M)."""
    # Coordinates first: NumPy is several times slower when its innermost axis is that short.
    first, second = first_xyxy.T.copy()[:, :, None], second_xyxy.T.copy()[:, None]
    sides = np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2])
    np.maximum(sides, 0, out=sides)
    shared: Floats = sides[0] * sides[1]
    return shared


def ious(first_xyxy: Floats, second_xyxy: Floats) -> Floats:
    """Intersection over union of every pair: (N, 4) and (M, 4) to (N, M)."""
    shared = intersections(first_xyxy, second_xyxy)
    ratios: Floats = shared / np.maximum(areas(first_xyxy)[:, None] + areas(second_xyxy) - shared, 1e-9)
    return ratios
