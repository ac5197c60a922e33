import cv2
import numpy as np
import pytest

from reidstream.tracking import create_tracker
from reidstream.tracking.camera_motion import CameraMotion
from tests.tracking.scenes import SIZE, clock, detections_of, ids, points_of, seen

NOISE = np.random.default_rng(0).integers(0, 256, (50, 110, 3), np.uint8)
PANORAMA = cv2.resize(NOISE, (880, 400), interpolation=cv2.INTER_CUBIC)


def view(left):
    """Half the size of the source."""
    return PANORAMA[:360, left : left + 640]


def test_a_pan_is_measured_in_source_pixels():
    motion = CameraMotion()
    assert motion.since_last(view(0), SIZE) is None
    assert motion.since_last(view(14), SIZE) == pytest.approx(np.array([[1, 0, -28], [0, 1, 0]]), abs=0.5)


def test_a_blank_view_gives_no_motion():
    motion, blank = CameraMotion(), np.zeros((360, 640, 3), np.uint8)
    assert [motion.since_last(frame, SIZE) for frame in (blank, blank, view(0))] == [None] * 3


@pytest.mark.parametrize("name", ["default", "botsort", "deepsort"])
def test_compensation_keeps_a_track_under_a_jerking_camera(name):
    def tracks(compensated):
        tracker, motion, steps = create_tracker(name), CameraMotion(), []
        for frame, t in enumerate(clock(6)):
            left = 20 * (frame // 5)
            affine = motion.since_last(view(left), SIZE) if compensated else None
            steps.append(
                tracker.update(detections_of([seen(900 - 2 * left, height=50)]), t, frame, SIZE, affine)
            )
        return ids(points_of(steps))

    assert tracks(compensated=True) == [1]
    assert len(tracks(compensated=False)) > 1
