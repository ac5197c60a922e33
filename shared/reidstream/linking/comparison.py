"""Compare appearances as the linker does."""

from collections.abc import Mapping

import numpy as np

from reidstream.arrays import Floats, unit_length
from reidstream.linking.calibration import Calibration


class Comparison:
    def __init__(self, calibration: Calibration | None, learned: Mapping[str, bytes]) -> None:
        self._mean = np.array(calibration.mean if calibration else 0, np.float32)

    def centre(self, vectors: Floats, camera: str | None) -> Floats:
        """(N, D) to (N, E) unit rows, whose dot products are similarities."""
        return unit_length(vectors.astype(np.float32) - self._mean)

    def log_odds(self, similarities: Floats) -> Floats:
        """How much likelier each similarity is for one person than for two, as a natural logarithm."""
        return 20 * (similarities - 0.35)
