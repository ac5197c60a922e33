"""The detector without weights."""

import numpy as np

from reidstream.arrays import Floats, Pixels
from reidstream.observations import STILL, Movement


class MotionDetector:
    """Takes whatever moves for a person."""

    def detect(self, frame_rgb: Pixels, movement: Movement = STILL) -> tuple[Floats, Floats]:
        return movement.moving_xyxy.astype(np.float32), np.full(len(movement.moving_xyxy), 0.9, np.float32)
