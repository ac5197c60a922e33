import numpy as np
import pytest

from reidstream import codec
from reidstream.errors import ReidstreamError
from reidstream.observations import Detections
from reidstream.tracking import METHODS, create_tracker
from tests.tracking.scenes import BLUE, RED, SIZE, clock, detections_of, follow, ids, play, points_of, seen

each_tracker = pytest.mark.parametrize("name", METHODS)


def two_walkers(t):
    return [seen(100 + 70 * t, 200, look=RED), seen(1100 - 70 * t, 500, look=BLUE)]


@each_tracker
def test_two_walkers_get_two_tracks_with_every_sighting(name):
    points = follow(two_walkers, 10, name)
    assert ids(points) == [1, 2]
    for track in (1, 2):
        assert points.times_s[points.tracks == track].tolist() == clock(10)
        assert np.ptp(points.boxes_xyxy[points.tracks == track, 1]) < 20


@each_tracker
@pytest.mark.parametrize("rate_hz", [5, 30])
def test_a_track_is_confirmed_within_a_second(name, rate_hz):
    assert ids(follow(two_walkers, 1, name, rate_hz)) == [1, 2]


@each_tracker
def test_ids_are_spent_only_on_confirmed_tracks(name):
    def scene(t):
        return [seen(100 + 700 * t, 600)] * (t in (0, 0.8, 1.6)) + [seen(70 * t)] * (t > 3)

    assert ids(follow(scene, 6, name)) == [1]


@each_tracker
def test_boxes_of_zero_area_off_the_frame_or_not_numbers_are_passed_over(name):
    bad = [
        (5, 5, 5, 90),
        (90, 90, 20, 20),
        (1300, 0, 1400, 200),
        (-90, 0, -9, 200),
        (np.nan, 0, 9, 9),
        (0, 0, np.inf, 9),
    ]

    def scene(t):
        return [*[(box, 0.9, None) for box in bad], seen(900, score=np.nan), seen(100 + 70 * t)]

    tracker = create_tracker(name)
    steps = [tracker.update(detections_of(scene(t)), t, frame, SIZE) for frame, t in enumerate(clock(3))]
    assert ids(points_of(steps)) == [1]
    assert steps[-1].points.detections.tolist() == [7]


@each_tracker
def test_a_restored_tracker_goes_on_bit_for_bit(name):
    random, steady, saved = np.random.default_rng(1), create_tracker(name), None
    for frame, t in enumerate(clock(12)):
        people = [] if 4 < t < 5.5 else [*two_walkers(t), seen(*random.uniform(0, 700, 2), look=RED)]
        detections, restored = detections_of(people, random), create_tracker(name, saved)
        expected, found = (
            tracker.hold(t, frame) if frame % 17 == 9 else tracker.update(detections, t, frame, SIZE)
            for tracker in (steady, restored)
        )
        assert codec.encode(found) == codec.encode(expected)
        saved = restored.save()


@each_tracker
def test_finishing_ends_every_track_and_ids_go_on(name):
    tracker = create_tracker(name)
    play(tracker, two_walkers, clock(2))
    assert tracker.finish().ended == [1, 2]
    assert ids(points_of(play(tracker, two_walkers, clock(2)))) == [3, 4]


@each_tracker
def test_a_track_ends_once_and_never_returns(name):
    steps = play(create_tracker(name), lambda t: [seen(300)] * (t < 2 or t > 20), clock(24))
    assert [track for step in steps for track in step.ended] == [1]
    assert steps[-1].points.tracks.tolist() == [2]


@each_tracker
def test_a_long_break_in_the_frames_ends_the_tracks(name):
    steps = play(create_tracker(name), lambda t: [seen(300)], clock(2) + [600 + t for t in clock(2)])
    assert steps[10].ended == [1]
    assert steps[-1].points.tracks.tolist() == [2]


@each_tracker
def test_appearance_is_learned_only_from_isolated_boxes(name):
    points = follow(lambda t: [seen(300, look=RED), seen(330, look=BLUE), seen(800, look=RED)], 2, name)
    alone = points.boxes_xyxy[:, 0] > 600
    assert points.qualities[alone].all()
    assert not points.qualities[~alone].any()
    assert not points.vectors[~alone].any()


@each_tracker
def test_an_embedder_swapped_in_mid_track_changes_no_id(name):
    tracker, tracks = create_tracker(name), set()
    for frame, t in enumerate(clock(6)):
        found, size = detections_of(two_walkers(t)), (32, 0, 8)[int(t / 2)]
        swapped = Detections(
            found.boxes_xyxy, found.scores, found.vectors[:, :size], found.qualities * (size > 0)
        )
        tracks |= set(tracker.update(swapped, t, frame, SIZE).points.tracks.tolist())
    assert tracks == {1, 2}


@pytest.mark.parametrize("name", ["default", "botsort"])
def test_weak_boxes_continue_a_track_but_start_none(name):
    points = follow(
        lambda t: [seen(100 + 70 * t, score=0.9 if t < 2 else 0.3), seen(70 * t, 600, score=0.3)], 4, name
    )
    assert ids(points) == [1]
    assert len(points.tracks) == 20


def test_deepsort_tells_by_their_looks_two_who_turned_back_while_hidden():
    def scene(t):
        apart = 30 + 25 * abs(t - 4)
        return [] if 3.6 < t < 4.4 else [seen(600 - apart, look=RED), seen(600 + apart, look=BLUE)]

    points = follow(scene, 8, "deepsort")
    assert ids(points, points.boxes_xyxy[:, 0] < 568) == [1]
    assert len(ids(follow(scene, 8, "sort"))) == 4


def test_an_unknown_tracker_is_refused_with_the_choices():
    with pytest.raises(ReidstreamError, match=r"'bytetrack'.*default, sort, deepsort, botsort"):
        create_tracker("bytetrack")
