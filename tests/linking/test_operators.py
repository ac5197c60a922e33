import numpy as np
import pytest

from reidstream.errors import ReidstreamError
from reidstream.linking.comparison import Comparison
from reidstream.linking.routes import hand_overs
from tests.linking.scenes import Scene, corridor


def test_a_merge_of_two_who_look_nothing_alike_is_never_undone():
    scene = Scene()
    first, second = scene.walk(1, "a", 0), scene.walk(2, "b", 6, stay_s=20)
    (merged,) = scene.play(until_s=9).linker.merge([2, 1])
    assert (merged.type, merged.retired, merged.remaining) == ("identity.merged", (2,), (1,))
    scene.restart()
    scene.walk(2, "a", 40)
    assert scene.play().identity(first) == scene.identity(second) == 1


def test_a_split_of_two_who_look_the_same_is_never_undone():
    scene = Scene()
    first, second = scene.walk(1, "a", 0), scene.walk(1, "b", 6, stay_s=20)
    split, revised = scene.play(until_s=9).linker.split(1, [second])
    assert (split.remaining, revised.track, revised.identity) == ((1, 2), second[1], 2)
    scene.restart()
    later = scene.walk(1, "a", 40)
    assert (scene.play().identity(first), scene.identity(second)) == (1, 2)
    assert scene.identity(later) in (1, 2)


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        (lambda linker: linker.merge([1, 1]), "two different"),
        (lambda linker: linker.merge([1, 9]), "no identity 9"),
        (lambda linker: linker.merge([1, 2]), "at once"),
        (lambda linker: linker.split(1, [("a", 2)]), "no track a:2"),
        (lambda linker: linker.split(1, [("a", 1)]), "not all"),
        (lambda linker: linker.split(1, []), "name some"),
        (lambda linker: linker.forget(9), "no identity 9"),
    ],
)
def test_a_bad_order_is_refused_and_changes_nothing(order, cause):
    scene = Scene()
    scene.walk(1, "a", 0)
    scene.walk(2, "a", 1, y=300)
    scene.play().save()
    with pytest.raises(ReidstreamError, match=cause):
        order(scene.linker)
    changes = scene.linker.take_changes()
    assert not changes.visits and not changes.learned


def test_a_forgotten_person_leaves_nothing_not_even_their_open_track():
    scene = Scene()
    scene.walk(1, "a", 0)
    still_there = scene.walk(1, "b", 8, stay_s=20)
    scene.play(until_s=12).linker.forget(1)
    scene.restart()
    scene.play().save()
    assert scene.identity(still_there) is None
    assert not scene.saved_visits and not hand_overs(scene.saved_learned)
    assert not Comparison(scene.calibration, scene.saved_learned).means
    assert scene.identity(scene.walk(1, "a", 60)) is None and scene.play().groups() == [[1]]
    assert scene.linker.visits_of(2), "an identity is never used again"


def test_forgetting_takes_the_person_out_of_the_cameras_means():
    scene = corridor(Scene(), 3).play()
    person = scene.looks.direction("person", 0)
    means = []
    for _ in range(2):
        scene.save()
        means.append(Comparison(scene.calibration, scene.saved_learned).means["a",])
        scene.linker.visits_of(1) and scene.linker.forget(1)
    assert (means[0] - means[1]) @ person > 0.05


def test_expiry_erases_appearance_and_keeps_the_routes():
    scene = corridor(Scene(), 5).play()
    for key in scene.persons:
        scene.linker.expire([key, ("unknown", 1)])
    scene.save()
    assert not scene.saved_visits and not Comparison(scene.calibration, scene.saved_learned).means
    assert np.isclose(hand_overs(scene.saved_learned)[0].typical_s, 20, rtol=0.1)
