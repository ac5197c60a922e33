import numpy as np
import pytest

from reidstream.arrays import unit_length
from reidstream.tracking import create_tracker
from tests.tracking.scenes import (
    BLUE,
    GREY,
    RED,
    SIZE,
    clock,
    detections_of,
    follow,
    ids,
    play,
    points_of,
    seen,
)


def walker(t, look=None):
    return seen(50 + 110 * t, look=look)


@pytest.mark.parametrize("look", [RED, None])
@pytest.mark.parametrize("rate_hz", [2, 5, 30])
def test_person_hidden_two_seconds_behind_a_pillar_keeps_their_track(look, rate_hz):
    assert ids(follow(lambda t: [walker(t, look)] * (not 4 < t <= 6), 10, rate_hz=rate_hz)) == [1]


def test_stranger_who_comes_out_from_behind_the_pillar_gets_a_new_track():
    points = follow(lambda t: [walker(t, RED if t < 5 else BLUE)] * (not 4 < t <= 6), 10)
    assert ids(points) == [1, 2]


def test_lookalike_too_far_away_to_be_the_hidden_person_gets_a_new_track():
    points = follow(lambda t: [walker(t, RED)] if t < 3 else [walker(t + 4, RED)] * (t > 4), 7)
    assert ids(points) == [1, 2]


def test_person_who_returns_after_a_minute_is_left_to_the_linker():
    assert ids(follow(lambda t: [walker(t % 64, RED)] * (t % 64 < 4), 68)) == [1, 2]


@pytest.mark.parametrize("look_every_s", [0.2, 5])
def test_person_who_stands_still_for_five_minutes_keeps_their_track(look_every_s):
    def scene(t):
        still = 4 < t < 303 and round(t * 5) % round(look_every_s * 5)
        return None if still else [walker(min(t, 3) + max(t - 303, 0), RED)]

    points = follow(scene, 306)
    assert ids(points) == [1]
    assert len(points.tracks) == 306 * 5


def test_person_who_sits_still_from_the_first_frame_is_found():
    assert ids(follow(lambda t: [seen(400, score=0.8)] if t == 0 else None, 1)) == [1]


def test_sitter_whom_one_look_misses_keeps_their_track():
    def scene(t):
        return None if t > 1 and t % 5 else [seen(400, look=RED)] * (t != 10)

    assert ids(follow(scene, 25)) == [1]


def test_doubtful_box_becomes_a_person_only_when_it_moves():
    steps = play(create_tracker(), lambda t: [seen(400 + 80 * max(t - 60, 0), score=0.55)], clock(63))
    assert ids(points_of(steps[:300])) == []
    assert ids(points_of(steps)) == [1]


def test_a_one_frame_false_box_in_every_frame_makes_no_track():
    random = np.random.default_rng(0)

    def scene(t):
        false = seen(*random.uniform(0, SIZE), height=random.uniform(100, 220))
        return [seen(640 + 500 * np.sin(t / 5)), false]

    assert ids(follow(scene, 60)) == [1]


@pytest.mark.parametrize("rate_hz", [5, 30])
def test_a_box_seen_only_every_third_frame_is_one_track(rate_hz):
    points = follow(lambda t: [walker(t)] * (round(t * rate_hz) % 3 == 0), 9, rate_hz=rate_hz)
    assert ids(points) == [1]
    assert len(points.tracks) == 3 * rate_hz


def crossing(t):
    return [seen(50 + 110 * t, 300), seen(1150 - 110 * t, 310)]


def assert_both_walked_on(points):
    assert ids(points) == [1, 2]
    for track in (1, 2):
        assert np.ptp(points.boxes_xyxy[points.tracks == track, 0]) > 900


@pytest.mark.parametrize("seed", range(5))
def test_half_the_frames_dropped_at_random(seed):
    random = np.random.default_rng(seed)
    assert_both_walked_on(
        points_of(play(create_tracker(), crossing, [t for t in clock(10) if random.random() < 0.5]))
    )


def test_two_frames_a_second():
    assert_both_walked_on(follow(crossing, 10, rate_hz=2))


def test_empty_frames_first_and_in_mid_track():
    assert_both_walked_on(follow(lambda t: [] if t < 0.5 or 2 < t < 3 else crossing(t), 10))


def test_a_camera_that_turns_grey_in_mid_track_changes_no_id():
    def scene(t):
        red, blue = (RED, BLUE) if t < 4 else (GREY, GREY)
        return [seen(50 + 110 * t, 200, look=red), seen(1150 - 110 * t, 500, look=blue)]

    assert ids(follow(scene, 10)) == [1, 2]


@pytest.mark.parametrize("sameness", [0, 3])
def test_two_who_meet_and_turn_back_never_share_a_track_whatever_the_embedder(sameness):
    red, blue = (unit_length(look + sameness * GREY) * (1 + sameness) for look in (RED, BLUE))

    def scene(t):
        return [seen(600 - 80 * abs(t - 4), look=red), seen(600 + 80 * abs(t - 4), look=blue)]

    points = follow(scene, 8)
    lefts = points.boxes_xyxy[:, 0]
    assert not set(ids(points, lefts < 500)) & set(ids(points, lefts > 640))


def test_a_track_that_was_parted_is_not_stitched_straight_back():
    def scene(t):
        lookalike = unit_length(0.7 * RED + BLUE)
        look = RED if t < 4 else None if t < 4.4 else lookalike
        return [seen(50 + 110 * t, look=look), seen(1150 - 110 * t, 600, look=GREY)]

    points = follow(scene, 8)
    upper = points.boxes_xyxy[:, 1] < 400
    assert not set(ids(points, upper & (points.times_s < 4))) & set(ids(points, upper & (points.times_s > 6)))


def test_a_walker_whose_box_swings_with_their_stride_never_has_two_tracks_at_once():
    def scene(t):
        half = 45 if t > 3 and round(5 * t) % 3 else 14
        x = 100 + 70 * max(t - 3, 0)
        return [((x - half, 220, x + half, 380), 0.9, None)]

    points = follow(scene, 10)
    assert (np.diff(points.tracks[np.argsort(points.times_s)]) >= 0).all()


def test_a_double_box_on_one_person_is_not_a_second_person():
    assert ids(follow(lambda t: [walker(t), seen(54 + 110 * t, 290, 140, score=0.7)], 6)) == [1]


def test_a_hundred_thousand_short_tracks_leave_the_state_no_larger():
    tracker, sizes, ended = create_tracker(), [], 0
    crowd = detections_of([seen(40 + 50 * x, 50 + 85 * y, 60) for x in range(25) for y in range(8)])
    for frame in range(500 * 3):
        ended += len(tracker.update(crowd, frame // 3 * 60 + frame % 3 / 5, frame, SIZE).ended)
        sizes.append(len(tracker.save()))
    assert ended + len(tracker.finish().ended) == 100_000
    assert max(sizes) < 1.01 * max(sizes[:6])


def test_shifting_the_clock_by_whole_seconds_changes_no_track():
    def scene(t):
        return [] if 3 < t % 1000 < 3.9 else crossing(t % 1000)

    early, late = (
        points_of(play(create_tracker(), scene, [t + start for t in clock(10)])) for start in (0, 1.8e9)
    )
    assert early.tracks.tolist() == late.tracks.tolist()
