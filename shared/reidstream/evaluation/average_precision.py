"""Average precision of detections at an overlap of one half."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from reidstream.arrays import Floats, Mask
from reidstream.boxes import ious

MATCHING_IOU = 0.5


@dataclass(frozen=True)
class Truth:
    """One picture's people, (N, 4), and the boxes, (M, 4), that count neither as found nor as missed."""

    boxes_xyxy: Floats
    ignored_xyxy: Floats = field(default_factory=lambda: np.zeros((0, 4)))


def judge(truth: Truth, boxes_xyxy: Floats, scores: Floats) -> tuple[Floats, Mask]:
    """The scores that count, and which are right: each person goes to the best box that covers them."""
    order = np.argsort(-scores, kind="stable")
    overlaps = ious(boxes_xyxy[order], truth.boxes_xyxy)
    right = np.zeros(len(order), bool)
    for number, row in enumerate(overlaps):
        if row.max(initial=0) >= MATCHING_IOU:
            right[number] = True
            overlaps[:, row.argmax()] = 0
    counted = right | (ious(boxes_xyxy[order], truth.ignored_xyxy).max(1, initial=0) < MATCHING_IOU)
    return scores[order][counted], right[counted]


def average_precision(truths: Sequence[Truth], found: Iterable[tuple[Floats, Floats]]) -> float:
    """AP50 in percent, over all points of the curve as in PASCAL VOC 2012. `found` is boxes and scores."""
    judged = [judge(truth, *each) for truth, each in zip(truths, found, strict=True)]
    scores, right = (np.concatenate(parts) for parts in zip(*judged, strict=True))
    right = right[np.argsort(-scores, kind="stable")]
    precision = right.cumsum() / np.arange(1, len(right) + 1)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return float(100 * envelope[right].sum() / max(sum(len(truth.boxes_xyxy) for truth in truths), 1))
