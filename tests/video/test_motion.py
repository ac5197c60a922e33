import av
import cv2
import numpy as np
import pytest

from reidstream.boxes import ious
from reidstream.video.motion import FULL_LOOK_S, MotionTest
from reidstream.video.picture import Converter, Picture
from reidstream.video.reader import read_frames
from reidstream.video.source import Source
from reidstream.video.timing import TimedFrame
from tests.video.clips import make_clip

SIZE = (640, 360)
RANDOM = np.random.default_rng(0)
ROOM = cv2.resize(RANDOM.integers(110, 170, (9, 16, 1), np.uint8).repeat(3, 2), SIZE, interpolation=0)
GRAIN = RANDOM.normal(0, 1, (SIZE[1] + 99, SIZE[0], 1)).astype(np.float32)
OPENING = 3


def room(*boxes, light=1.0, noise=0.0, index=0, colour=(60, 30, 30)):
    frame = ROOM.astype(np.float32)
    for left, top, right, bottom in boxes:
        frame[top:bottom, max(left, 0) : max(right, 0)] = colour
    return np.clip(frame * light + noise * GRAIN[index * 7 % 99 :][: SIZE[1]], 0, 255).astype(np.uint8)


def watch(frames, **options):
    test, converter = MotionTest(**options), Converter(960)
    timed = (
        TimedFrame(i + 1, i / 5, av.VideoFrame.from_ndarray(each, "rgb24")) for i, each in enumerate(frames)
    )
    return [test.look(Picture(each, converter)) for each in timed]


def looks(motions):
    return [index for index, motion in enumerate(motions) if motion.look and index >= OPENING]


def person(left):
    return left, 120, left + 40, 240


def test_still_room_gets_an_opening_and_an_occasional_look():
    motions = watch([room()] * 60)
    assert all(motion.look for motion in motions[:OPENING])
    assert np.diff([OPENING - 1, *looks(motions)]).tolist() == [5 * FULL_LOOK_S] * 2


@pytest.mark.parametrize(
    ("light", "noise", "flicker"), [(1, 8, 0), (0.2, 10, 0), (0.25, 3, 0.25), (1, 2, 0.15)]
)
def test_noise_and_flicker_are_not_motion(light, noise, flicker):
    frames = (room(light=light * (1 + flicker * (-1) ** i), noise=noise, index=i) for i in range(20))
    assert looks(watch(frames)) == []


def test_key_frames_of_a_starved_encoder_are_not_motion(tmp_path):
    options = {"crf": "36", "g": "5", "preset": "ultrafast"}
    clip = make_clip(
        tmp_path / "a.mp4", 22, 5, size=SIZE, options=options, draw=lambda i, _: room(noise=6, index=i)
    )
    test = MotionTest()
    assert looks([test.look(picture) for picture in read_frames(Source("room", str(clip)))]) == []


@pytest.mark.parametrize("light", [1, 0.3])
def test_far_walker_is_seen_in_every_frame(light):
    frames = (room((100 + 3 * i, 50, 106 + 3 * i, 66), light=light, noise=2, index=i) for i in range(20))
    assert looks(watch(frames)) == list(range(OPENING, 20))


def test_one_more_look_follows_the_last_motion():
    frames = [room()] * 5 + [room(person(100 + 20 * min(i, 4))) for i in range(15)]
    assert looks(watch(frames)) == [5, 6, 7, 8, 9, 10]


def test_blinking_clock_soon_costs_one_look_a_second_and_hides_nobody():
    clock = [(20, 10, 30, 26)]
    frames = [room(*clock * (i % 2), *[person(10 * i)] * (i >= 50)) for i in range(56)]
    seen = looks(watch(frames))
    assert len([index for index in seen if 20 <= index < 50]) <= 7
    assert seen[-6:] == list(range(50, 56))


def test_ignored_region_is_given_in_source_pixels():
    frames = [room()] * 4 + [room(person(340 + 20 * i)) for i in range(8)]
    motions = watch(frames, ignored=[[(320, 0), (640, 0), (640, 360), (320, 360)]])
    assert looks(motions) == []
    assert looks(watch(frames, ignored=[[(0, 0), (300, 0), (300, 360), (0, 360)]])) == list(range(4, 12))


def test_box_follows_a_walker_and_stays_while_they_pause():
    places = [20 * min(i, 10) for i in range(1, 120)]
    motions = watch([room(), *(room(person(left)) for left in places)])[1:]
    for motion, left in zip(motions, places, strict=True):
        if motion.look:
            assert ious(
                motion.movement.moving_xyxy, np.array([person(left)])
            ).ravel().tolist() == pytest.approx([1], abs=0.15)
    assert looks(motions)[-1] > 100


def test_the_patch_where_somebody_stopped_is_kept():
    motions = watch([room()] * 5 + [room(person(300))] * 40)
    assert not len(motions[4].movement.changed_xyxy)
    assert motions[-1].movement.changed_xyxy.tolist() == [pytest.approx(person(300), abs=20)]


def test_person_in_the_first_frame_leaves_no_ghost():
    motions = watch(room(person(100 + 60 * i)) for i in range(5))
    assert motions[-1].movement.moving_xyxy.tolist() == [pytest.approx(person(340), abs=4)]


def test_change_of_resolution_starts_afresh():
    motions = watch([room()] * 5 + [cv2.resize(room(), (320, 200))] * 5)
    assert looks(motions) == [5, 6, 7]


@pytest.mark.parametrize("size", [(2, 2), (1, 1), (1000, 2), (3, 999)])
def test_any_shape_of_picture_can_be_watched(size):
    assert watch(cv2.resize(room(light=light), size) for light in (1, 0.5))[0].look
