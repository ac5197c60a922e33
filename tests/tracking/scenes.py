"""Small made-up scenes for the trackers. A scene maps a time to a list of `seen(...)`."""

from functools import reduce

import numpy as np

from reidstream.arrays import unit_length
from reidstream.observations import Detections
from reidstream.tracking import create_tracker
from reidstream.tracking.table import join

SIZE = (1280, 720)
RED, BLUE, GREY = np.eye(32)[:3]


def seen(x, y=300, height=160, score=0.9, look=None):
    """A person whose box is centred on (x, y)."""
    return (x - height / 5, y - height / 2, x + height / 5, y + height / 2), score, look


def detections_of(people, random=None):
    boxes = np.array([box for box, _, _ in people], float).reshape(-1, 4)
    vectors = np.array([np.zeros(32) if look is None else look for _, _, look in people]).reshape(-1, 32)
    described = vectors.any(axis=1)
    if random:
        boxes += random.normal(0, 2, boxes.shape)
        vectors[described] += random.normal(0, 0.06, vectors[described].shape)
    scores = np.array([score for _, score, _ in people], float)
    return Detections(boxes, scores, unit_length(vectors).astype(np.float32), described.astype(np.float32))


def play(tracker, scene, times_s, seed=0):
    """The tracker's steps over noisy detections. A scene that gives None is a still frame."""
    random, steps = np.random.default_rng(seed), []
    for frame, time_s in enumerate(times_s, 1):
        people = scene(time_s)
        if people is None:
            steps.append(tracker.hold(time_s, frame))
        else:
            steps.append(tracker.update(detections_of(people, random), time_s, frame, SIZE))
    return steps


def clock(duration_s, rate_hz=5):
    return (np.arange(round(duration_s * rate_hz)) / rate_hz).tolist()


def points_of(steps):
    return reduce(join, [step.points for step in steps if len(step.points.tracks)] or [steps[0].points])


def follow(scene, duration_s, name="default", rate_hz=5):
    return points_of(play(create_tracker(name), scene, clock(duration_s, rate_hz)))


def ids(points, rows=slice(None)):
    return sorted(set(points.tracks[rows].tolist()))
