"""Where two small pictures of one view differ by more than light and noise explain."""

import cv2
import numpy as np

from reidstream.arrays import Pixels

SQUARE = np.ones((3, 3), np.uint8)
_NOISE_FACTOR = 6.0  # times the median difference: four standard deviations
_BLACK = 8  # added to both sides of a ratio, to steady it in the dark


def edges(plane: Pixels) -> Pixels:
    """The contrast around each pixel."""
    return cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, SQUARE)


def relit(reference: Pixels, luma: Pixels) -> Pixels:
    """`reference` in the light of `luma`. A median keeps people, up to half the view, out of the estimate."""
    before, now = (plane[::8, ::8].astype(np.float32) + _BLACK for plane in (reference, luma))
    gain = _median(now / before)
    return cv2.convertScaleAbs(reference, alpha=gain, beta=_BLACK * (gain - 1))


def beyond_noise(difference: Pixels, floor: float, slack: Pixels | None = None) -> Pixels:
    """255 where `difference`, less its `slack`, exceeds both `floor` and this picture's noise."""
    threshold = max(floor, _NOISE_FACTOR * _median(difference[::8, ::8]))
    excess = difference if slack is None else cv2.subtract(difference, slack)
    return cv2.threshold(excess, threshold, 255, cv2.THRESH_BINARY)[1]


def _median(values: Pixels) -> float:
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2])
