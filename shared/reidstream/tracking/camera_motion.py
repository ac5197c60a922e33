"""How a panning or shaking camera moved between two frames, from sparse optical flow as in BoT-SORT."""

import cv2
import numpy as np

from reidstream.arrays import Floats, Pixels

_WIDTH = 320
_FEWEST_CORNERS = 12


class CameraMotion:
    def __init__(self) -> None:
        self._previous: Pixels | None = None

    def since_last(self, frame_rgb: Pixels, source_size: tuple[int, int]) -> Floats | None:
        """The (2, 3) map from the last frame's source pixels to this one's; None if it cannot be told."""
        scale = source_size[0] / _WIDTH
        size = _WIDTH, max(1, round(source_size[1] / scale))
        grey = cv2.resize(cv2.cvtColor(frame_rgb, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
        previous, self._previous = self._previous, grey
        if previous is None or previous.shape != grey.shape:
            return None
        corners = cv2.goodFeaturesToTrack(previous, maxCorners=200, qualityLevel=0.01, minDistance=10)
        if corners is None:
            return None
        moved, status, _ = cv2.calcOpticalFlowPyrLK(previous, grey, corners, corners.copy())
        found = status.ravel() == 1
        if found.sum() < _FEWEST_CORNERS:
            return None
        # The people move too; RANSAC keeps what the background agrees on.
        affine, agreed = cv2.estimateAffinePartial2D(corners[found], moved[found], ransacReprojThreshold=1)
        if affine is None or agreed.sum() < _FEWEST_CORNERS:
            return None
        return np.asarray(affine, np.float64) * (1, 1, scale)
