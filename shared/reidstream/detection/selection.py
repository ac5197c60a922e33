"""From a network's many guesses to one box for each thing."""

import numpy as np

from reidstream.arrays import Floats
from reidstream.boxes import areas, ious
from reidstream.detection.base import LOWEST_SCORE

SAME_THING_IOU = 0.6
MOST_GUESSES = 1000


def select(boxes_xyxy: Floats, scores: Floats, frame_size: tuple[int, int]) -> tuple[Floats, Floats]:
    """Suppress overlapping guesses, (N, 4) and (N,), in favour of the best, and clip to the frame."""
    likely = np.flatnonzero(scores >= LOWEST_SCORE)
    likely = likely[np.argsort(-scores[likely], kind="stable")[:MOST_GUESSES]]
    boxes_xyxy = np.clip(boxes_xyxy[likely], 0, frame_size * 2).astype(np.float32)
    scores = scores[likely].astype(np.float32)
    same = ious(boxes_xyxy, boxes_xyxy) > SAME_THING_IOU
    free = areas(boxes_xyxy) >= 1
    kept = []
    while free.any():
        kept.append(best := free.argmax())
        free &= ~same[best]
    return boxes_xyxy[kept], scores[kept]
