"""A constant-velocity Kalman filter for all tracks at once, in seconds and in box heights.

A mean is a box's four numbers and their rates: (N, 2, 4). The noise of the four is independent, so the
8×8 covariance is exactly four 2×2 blocks, kept as (N, 3, 4): value, value with rate, rate.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from reidstream.arrays import Floats

_TO_CENTRE_SIZE = np.array([[0.5, 0, -1, 0], [0, 0.5, 0, -1], [0.5, 0, 1, 0], [0, 0.5, 0, 1]])
_GAIN_ROWS, _COVARIANCE_ROWS = np.array([[0, 0, 1], [0, 1, 1]])
_TO_CORNERS = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [-0.5, 0, 0.5, 0], [0, -0.5, 0, 0.5]])


@dataclass(frozen=True, eq=False)
class BoxFilter:
    """Follows centre x, centre y, width and height. Each setting is a variance for each of the four."""

    measurement: Floats
    drift_per_s: Floats
    acceleration_per_s: Floats
    first_rate: Floats

    def measure(self, boxes_xyxy: Floats) -> Floats:
        values: Floats = boxes_xyxy.dot(_TO_CENTRE_SIZE)
        return values

    def boxes(self, values: Floats) -> Floats:
        boxes_xyxy: Floats = values.dot(_TO_CORNERS)
        return boxes_xyxy

    def _units(self, values: Floats) -> Floats:
        return values[:, 3:] ** 2

    def start(self, measured: Floats) -> tuple[Floats, Floats]:
        means, covariances = np.zeros((len(measured), 2, 4)), np.zeros((len(measured), 3, 4))
        units = self._units(measured)
        means[:, 0] = measured
        covariances[:, 0] = units * self.measurement
        covariances[:, 2] = units * self.first_rate
        return means, covariances

    def predict(self, means: Floats, covariances: Floats, step_s: float) -> tuple[Floats, Floats]:
        on_means, on_covariances, noise = _motion(self, step_s)
        spread = on_covariances @ covariances
        spread += self._units(means[:, 0])[:, None] * noise
        moved = on_means @ means
        np.maximum(moved[:, 0, 2:], means[:, 0, 2:] / 2, out=moved[:, 0, 2:])  # no box shrinks to nothing
        return moved, spread

    def expected_variances(self, means: Floats, covariances: Floats) -> Floats:
        """(N, 4) variance of the next measurement."""
        return covariances[:, 0] + self._units(means[:, 0]) * self.measurement

    def correct(
        self, means: Floats, covariances: Floats, measured: Floats, noise_scale: Floats | float = 1.0
    ) -> tuple[Floats, Floats]:
        variances = covariances[:, 0] + self._units(measured) * self.measurement * noise_scale
        gains = covariances[:, :2] / variances[:, None]
        corrected = means + gains * (measured - means[:, 0])[:, None]
        return corrected, covariances - gains.take(_GAIN_ROWS, 1) * covariances.take(_COVARIANCE_ROWS, 1)

    def warp(self, means: Floats, affine: Floats) -> Floats:
        """The means as seen after the camera's motion, a (2, 3) map from old pixels to new."""
        warped = means.copy()
        warped[..., :2] = means[..., :2] @ affine[:, :2].T
        warped[:, 0, :2] += affine[:, 2]
        warped[..., self._lengths] *= np.sqrt(abs(np.linalg.det(affine[:, :2])))
        return warped

    @property
    def _lengths(self) -> slice:
        return slice(2, 4)


@lru_cache(64)
def _motion(box_filter: BoxFilter, t: float) -> tuple[Floats, Floats, Floats]:
    """What a step of `t` seconds does to means and to covariances, and the noise that it adds."""
    noise = np.array([[t**3 / 3], [t**2 / 2], [t]]) * box_filter.acceleration_per_s
    noise[0] += t * box_filter.drift_per_s
    return np.array([[1, t], [0, 1]]), np.array([[1, 2 * t, t * t], [0, 1, t], [0, 0, 1]]), noise


class AspectFilter(BoxFilter):
    """DeepSORT's state, with the aspect ratio in place of the width."""

    def measure(self, boxes_xyxy: Floats) -> Floats:
        values = super().measure(boxes_xyxy)
        values[:, 2] /= values[:, 3]
        return values

    def boxes(self, values: Floats) -> Floats:
        sized = values.copy()
        sized[:, 2] *= values[:, 3]
        return super().boxes(sized)

    def _units(self, values: Floats) -> Floats:
        return np.where([True, True, False, True], super()._units(values), 1.0)

    @property
    def _lengths(self) -> slice:
        return slice(3, 4)
