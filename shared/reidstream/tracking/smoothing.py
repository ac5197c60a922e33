"""A finished track's box in every frame, from its noisy and sparse sightings: Whittaker's smoother."""

from itertools import pairwise

import numpy as np

from reidstream.arrays import Floats, Ints

# The price of acceleration and of speed, against that of missing a sure sighting. Sizes change more slowly.
_CENTRE_STIFFNESS = 0.02**2, 0.15**2
_SIZE_STIFFNESS = 0.1**2, 0.4**2
_BLOCK = 48  # frames


def _penalty(stencil: tuple[int, ...], count: int) -> Floats:
    """The upper bands of DᵀD, where D takes that difference along `count` values."""
    bands = np.zeros((3, count))
    for first, a in enumerate(stencil):
        for second, b in enumerate(stencil[first:], first):
            bands[2 - second + first, second : count - len(stencil) + 1 + second] += a * b
    return bands


def _solve(bands: Floats, values: Floats) -> Floats:
    """Gaussian elimination by blocks. Importing SciPy's banded solver would cost more than all its work."""
    edges = np.linspace(0, len(values), len(values) // _BLOCK + 2).astype(int)
    passed_on, solved = np.zeros((2, 4)), []
    for start, stop in pairwise(edges.tolist()):
        size, part = stop - start, bands[:, start : stop + 2]
        matrix = np.zeros((size + 2, size + 2))
        for offset in range(3):
            at = np.arange(offset, part.shape[1])
            matrix[at - offset, at] = matrix[at, at - offset] = part[2 - offset, offset:]
        # Only the next block's first two frames bear on this one.
        sides = np.hstack([matrix[:size, size:], values[start:stop]])
        matrix[:2, :2] -= passed_on[:, :2]
        sides[:2, 2:] -= passed_on[:, 2:]
        solved.append(np.linalg.solve(matrix[:size, :size], sides))
        passed_on = matrix[size:, :size] @ solved[-1]
    for later, earlier in pairwise(reversed(solved)):
        earlier[:, 2:] -= earlier[:, :2] @ later[:2, 2:]
    return np.concatenate(solved)[:, 2:]


def smooth_boxes(frames: Ints, boxes_xyxy: Floats, scores: Floats, fps: float) -> Floats:
    """Boxes for every frame from `frames[0]` to `frames[-1]`, which rise."""
    seen, count = frames - frames[0], frames[-1] - frames[0] + 1
    # Only the departure from a straight walk is smoothed, so that a steady walker is not slowed at the ends.
    line: Floats = np.linspace(boxes_xyxy[0], boxes_xyxy[-1], count)
    if min(len(frames), count) < 3:
        return line
    weights, offsets = np.zeros(count), np.zeros((count, 4))
    weights[seen], offsets[seen] = np.clip(scores, 0.05, 1) ** 2, boxes_xyxy - line[seen]
    centres, halves = (offsets[:, 2:] + offsets[:, :2]) / 2, (offsets[:, 2:] - offsets[:, :2]) / 2
    for values, (bend, slope) in (centres, _CENTRE_STIFFNESS), (halves, _SIZE_STIFFNESS):
        bands = bend * fps**3 * _penalty((1, -2, 1), count) + slope * fps * _penalty((1, -1), count)
        bands[2] += weights
        values[:] = _solve(bands, weights[:, None] * values)
    line += np.hstack([centres - halves, centres + halves])
    line[:, 2:] = np.maximum(line[:, 2:], line[:, :2] + 1)
    return line
