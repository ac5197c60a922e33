import numpy as np
import pytest

from reidstream.arrays import unit_length
from reidstream.linking.linker import Linker
from reidstream.linking.records import DeclaredLink
from reidstream.linking.routes import hand_overs
from tests.linking.scenes import Looks, Scene, corridor, point


def unusable(time_s, usual):
    return None


def dressed_as(scene, person, camera):
    return lambda time_s, usual: scene.looks.vector(person, camera, "lookalike", time_s)


def test_a_person_keeps_their_identity_in_the_next_camera_and_the_event_says_why():
    scene = Scene()
    first, stranger, second = scene.walk(1, "a", 0), scene.walk(2, "b", 5), scene.walk(1, "b", 13)
    scene.play()
    assert scene.identity(first) == scene.identity(second) != scene.identity(stranger)
    assert [decision.type for _, decision in scene.decisions] == ["identity.created"] * 2 + [
        "identity.matched"
    ]
    matched = scene.decisions[-1][1]
    assert (matched.previous_camera, matched.transit_s) == ("a", 10)
    assert matched.probability > 0.9 and matched.appearance > 2


def test_every_track_is_answered_within_two_seconds_even_without_a_vector():
    scene = Scene()
    starts_s = {
        scene.walk(n, "a", 1.3 * n, stay_s=9, vector_at=unusable if n % 2 else None): 1.3 * n
        for n in range(6)
    }
    scene.play()
    for key, start_s in starts_s.items():
        assert min(time_s for time_s, d in scene.decisions if (d.camera, d.track) == key) <= start_s + 2


def test_an_answer_given_before_a_clear_view_is_revised():
    scene = Scene()
    first = scene.walk(1, "a", 0)
    second = scene.walk(
        1, "b", 200, stay_s=8, vector_at=lambda time_s, usual: usual if time_s > 204 else None
    )
    scene.play(until_s=203)
    provisional = scene.identity(second)
    assert provisional not in (None, scene.identity(first))
    revised = scene.play().decisions[-1][1]
    assert (revised.type, revised.identity, revised.retired) == ("identity.revised", 1, (provisional,))


@pytest.mark.parametrize("away_s", [60, 8 * 3600])
def test_a_person_who_returns_is_recognised(away_s):
    scene = Scene()
    for person in range(3):
        scene.walk(person, "a", 5 * person)
    scene.walk(1, "a", away_s)
    assert scene.play().is_perfect()


def test_a_person_hidden_two_seconds_behind_a_pillar_is_known_by_place_alone():
    scene = Scene()
    scene.walk(1, "a", 0, xs=(0, 280), vector_at=unusable)
    scene.walk(2, "a", 0, xs=(600, 500), y=400, vector_at=unusable)
    scene.walk(1, "a", 5, xs=(305, 600), vector_at=unusable)
    assert scene.play().is_perfect()


def test_five_minutes_of_standing_still_do_not_drown_the_other_views():
    scene = Scene()
    back = scene.looks.direction("only their back")
    still = scene.walk(
        1, "a", 0, 304, vector_at=lambda t, usual: usual if t < 4 else unit_length(usual + 1.5 * back)
    )
    scene.walk(1, "b", 315)
    assert scene.play().is_perfect()
    assert len(scene.linker.visits_of(scene.identity(still))[0].vectors) <= 5


def test_a_camera_that_turns_grey_in_mid_track_changes_no_identity():
    scene = Scene()
    grey = scene.looks.direction("grey")
    scene.walk(1, "a", 0)
    scene.walk(2, "a", 1, y=300)
    scene.walk(
        1, "b", 10, 20, vector_at=lambda t, usual: usual if t < 14 else unit_length(0.4 * usual + grey)
    )
    assert scene.play().is_perfect()
    assert all(decision.type != "identity.revised" for _, decision in scene.decisions)


def test_twins_in_one_camera_at_once_are_two_people():
    scene = Scene()
    scene.walk(1, "a", 0)
    scene.walk(2, "a", 1, y=300, vector_at=dressed_as(scene, 1, "a"))
    assert scene.play().is_perfect()


def test_a_lost_track_that_resumes_takes_its_identity_back():
    scene = Scene()
    lost = scene.walk(1, "a", 0, stay_s=20, rate_hz=0.1)
    twin = scene.walk(2, "a", 2, stay_s=4, xs=(10, 60), vector_at=dressed_as(scene, 1, "a"))
    assert scene.play(until_s=9).identity(lost) == scene.identity(twin)
    assert scene.play(until_s=11).identity(lost) != scene.identity(twin)


def test_two_strangers_dressed_alike_on_two_cameras_at_once_stay_two():
    scene = corridor(Scene(), 12)
    first = scene.walk(100, "a", 200, stay_s=10)
    alike = 0.7 * scene.looks.direction("person", 100)

    def lookalike(time_s, usual):
        return unit_length(usual + alike)

    second = scene.walk(101, "b", 201, stay_s=10, vector_at=lookalike)
    assert scene.play().identity(first) != scene.identity(second)
    usual = corridor(Scene(), 12)
    first, second = usual.walk(100, "a", 200), usual.walk(101, "b", 223, vector_at=lookalike)
    assert usual.play().identity(first) == usual.identity(second), "they look alike enough to fool it"


def test_cameras_that_overlap_are_learned_to():
    scene = Scene()
    for person in range(6):
        scene.walk(person, "a", 12 * person, stay_s=8)
        scene.walk(person, "b", 12 * person + 3, stay_s=8)
    assert scene.play().is_perfect()
    scene.save()
    (learned,) = hand_overs(scene.saved_learned)
    assert (learned.source, learned.target, learned.count) == ("a", "b", 6)
    assert learned.typical_s == pytest.approx(-5, abs=0.5)


def test_a_learned_hand_over_time_links_people_of_whom_there_is_no_clear_view():
    scene = corridor(Scene(), 12, transit_s=30)
    for person, start_s in ((100, 300), (101, 315)):
        for camera, later_s in (("a", 0), ("b", 33)):
            scene.walk(person, camera, start_s + later_s, vector_at=unusable)
    assert scene.play().is_perfect()


def test_a_better_claim_displaces_an_earlier_one():
    scene = Scene()
    original = scene.walk(1, "a", 0)
    alike = 0.9 * scene.looks.direction("person", 1)
    pretender = scene.walk(2, "b", 10, stay_s=10, vector_at=lambda t, usual: unit_length(usual + alike))
    scene.walk(1, "b", 14, y=300)
    assert scene.play(until_s=13).identity(pretender) == scene.identity(original)
    assert scene.play().is_perfect()


@pytest.mark.parametrize(("start_s", "linked"), [(8, False), (40, True)])
def test_nobody_beats_a_declared_minimum_time(start_s, linked):
    scene = Scene(links=[DeclaredLink("a", "b", min_s=30)])
    first, second = scene.walk(1, "b", 0), scene.walk(1, "a", start_s)
    assert (scene.play().identity(first) == scene.identity(second)) == linked


EMBEDDERS = {
    "sharp": Looks(256, noise=0.3),
    "small": Looks(32),
    "all vectors alike": Looks(128, common=4),
    "tinted cameras": Looks(512, light=0.7),
}


@pytest.mark.parametrize("calibrated", [True, False], ids=["calibrated", "uncalibrated"])
@pytest.mark.parametrize("looks", EMBEDDERS.values(), ids=EMBEDDERS)
class TestAnyEmbedderWithNoSettingChanged:
    def test_a_site_with_only_two_people(self, looks, calibrated):
        scene = Scene(looks, calibrated)
        for lap in range(6):
            scene.walk(1, "abc"[lap % 3], 11 * lap)
            scene.walk(2, "cba"[lap % 3], 13 * lap + 4, y=300)
        assert scene.play().is_perfect()

    def test_a_corridor_of_people_seen_twice(self, looks, calibrated):
        groups = corridor(Scene(looks, calibrated), 16).play().groups()
        assert sum(group == [group[0]] * 2 for group in groups) >= 15

    def test_strangers_seen_once_stay_strangers(self, looks, calibrated):
        scene = Scene(looks, calibrated)
        for person in range(24):
            scene.walk(person, "ab"[person % 2], 4.3 * person + person % 3, stay_s=2)
        assert len(scene.play().groups()) >= 23


@pytest.mark.parametrize("box", [(5, 5, 5, 5), (-90, -90, -50, -10), (np.nan,) * 4, (0, 0, np.inf, 9)])
@pytest.mark.parametrize("vector", [[np.nan] * 8, [0] * 8, []])
def test_useless_boxes_and_vectors_still_get_identities(box, vector):
    linker = Linker(None)
    for track in (1, 2, 3):
        linker.observe("a", point(track, 2.0 * track, vector, box))
        linker.decide(2.0 * track)
    linker.finish(6.0)
    assert all(linker.identity_of("a", track) for track in (1, 2, 3))
