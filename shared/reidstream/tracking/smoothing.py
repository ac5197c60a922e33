"""A finished track's box in every frame, from its noisy and sparse sightings."""

import numpy as np
from scipy.linalg import solveh_banded

from reidstream.arrays import Floats, Ints

P = dict(pa=0.02, pv=0.15, sa=0.1, sv=0.4, wp=2.0)


def _penalty(stencil: tuple[int, ...], count: int) -> Floats:
    """The upper bands of DᵀD, where D takes that difference along `count` values."""
    bands = np.zeros((3, count))
    for first, a in enumerate(stencil):
        for second, b in enumerate(stencil[first:], first):
            bands[2 - second + first, second : count - len(stencil) + 1 + second] += a * b
    return bands


def smooth_boxes(frames: Ints, boxes_xyxy: Floats, scores: Floats, fps: float) -> Floats:
    """Boxes for every frame from `frames[0]` to `frames[-1]`, which rise."""
    seen, count = frames - frames[0], frames[-1] - frames[0] + 1
    line = np.linspace(boxes_xyxy[0], boxes_xyxy[-1], count)
    if len(frames) < 3:
        return line
    weights, offsets = np.zeros(count), np.zeros((count, 4))
    weights[seen], offsets[seen] = np.clip(scores, 0.05, 1) ** P["wp"], boxes_xyxy - line[seen]
    centres, halves = (offsets[:, 2:] + offsets[:, :2]) / 2, (offsets[:, 2:] - offsets[:, :2]) / 2
    for values, bend, slope in ((centres, P["pa"], P["pv"]), (halves, P["sa"], P["sv"])):
        bands = bend**2 * fps**3 * _penalty((1, -2, 1), count) + slope**2 * fps * _penalty((1, -1), count)
        bands[2] += weights
        values[:] = solveh_banded(bands, weights[:, None] * values)
    return line + np.hstack([centres - halves, centres + halves])
