"""How the stages scale: the tracker and the linker on replayed detections, and the pool on queued frames.

python -m benchmarks.scale VIDEO [--cameras 20 200]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.report import print_table
from reidstream.bus.cameras import FileOffer, read_linked, register_files, register_live
from reidstream.bus.frames import publish_frame
from reidstream.bus.streams import append
from reidstream.messages import Frame, Result, Stamp
from reidstream.observations import NO_BOXES
from reidstream.simulation import simulate_detections
from reidstream.video.motion import MotionTest
from reidstream.video.reader import read_frames
from reidstream.video.source import parse_source
from tests.sites import Deployment, wait_for

RATE_HZ, DURATION_S, WALKERS_PER_CAMERA = 5, 40, 2


def cpu_s(process) -> float:
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def replay(cameras: int, folder: Path) -> list[object]:
    """As live cameras, at their own pace. Every frame counts as moving."""
    frames = list(simulate_detections(cameras, WALKERS_PER_CAMERA * cameras, DURATION_S, dimension=256))
    with Deployment(folder) as deployment:
        site, workers = deployment.site, [deployment.start("tracker"), deployment.start("linker")]
        for frame in frames[:cameras]:
            register_live(site, frame.camera)
        wait_for(lambda: sum(worker.leader for worker in deployment.client.status().workers) == 2)
        processes, delays_s = [*workers, deployment.redis.process], []
        before, started_s, batch = (
            [cpu_s(process) for process in processes],
            time.time(),
            max(1, cameras // 10),
        )
        for first in range(0, len(frames), batch):
            time.sleep(max(0.0, started_s + first / cameras / RATE_HZ - time.time()))
            commands = []
            for frame in frames[first : first + batch]:
                stamp = Stamp(frame.camera, 1, frame.frame, True, time.time(), frame.frame, frame.size)
                commands += append(
                    site, site.keys.detections, Result(stamp=stamp, kind="seen", detections=frame.detections)
                )
            site.redis.batch(commands)
            if first % (cameras * RATE_HZ) == 0 and first > 5 * cameras * RATE_HZ:
                delays_s += [state.delay_s for state in read_linked(site).values()]
        wait_for(lambda: not any(deployment.client.status().backlog.values()), 600)
        cores = [
            (cpu_s(process) - spent) / DURATION_S for process, spent in zip(processes, before, strict=True)
        ]
        people = sum(len(frame.persons) for frame in frames) / len(frames)
        return [cameras, people, *cores, f"{1000 * np.percentile(delays_s, 95):.0f}"]


def pool_rate_hz(embedders: int, video: Path, folder: Path) -> float:
    """The frames wait in the stream, so that the pool alone is the limit."""
    test = MotionTest(boxes=False)
    pictures = [
        (one.jpeg(), one.source_size, test.look(one).movement.changed_xyxy)
        for one in read_frames(parse_source(str(video)))
    ]
    with Deployment(folder, detector="default", embedder="default") as deployment:
        site, count = deployment.site, 400 * embedders
        register_files(site, [FileOffer("camera", "", None, RATE_HZ, None)])
        for seq in range(count):
            jpeg, size, changed_xyxy = pictures[seq % len(pictures)]
            stamp = Stamp("camera", 1, seq + 1, False, seq / RATE_HZ, seq + 1, size)
            publish_frame(
                site, Frame(stamp=stamp, jpeg=jpeg, moving_xyxy=NO_BOXES, changed_xyxy=changed_xyxy)
            )
        for _ in range(embedders):
            deployment.start("embedder")
        marks = {}
        for done in (count // 4, count - 20):
            wait_for(lambda done=done: site.redis("XLEN", site.keys.detections) >= done, 600)
            marks[site.redis("XLEN", site.keys.detections)] = time.monotonic()
        (first, started), (last, ended) = marks.items()
        return (last - first) / (ended - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--cameras", type=int, nargs="*", default=[20, 200])
    parser.add_argument("--embedders", type=int, nargs="*", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=5, help="the pools take turns, and the median counts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        header = [
            "Cameras",
            "People in each",
            "Tracker, cores",
            "Linker, cores",
            "Redis, cores",
            "Delay at the 95th percentile, ms",
        ]
        print_table(header, (replay(count, Path(folder, f"replay{count}")) for count in options.cameras))
        rates_hz = [
            [
                pool_rate_hz(count, options.video, Path(folder, f"{turn}-{count}"))
                for count in options.embedders
            ]
            for turn in range(options.rounds)
        ]
        spreads = np.percentile(rates_hz, [50, 0, 100], axis=0).tolist()
        print_table(
            ["Embedders", "Frames a second", "Least", "Most"], zip(options.embedders, *spreads, strict=True)
        )


if __name__ == "__main__":
    main()
