"""What every detector offers."""

from typing import Protocol

from reidstream.arrays import Floats, Pixels
from reidstream.observations import STILL, Movement

# Scores mean the same for every detector: from 0.5 a box is probably a person, and below this it is dropped.
LOWEST_SCORE = 0.1


class Detector(Protocol):
    def detect(self, frame_rgb: Pixels, movement: Movement = STILL) -> tuple[Floats, Floats]:
        """Boxes (N, 4) in the frame's pixels and their scores (N,), best first.

        `movement` is in the frame's pixels too. No state is kept between frames.
        """
