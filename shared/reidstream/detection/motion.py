"""The detector without weights."""

import numpy as np

from reidstream.arrays import Floats, Pixels


class MotionDetector:
    """Takes whatever moves for a person."""

    def detect(self, frame_rgb: Pixels, moving_xyxy: Floats) -> tuple[Floats, Floats]:
        return moving_xyxy.astype(np.float32).reshape(-1, 4), np.full(len(moving_xyxy), 0.9, np.float32)
