"""What a tracker accepts of a frame's detections."""

import numpy as np

from reidstream.arrays import Ints
from reidstream.boxes import ious
from reidstream.observations import Detections

_ISOLATED_IOU = 0.25
_PERSON_SCORE = 0.5


def usable_detections(
    detections: Detections, frame_size: tuple[int, int], lowest_score: float, dimension: int
) -> tuple[Ints, Detections]:
    """The rows with a real box that reaches into the frame, and those rows with vectors of `dimension`.

    A box that overlaps another person's loses its vector, which shows a mixture of the two.
    """
    boxes = np.asarray(detections.boxes_xyxy, np.float64)
    edges = boxes.T.copy()
    starts, ends = edges[:2], edges[2:]
    # NaN fails every comparison, and the first two keep out infinities.
    sound = (starts > -1e6) & (ends < 1e6) & (ends >= starts + 1.0) & (ends > 0.0)
    inside = (starts[0] < frame_size[0]) & (starts[1] < frame_size[1])
    kept = (sound[0] & sound[1] & inside & (detections.scores >= lowest_score)).nonzero()[0]
    boxes, scores = boxes.take(kept, 0), np.minimum(detections.scores[kept], 1, dtype=np.float64)
    if not detections.vectors.shape[1] or not detections.qualities.any():
        return kept, Detections(
            boxes, scores, np.zeros((len(kept), dimension), np.float32), np.zeros(len(kept), np.float32)
        )
    vectors = detections.vectors[kept].astype(np.float32, copy=False)
    crowded = (ious(boxes, boxes) >= _ISOLATED_IOU) & (scores >= _PERSON_SCORE)
    np.fill_diagonal(crowded, False)
    described = (detections.qualities[kept] > 0) & ~crowded.any(axis=1) & (np.abs(vectors).sum(axis=1) > 0)
    vectors[~described] = 0
    return kept, Detections(
        boxes, scores, vectors, np.where(described, detections.qualities[kept], 0).astype(np.float32)
    )
