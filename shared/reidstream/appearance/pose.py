"""Pose: the angle from the direction to the camera to the way a person walks (Bak et al., 2015).

0° walks towards the camera, 90° to the picture's right, 180° away, 270° to the left. NaN is unknown.
"""

import numpy as np

from reidstream.arrays import Floats, Ints

FRONT, SIDE, BACK, UNKNOWN = 0, 1, 2, -1
BIN_COUNT = 3
STILL_HEIGHTS_PER_S = 0.15  # a fifth of walking speed
# Without a calibration, assume a usual camera. One that looks down by an angle shows a step towards it
# as a move down the picture, shortened by that angle's sine.
_SINE_OF_TILT = 0.3
# From the moves of a box's four edges.
_TO_GROUND = np.array([[0, 0.5], [0, 0], [0, 0.5], [1 / _SINE_OF_TILT, 0]])


def poses_from_motion(towards: Floats, rightwards: Floats) -> Floats:
    """(N,) poses from speeds over the ground, in body heights a second."""
    poses_deg: Floats = (np.degrees(np.arctan2(rightwards, towards)) + 360) % 360
    poses_deg[np.hypot(towards, rightwards) < STILL_HEIGHTS_PER_S] = np.nan
    return poses_deg


def poses_in_picture(boxes_xyxy: Floats, later_xyxy: Floats, step_s: float) -> Floats:
    """(N,) poses from where (N, 4) boxes are now and `step_s` later, with no calibration."""
    moves = (later_xyxy - boxes_xyxy).dot(_TO_GROUND)
    scales = step_s * (boxes_xyxy[:, 3] - boxes_xyxy[:, 1])
    return poses_from_motion(moves[:, 0] / scales, moves[:, 1] / scales)


def pose_bins(poses_deg: Floats) -> Ints:
    """FRONT, SIDE, BACK or UNKNOWN for each pose. The two sides of a person look alike."""
    turn_deg = 180 - np.abs(180 - poses_deg)
    return np.select([turn_deg < 60, turn_deg <= 120, turn_deg > 120], [FRONT, SIDE, BACK], UNKNOWN)


def pose_weights(first_bins: Ints, second_bins: Ints) -> Floats:
    """(A, B) how much each pair of vectors should count: views from one side show the same things."""
    return np.where((first_bins[:, None] == second_bins) & (second_bins != UNKNOWN), 1.0, 0.5)
