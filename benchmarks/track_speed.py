"""CPU time for each frame of given boxes, beside Roboflow's BoT-SORT.

python -m benchmarks.track_speed SITE_DIR [--peer PYTHON]

PYTHON is that of a separate environment with the `trackers` package. It runs this same file.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

ROUNDS = 3
Calls = list[Callable[[], object]]


def our_calls(name: str, video: dict[str, Any], frames: list[Any]) -> Calls:
    from reidstream.observations import Detections
    from reidstream.tracking import create_tracker

    tracker, size = create_tracker(name), (video["width"], video["height"])
    found = [
        Detections(boxes, scores, np.zeros((len(scores), 0)), np.zeros(len(scores)))
        for boxes, scores in frames
    ]
    return [
        partial(tracker.update, one, frame / video["fps"], frame + 1, size) for frame, one in enumerate(found)
    ]


def peer_calls(video: dict[str, Any], frames: list[Any]) -> Calls:
    from supervision import Detections
    from trackers import BoTSORTTracker

    tracker = BoTSORTTracker(frame_rate=video["fps"], enable_cmc=False)
    return [partial(tracker.update, Detections(boxes, confidence=scores)) for boxes, scores in frames]


def time_per_frame_ms(site: Path, prepare: Callable[[dict[str, Any], list[Any]], Calls]) -> float:
    total_s, count = 0.0, 0
    for camera, video in json.loads((site / "site.json").read_text())["cameras"].items():
        rows = np.loadtxt(site / f"{camera}.det.txt", delimiter=",")
        rows[:, 4:6] += rows[:, 2:4]
        parts = [rows[rows[:, 0] == frame] for frame in range(1, video["frames"] + 1)]
        frames, rounds_s = [(part[:, 2:6].copy(), part[:, 6].copy()) for part in parts], []
        for _ in range(ROUNDS):
            calls = prepare(video, frames)
            start_s = time.process_time()
            for call in calls:
                call()
            rounds_s.append(time.process_time() - start_s)
        total_s, count = total_s + min(rounds_s), count + len(frames)
    return 1000 * total_s / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("--peer")
    parser.add_argument("--as-peer", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.as_peer:
        print(time_per_frame_ms(options.site, peer_calls))
        return
    names = "default", "botsort", "deepsort", "sort"
    jobs = {name: partial(time_per_frame_ms, options.site, partial(our_calls, name)) for name in names}
    if options.peer:
        command = [options.peer, "-P", __file__, options.site, "--as-peer"]
        jobs["Roboflow"] = lambda: float(subprocess.check_output(command))
    best_ms = np.min([[job() for job in jobs.values()] for _ in range(ROUNDS)], axis=0)  # in turns
    for name, spent_ms in zip(jobs, best_ms, strict=True):
        print(f"{name:10}{spent_ms:.3f} ms")


if __name__ == "__main__":
    main()
