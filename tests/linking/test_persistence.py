import pickle
import random
from collections import deque

import pytest

from reidstream.linking.linker import Linker
from tests.linking.scenes import Looks, Scene, point


def confusing_site(seed, calibrated=True, start_s=0):
    """Hard enough for wrong answers, and so for revisions and merges."""
    scene, dice = Scene(Looks(24, noise=0.8, seed=seed), calibrated), random.Random(seed)
    scene.time_s = start_s
    for person in range(9):
        time_s, camera = dice.randrange(160) / 8, dice.randrange(3)
        for _ in range(4):
            stay_s, blind_s = dice.choice([0, 2, 5]), start_s + time_s + dice.choice([0, 0, 3])
            scene.walk(
                person,
                "abc"[camera],
                start_s + time_s,
                stay_s,
                y=dice.randrange(300),
                vector_at=lambda t, usual, blind_s=blind_s: usual if t >= blind_s else None,
            )
            time_s, camera = (
                time_s + stay_s + dice.randrange(24, 64) / 8,
                (camera + dice.choice([0, 1, 1])) % 3,
            )
    return scene


@pytest.mark.parametrize(("seed", "calibrated"), [(0, True), (1, True), (2, False)])
def test_a_linker_rebuilt_at_random_moments_decides_as_an_uninterrupted_one(seed, calibrated):
    steady, crashing, dice = (
        confusing_site(seed, calibrated),
        confusing_site(seed, calibrated),
        random.Random(seed),
    )
    for scene, crashes in ((steady, 0), (crashing, 0.15)):

        def step(scene=scene, crashes=crashes):
            scene.restart() if dice.random() < crashes else scene.save()

        scene.play(until_s=25, after_step=step)
        scene.note(scene.linker.forget(scene.identity(min(scene.saved_visits))))
        scene.linker.expire(sorted(scene.saved_visits)[-2:])
        scene.play(after_step=step).save()
    assert {"identity.matched", "identity.revised"} <= {decision.type for _, decision in steady.decisions}
    assert crashing.decisions == steady.decisions
    assert crashing.saved_visits == steady.saved_visits
    assert crashing.saved_learned == steady.saved_learned


def test_shifting_the_clock_changes_no_decision():
    early, late = confusing_site(3).play(), confusing_site(3, start_s=1_800_000_000).play()
    assert [decision for _, decision in early.decisions] == [decision for _, decision in late.decisions]


@pytest.mark.parametrize("seed", range(4))
def test_the_events_alone_give_every_final_identity(seed):
    scene, known, retired, created = confusing_site(seed).play(), {}, set(), set()
    for _, decision in scene.decisions:
        assert decision.identity not in retired
        if decision.type == "identity.created":
            created.add(decision.identity)
        assert decision.identity in created
        if decision.type == "identity.merged":
            known = {key: decision.identity if was in decision.retired else was for key, was in known.items()}
        else:
            known[decision.camera, decision.track] = decision.identity
        retired.update(decision.retired)
    assert known == {key: scene.identity(key) for key in scene.persons}
    assert created - retired == set(known.values())
    for identity in set(known.values()):
        visits = scene.linker.visits_of(identity)
        for place, first in enumerate(visits):
            assert not any(v.camera == first.camera and v.start_s <= first.end_s for v in visits[place + 1 :])


def test_memory_stays_flat_when_old_visits_expire():
    """`benchmarks.link_speed memory` does the same with 100,000 tracks."""
    looks, stored, sizes = Looks(16), deque(), []
    linker = Linker(looks.calibration())
    for track in range(1, 361):
        camera = "abc"[track % 3]
        linker.observe(camera, point(track, 20.0 * track, looks.vector(track // 2, camera, track, 0)))
        linker.end(camera, track)
        linker.decide(20.0 * track)
        stored.append((camera, track))
        if len(stored) > 20:
            linker.expire([stored.popleft()])
        linker.take_changes()
        if track in (180, 360):
            sizes.append(len(pickle.dumps(linker)))
    assert sizes[1] < 1.1 * sizes[0]
