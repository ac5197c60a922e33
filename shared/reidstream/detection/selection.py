"""From a network's many guesses to one box for each thing."""

import numpy as np

from reidstream.arrays import Floats, Ints
from reidstream.boxes import areas, ious
from reidstream.detection.base import LOWEST_SCORE

SAME_THING_IOU = 0.65
SUSPECT_IOU = 0.3
MOST_GUESSES = 1000


def select(boxes_xyxy: Floats, scores: Floats, frame_size: tuple[int, int]) -> tuple[Floats, Floats]:
    """Guesses, (N, 4) and (N,), to distinct boxes within the frame, best first.

    Guesses at one thing are averaged, which steadies the box. A box that lies much on a better one may be
    a second person or a double, so it stays with a lower score (Soft-NMS, Bodla et al. 2017).
    """
    boxes_xyxy = np.clip(boxes_xyxy, 0, frame_size * 2).astype(np.float32)
    likely = _best_first(np.where(areas(boxes_xyxy) >= 1, scores, 0))[:MOST_GUESSES]
    boxes_xyxy, scores = boxes_xyxy[likely], scores[likely].astype(np.float32)
    overlaps = ious(boxes_xyxy, boxes_xyxy)
    free, leaders, means = np.ones(len(scores), bool), [], []
    while free.any():
        leaders.append(leader := free.argmax())
        same = free & (overlaps[leader] > SAME_THING_IOU)
        means.append(scores[same] @ boxes_xyxy[same] / scores[same].sum())
        free &= ~same
    excess = np.tril(overlaps[leaders][:, leaders] - SUSPECT_IOU, -1).clip(min=0)
    scores = scores[leaders] * (1 - 1.5 * excess).prod(1)
    kept = _best_first(scores)
    return np.array(means, np.float32).reshape(-1, 4)[kept], scores[kept]


def _best_first(scores: Floats) -> Ints:
    likely = np.flatnonzero(scores >= LOWEST_SCORE)
    return likely[np.argsort(-scores[likely], kind="stable")]
