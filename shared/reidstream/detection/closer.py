"""Where a closer look may find somebody who is too small or too dark for the look at the whole frame."""

import math

import numpy as np

from reidstream.arrays import Floats, Ints, Mask
from reidstream.boxes import areas, intersections

# Lengths are shares of the height of a 16:9 frame with the same area.
WINDOW = 0.4
TALLEST = 0.3
SHORTEST_CHANGE = 0.025
SURE_SCORE = 0.6
AROUND = 0.15  # of a sure box's size: changes this near are its person's doing


def choose_window(
    boxes_xyxy: Floats, scores: Floats, changed_xyxy: Floats, frame_size: tuple[int, int]
) -> Ints | None:
    """A square (4,) around the best faint small box that moves, or else a small change with no sure box."""
    unit = math.sqrt(frame_size[0] * frame_size[1] * 9 / 16)
    side = int(WINDOW * unit)
    if not (len(changed_xyxy) and 8 <= side <= min(frame_size)):
        return None
    sure, small = scores >= SURE_SCORE, boxes_xyxy[:, 3] - boxes_xyxy[:, 1] < TALLEST * unit
    suspects = boxes_xyxy[~sure & small & _moves(boxes_xyxy, changed_xyxy)]
    if not len(suspects):
        margins = AROUND * (boxes_xyxy[sure, 2:] - boxes_xyxy[sure, :2])
        covered = intersections(changed_xyxy, boxes_xyxy[sure] + np.hstack([-margins, margins]))
        unexplained = covered.max(axis=1, initial=0) < 0.3 * areas(changed_xyxy)
        sizes = (changed_xyxy[:, 2:] - changed_xyxy[:, :2]) / unit
        suspects = changed_xyxy[
            unexplained & (sizes.max(axis=1) < 1.2 * TALLEST) & (sizes[:, 1] > SHORTEST_CHANGE)
        ]
    if not len(suspects):
        return None
    centre = (suspects[0, :2] + suspects[0, 2:]) / 2
    corner = np.clip(centre - side / 2, 0, np.subtract(frame_size, side)).astype(int)
    return np.concatenate([corner, corner + side])


def believed(
    boxes_xyxy: Floats, window_xyxy: Ints, changed_xyxy: Floats, frame_size: tuple[int, int]
) -> Mask:
    """The window's boxes that it does not cut, and that move: seen close, furniture looks like people."""
    inner = window_xyxy != (0, 0, *frame_size)
    gaps = (boxes_xyxy - window_xyxy) * (1, 1, -1, -1)
    cut = (inner & (gaps < 0.02 * (window_xyxy[2] - window_xyxy[0]))).any(axis=1)
    kept: Mask = _moves(boxes_xyxy, changed_xyxy) & ~cut
    return kept


def _moves(boxes_xyxy: Floats, changed_xyxy: Floats) -> Mask:
    touching: Mask = intersections(boxes_xyxy, changed_xyxy).sum(axis=1) > 0
    return touching
