"""Where in the picture people leave and enter. Distances are in body heights, so no calibration is needed.

The site keeps a few recent samples: of each camera's entries and exits, and for each ordered pair of cameras,
of where someone left the one and then entered the other.
"""

import math
from collections.abc import Mapping

import numpy as np

from reidstream.arrays import Floats
from reidstream.linking.learned import Learned
from reidstream.linking.records import Box, TrackKey, Visit

SAMPLES = 48
WIDTH = 0.45  # of the kernel
ANYWHERE = 0.08  # the share of one body-sized spot in a picture
UNIFORM_PRIOR = 6.0
PAIR_PRIOR = 3.0
DOUBT = 0.1  # the share of hand-overs whose places say nothing
_NO_SAMPLES = np.zeros((0, 8))  # track, weight, then x, y and height of an exit and of an entry
_EXIT, _ENTRY = slice(2, 5), slice(5, 8)


def spot(box: Box) -> tuple[float, float, float]:
    left, top, right, bottom = box
    return (left + right) / 2, (top + bottom) / 2, bottom - top


def closeness(box: Box, spots: Floats) -> Floats:
    x, y, height = spot(box)
    squares = (spots[:, 0] - x) ** 2 + (spots[:, 1] - y) ** 2
    found: Floats = np.exp(squares / (spots[:, 2] * (-2 * WIDTH**2 * height)))
    return found


class Places:
    def __init__(self, learned: Learned) -> None:
        self._learned = learned
        self._samples: dict[tuple[str, ...], Floats] = dict(learned.read("places", np.ndarray))

    def learn(self, visit: Visit, visits: Mapping[TrackKey, Visit]) -> None:
        """From an ended visit and its origins."""
        if not (visit.ended and visit.first_box and visit.last_box):
            return
        self._add((visit.camera,), visit.track, 1.0, visit.last_box, visit.first_box)
        for origin in visit.origins:
            source = visits.get((origin.camera, origin.track))
            if source and source.last_box and source.camera != visit.camera and origin.weight >= 0.5:
                self._add(
                    (source.camera, visit.camera),
                    visit.track,
                    origin.weight,
                    source.last_box,
                    visit.first_box,
                )

    def unlearn(self, visit: Visit) -> None:
        for name in {(visit.camera,), *((origin.camera, visit.camera) for origin in visit.origins)}:
            if (samples := self._samples.get(name)) is not None and visit.track in samples[:, 0]:
                self._store(name, samples[samples[:, 0] != visit.track])

    def log_odds(self, source: Visit, target: Visit) -> float:
        """How much likelier that exit and that entry are for one person than for two."""
        if not (source.last_box and target.first_box):
            return 0.0
        if source.camera == target.camera:
            ratio = _resumes(source.last_box, target.first_box, target.start_s - source.end_s)
            ratio /= self._usual(target, target.first_box, _ENTRY)
        elif (samples := self._samples.get((source.camera, target.camera))) is not None:
            weights = samples[:, 1] * (samples[:, 0] != target.track)
            both = closeness(source.last_box, samples[:, _EXIT]) * closeness(
                target.first_box, samples[:, _ENTRY]
            )
            apart = self._usual(source, source.last_box, _EXIT) * self._usual(
                target, target.first_box, _ENTRY
            )
            ratio = (float(both @ weights) / apart + PAIR_PRIOR) / (float(weights.sum()) + PAIR_PRIOR)
        else:
            return 0.0
        return math.log(DOUBT + (1 - DOUBT) * ratio)

    def _usual(self, visit: Visit, box: Box, end: slice) -> float:
        """The share of the camera's other visits that have this end near the box."""
        samples = self._samples.get((visit.camera,), _NO_SAMPLES)
        near = closeness(box, samples[:, end]) @ (samples[:, 0] != visit.track)
        return (float(near) + UNIFORM_PRIOR * ANYWHERE) / (len(samples) + UNIFORM_PRIOR)

    def _add(self, name: tuple[str, ...], track: int, weight: float, left: Box, entered: Box) -> None:
        samples = np.vstack(
            [self._samples.get(name, _NO_SAMPLES), (track, weight, *spot(left), *spot(entered))]
        )
        self._store(name, samples[np.argsort(samples[:, 0], kind="stable")][-SAMPLES:])

    def _store(self, name: tuple[str, ...], samples: Floats) -> None:
        self._samples[name] = samples
        if not len(samples):
            del self._samples[name]
        self._learned.write(self._samples.get(name), "places", *name)


def _resumes(left: Box, entered: Box, gap_s: float) -> float:
    """As `_usual`, for someone whom the same camera lost `gap_s` ago: they waited there, or walked on."""
    (x, y, height), (new_x, new_y, new_height) = spot(left), spot(entered)
    square = ((x - new_x) ** 2 + (y - new_y) ** 2) / (height * new_height) + math.log(
        height / new_height
    ) ** 2
    waited, walked = (
        math.exp(-square / (2 * reach**2)) * (WIDTH / reach) ** 2
        for reach in (min(0.3 + 0.03 * max(gap_s, 0), 0.6), min(0.3 + 0.4 * max(gap_s, 0), 2.0))
    )
    return (waited + walked) / 2
