"""What every detector offers."""

from typing import Protocol

from reidstream.arrays import Floats, Pixels

# Scores mean the same for every detector: from 0.5 a box is probably a person, and below this it is dropped.
LOWEST_SCORE = 0.1


class Detector(Protocol):
    def detect(self, frame_rgb: Pixels, moving_xyxy: Floats) -> tuple[Floats, Floats]:
        """Boxes (N, 4) in the frame's pixels and their scores (N,), best first.

        `moving_xyxy` (K, 4) is where the decoder saw motion. No state is kept between frames.
        """
