"""The linker alone: a decision in growing galleries, the load of many cameras, and memory under expiry.

python -m benchmarks.link_speed [gallery] [cameras] [memory]
"""

import sys
import time
from collections import deque

import numpy as np
import psutil

from benchmarks.replay import Footage, Frame, track_site
from reidstream import codec
from reidstream.arrays import unit_length
from reidstream.linking.calibration import Calibration
from reidstream.linking.index import sign_code
from reidstream.linking.linker import TICK_S, Linker
from reidstream.linking.records import Visit
from reidstream.observations import TrackPoints
from reidstream.simulation import simulate_detections

DIMENSION, CAMERAS = 256, 50
CALIBRATION = Calibration([0.0] * DIMENSION, 0.6, 0.1, 0.07)
RANDOM = np.random.default_rng(0)


def people(count: int) -> np.ndarray:
    return unit_length(RANDOM.standard_normal((count, DIMENSION), np.float32))


def short_track(linker: Linker, track: int, time_s: float, person: np.ndarray) -> tuple[str, int]:
    camera, one = f"c{RANDOM.integers(CAMERAS)}", np.ones(1)
    vectors, boxes = (
        unit_length(person + 0.5 * people(1)),
        np.array([[0.0, 0, 40, 100]]) + RANDOM.integers(500),
    )
    linker.observe(
        camera, TrackPoints(np.array([track]), time_s * one, one, boxes, one, vectors, one, one, one)
    )
    linker.end(camera, track)
    return camera, track


def gallery() -> None:
    for size in (1_000, 10_000, 100_000):
        known = people(size)
        visits = [
            Visit(
                f"c{n % CAMERAS}",
                n,
                n * 0.8,
                n * 0.8 + 5,
                row[None].astype(np.float16),
                [3.0],
                [0.0],
                identity=n,
                ended=True,
                code=sign_code(row),
            )
            for n, row in enumerate(known, 1)
        ]
        began = time.process_time()
        linker = Linker(CALIBRATION, visits=visits)
        loading_s, costs_ms, right = time.process_time() - began, [], 0
        for track, person in enumerate(RANDOM.choice(size, 300, replace=False).tolist(), size + 1):
            key = short_track(linker, track, size * 0.8 + 10 + track / 1e6, known[person])
            began = time.process_time()
            linker.decide(size * 0.8 + 11)
            costs_ms.append(1000 * (time.process_time() - began))
            right += linker.identity_of(*key) == person + 1
        median, slow = np.percentile(costs_ms, [50, 95])
        print(
            f"{size:7} identities: a decision {median:.1f} ms (95%: {slow:.1f}),",
            f"{right} of 300 right; loading {loading_s:.1f} s",
        )


def cameras(count: int = 200, duration_s: float = 40) -> None:
    site: dict[str, Footage] = {}
    for frame in simulate_detections(count, 2 * count, duration_s, dimension=DIMENSION):
        site.setdefault(frame.camera, Footage(frame.size, [])).frames.append(
            Frame(frame.frame, frame.time_s, frame.detections)
        )
    steps, linker = track_site(site), Linker(None)
    spent_s, tick_s, tracks = np.zeros(3), 0.0, 0
    for time_s, camera, step in steps:
        marks = [time.process_time()]
        linker.observe(camera, step.points)
        for track in step.ended:
            linker.end(camera, track)
        marks.append(time.process_time())
        if time_s >= tick_s + TICK_S:
            linker.decide(tick_s := tick_s + TICK_S)
        marks.append(time.process_time())
        for visit in linker.take_changes().visits.values():
            codec.encode(visit)
        spent_s += np.diff([*marks, time.process_time()])
        tracks += len(step.ended)
    print(
        f"{count} cameras, {len(steps) / duration_s:.0f} frames and",
        f"{tracks / duration_s:.0f} new tracks a second:",
        "cores to observe {:.2f}, to decide {:.2f}, to encode the changes {:.2f}".format(
            *spent_s / duration_s
        ),
    )


def memory(total: int = 100_000, kept: int = 2_000) -> None:
    linker, stored = Linker(CALIBRATION), deque[tuple[str, int]]()
    for track in range(1, total + 1):
        stored.append(short_track(linker, track, track * TICK_S, people(1)[0]))
        linker.decide(track * TICK_S)
        if len(stored) > kept:
            linker.expire([stored.popleft()])
        linker.take_changes()
        if track % (total // 5) == 0:
            print(f"after {track} tracks: {psutil.Process().memory_info().rss / 1e6:.0f} MB", flush=True)


if __name__ == "__main__":
    for part in (gallery, cameras, memory):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
