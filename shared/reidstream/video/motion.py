"""Whether a frame is worth a detector's time, and where things move."""

from collections.abc import Sequence

import cv2
import numpy as np
from msgspec import Struct

from reidstream.arrays import Floats, Pixels
from reidstream.video.picture import Picture

SIDE = 240
FULL_LOOK_S = 4.0


class Motion(Struct):
    look: bool
    boxes_xyxy: Floats  # (K, 4) in source pixels


class MotionTest:
    def __init__(self, ignored: Sequence[Sequence[Sequence[float]]] = ()) -> None:
        self._background: Pixels | None = None

    def look(self, picture: Picture) -> Motion:
        luma = cv2.blur(picture.luma(SIDE), (3, 3))
        if self._background is None or self._background.shape != luma.shape:
            self._background, self._seen, self._looked_s = luma.astype(np.float32), luma, -np.inf
        look = picture.time_s - self._looked_s > FULL_LOOK_S or (cv2.absdiff(luma, self._seen) > 12).sum() > 4
        if look:
            self._seen, self._looked_s = luma, picture.time_s
        mask = (np.abs(luma - self._background) > 14).astype(np.uint8)
        cv2.accumulateWeighted(luma, self._background, 0.02)
        stats = cv2.connectedComponentsWithStats(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((7, 3))))[2][
            1:
        ]
        boxes = stats[stats[:, 4] > 30, :4].astype(np.float32)
        boxes[:, 2:] += boxes[:, :2]
        return Motion(bool(look), boxes * np.float32(picture.source_size[0] / luma.shape[1]))
