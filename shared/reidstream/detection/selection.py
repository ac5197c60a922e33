"""From a network's many guesses to one box for each thing."""

import cv2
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
    if len(likely) < 2:
        return boxes_xyxy, scores
    boxes_xywh = np.hstack([boxes_xyxy[:, :2], boxes_xyxy[:, 2:] - boxes_xyxy[:, :2]])
    leaders: Ints = np.asarray(cv2.dnn.NMSBoxes(boxes_xywh.tolist(), scores.tolist(), 0, SAME_THING_IOU))
    overlaps = ious(boxes_xyxy[leaders], boxes_xyxy)
    # A guess goes to the best leader that suppressed it. Clipping keeps one that rounding leaves just short.
    owners = overlaps.clip(max=SAME_THING_IOU).argmax(axis=0)
    weights = (owners == np.arange(len(leaders))[:, None]) * scores
    means = weights @ boxes_xyxy / weights.sum(axis=1, keepdims=True)
    excess = np.tril(overlaps[:, leaders] - SUSPECT_IOU, -1).clip(min=0)
    scores = scores[leaders] * (1 - 1.5 * excess).prod(1)
    kept = _best_first(scores)
    return means[kept], scores[kept]


def _best_first(scores: Floats) -> Ints:
    likely = np.flatnonzero(scores >= LOWEST_SCORE)
    return likely[np.argsort(-scores[likely], kind="stable")]
