import numpy as np
import pytest

from reidstream.appearance.pose import BACK, FRONT, SIDE, UNKNOWN, pose_bins, pose_weights
from reidstream.appearance.pose_geometry import read_geometry
from reidstream.errors import ReidstreamError
from reidstream.tracking import create_tracker
from tests.tracking.scenes import SIZE, clock, follow, play, points_of, seen

TILT, CAMERA_HEIGHT_M, FOCAL_PX = 0.5, 5.0, 800
CALIBRATION = f"""<Camera name="yard">
  <Geometry width="1280" height="720" dpx="0.005" dpy="0.005"/>
  <Intrinsic focal="4" kappa1="0" cx="640" cy="360" sx="1"/>
  <Extrinsic tx="0" ty="{5000 * np.cos(TILT)}" tz="{5000 * np.sin(TILT)}"
    rx="{np.pi / 2 + TILT}" ry="0" rz="0"/>
</Camera>"""


@pytest.fixture
def geometry(tmp_path):
    (tmp_path / "yard.xml").write_text(CALIBRATION)
    return read_geometry(tmp_path / "yard.xml")


def pixel(right_m, ahead_m, up_m):
    below = CAMERA_HEIGHT_M - up_m
    depth, down = ahead_m * np.cos(TILT) + below * np.sin(TILT), below * np.cos(TILT) - ahead_m * np.sin(TILT)
    return np.array([640, 360]) + FOCAL_PX * np.array([right_m, down]) / depth


def degrees_apart(first, second):
    return abs((first - second + 180) % 360 - 180)


@pytest.mark.parametrize(
    ("right", "down", "pose_deg"), [(0, 40, 0), (110, 0, 90), (0, -40, 180), (-110, 0, 270)]
)
def test_pose_follows_motion_in_the_picture(right, down, pose_deg):
    poses = follow(lambda t: [seen(600 + right * t, 300 + down * t)], 4).poses_deg[8:]
    assert np.median(degrees_apart(poses, pose_deg)) < 15
    assert ((poses >= 0) & (poses < 360)).all()


def test_pose_is_unknown_for_somebody_standing_still():
    assert np.isnan(follow(lambda t: [seen(600)], 10).poses_deg[10:]).mean() > 0.9


@pytest.mark.parametrize(("step_m", "pose_deg"), [((-0.6, -1.2), 0), ((1.2, -0.6), 90), ((0.6, 1.2), 180)])
def test_with_a_calibration_pose_is_measured_from_the_line_to_the_camera(geometry, step_m, pose_deg):
    def scene(t):
        place = np.array([5, 10]) + np.multiply(step_m, t - 2)
        (x, bottom), (_, top) = pixel(*place, 0), pixel(*place, 1.7)
        return [seen(x, (top + bottom) / 2, bottom - top)]

    points = points_of(play(create_tracker(geometry=geometry), scene, clock(2.2)))
    assert degrees_apart(points.poses_deg[-1], pose_deg) < 15


@pytest.mark.parametrize("scale", [1, 0.5])
def test_the_warp_stands_a_leaning_person_upright(geometry, scale):
    feet, head = pixel(5, 7, 0) * scale, pixel(5, 7, 1.7) * scale
    frame = np.zeros((int(SIZE[1] * scale), int(SIZE[0] * scale), 3), np.uint8)
    for x, y in np.linspace(feet, head, 500).round().astype(int):
        frame[y, x - 1 : x + 2] = 255
    upright = geometry.upright_crop(frame, np.array([feet[0] - 10, head[1], head[0] + 10, feet[1]]))[..., 0]
    assert head[0] - feet[0] > 40 * scale
    assert np.ptp(upright.argmax(axis=1)) <= 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("focal = 4", "not a Tsai calibration"),
        (CALIBRATION.replace(' kappa1="0"', ""), "<Intrinsic kappa1"),
        (CALIBRATION.replace('focal="4"', 'focal="0"'), "focal must be above zero"),
    ],
)
def test_a_bad_calibration_is_refused_by_its_fault(tmp_path, text, message):
    (tmp_path / "bad.xml").write_text(text)
    with pytest.raises(ReidstreamError, match=message):
        read_geometry(tmp_path / "bad.xml")


def test_both_sides_share_a_bin_and_like_views_weigh_more():
    bins = pose_bins(np.array([5, 355, 90, 270, 180, np.nan]))
    assert bins.tolist() == [FRONT, FRONT, SIDE, SIDE, BACK, UNKNOWN]
    assert pose_weights(bins[[0, 5]], bins[[1, 4, 5]]).tolist() == [[1, 0.5, 0.5], [0.5, 0.5, 0.5]]
