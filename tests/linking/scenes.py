"""Made-up people who walk past made-up cameras, as the tracker would report them."""

import itertools

import numpy as np

from reidstream import codec
from reidstream.arrays import unit_length
from reidstream.linking.calibration import fit_calibration
from reidstream.linking.linker import TICK_S, Linker
from reidstream.linking.records import Visit
from reidstream.observations import TrackPoints


class Looks:
    """A stand-in for an embedder: what all share, the person, the camera's light, the visit and the crop."""

    def __init__(self, dimension=64, common=0.5, light=0.4, noise=0.45, seed=0):
        self.dimension, self.seed = dimension, seed
        self._common, self._light, self._noise = common, light, noise

    def direction(self, *name):
        random = np.random.default_rng([self.seed, *repr(name).encode()])
        return unit_length(random.standard_normal(self.dimension).astype(np.float32))

    def vector(self, person, camera, visit, crop):
        shared = self._common * self.direction("common") + self._light * self.direction("light", camera)
        noise = self.direction("visit", visit) + self.direction("crop", visit, crop)
        return unit_length(self.direction("person", person) + shared + self._noise * noise)

    def calibration(self):
        shots = list(itertools.product(range(1000, 1030), range(2), range(2)))
        vectors = np.array([self.vector(shot[0], shot[1], shot, 0) for shot in shots])
        return fit_calibration(vectors, [shot[0] for shot in shots], [shot[1] for shot in shots])


def point(track, time_s, vector, box=(0, 0, 40, 100), quality=1.0, pose_deg=np.nan):
    return TrackPoints(
        tracks=np.array([track]),
        times_s=np.array([time_s], float),
        frames=np.zeros(1, int),
        boxes_xyxy=np.array([box], float),
        scores=np.ones(1),
        vectors=np.array([vector], np.float32),
        qualities=np.array([quality]),
        poses_deg=np.array([pose_deg]),
        detections=np.zeros(1, int),
    )


class Scene:
    """Plan visits with `walk`, then `play` them. Like a service, it keeps the events and the saved state."""

    def __init__(self, looks=None, calibrated=True, links=()):
        self.looks = looks or Looks()
        self.calibration, self.links = self.looks.calibration() if calibrated else None, links
        self.linker = Linker(self.calibration, links)
        self.persons, self.decisions, self.saved_visits, self.saved_learned = {}, [], {}, {}
        self.time_s, self._planned = 0.0, []

    def walk(self, person, camera, start_s, stay_s=3.0, rate_hz=2, xs=(0, 600), y=100, vector_at=None):
        times_s = start_s + np.arange(int(stay_s * rate_hz) + 1) / rate_hz
        boxes = [(x, y, x + 40, y + 100) for x in np.linspace(*xs, len(times_s))]
        return self.follow(person, camera, times_s, boxes, vector_at)

    def follow(self, person, camera, times_s, boxes, vector_at=None):
        """`vector_at(time_s, usual_vector)` may give another vector, or None for an unusable crop."""
        key = camera, len(self.persons) + 1
        self.persons[key] = person
        for crop, (time_s, box) in enumerate(zip(times_s, boxes, strict=True)):
            usual = self.looks.vector(person, camera, key, crop)
            vector = vector_at(time_s, usual) if vector_at else usual
            vector, quality = (0 * usual, 0.0) if vector is None else (vector, 1.0)
            self._planned.append((time_s, key, point(key[1], time_s, vector, box, quality)))
        self._planned.append((times_s[-1] + 1.2, key, None))
        return key

    def play(self, until_s=None, after_step=lambda: None):
        """Without `until_s`, to the end."""
        self._planned.sort(key=lambda step: step[:2], reverse=True)
        while self._planned and (until_s is None or self._planned[-1][0] <= until_s):
            time_s, (camera, track), points = self._planned.pop()
            self._tick_until(time_s, after_step)
            self.linker.end(camera, track) if points is None else self.linker.observe(camera, points)
            after_step()
        if until_s is None:
            self.note(self.linker.finish(self.time_s))
        else:
            self._tick_until(until_s, after_step)
        return self

    def _tick_until(self, time_s, after_step):
        while self.time_s + TICK_S <= time_s:
            self.time_s += TICK_S
            self.note(self.linker.decide(self.time_s))
            after_step()

    def note(self, decisions):
        self.decisions += [(self.time_s, decision) for decision in decisions]
        return decisions

    def save(self):
        changes = self.linker.take_changes()
        visits = {key: visit and codec.encode(visit) for key, visit in changes.visits.items()}
        for store, changed in ((self.saved_visits, visits), (self.saved_learned, changes.learned)):
            for name, record in changed.items():
                store.pop(name, None) if record is None else store.update({name: record})

    def restart(self):
        self.save()
        visits = [codec.decode(record, Visit) for record in reversed(self.saved_visits.values())]
        self.linker = Linker(self.calibration, self.links, visits, dict(reversed(self.saved_learned.items())))

    def identity(self, key):
        return self.linker.identity_of(*key)

    def groups(self):
        """The people behind each identity's visits."""
        identities = sorted({self.identity(key) for key in self.persons} - {None})
        return [
            [self.persons[visit.key] for visit in self.linker.visits_of(identity)] for identity in identities
        ]

    def is_perfect(self):
        groups = self.groups()
        return all(len(set(group)) == 1 for group in groups) and len(groups) == len(
            set(self.persons.values())
        )


def corridor(scene, people, transit_s=20.0, every_s=7.0, first=0, start_s=0.0):
    """People pass `a`, then `b`."""
    random = np.random.default_rng(first)
    for person in range(first, first + people):
        at_s = start_s + (person - first + random.uniform(0, 0.5)) * every_s
        scene.walk(person, "a", at_s, stay_s=2)
        scene.walk(person, "b", at_s + 2 + transit_s * random.uniform(0.93, 1.07), stay_s=2)
    return scene
