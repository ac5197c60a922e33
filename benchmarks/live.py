"""Live RTSP cameras on loopback, with the default models. The server and its feed share the machine.

python -m benchmarks.live capacity VIDEO [--cameras 4 8 12]   delay and drops for each number of cameras
python -m benchmarks.live overload VIDEO                      far more cameras than the pool can serve
python -m benchmarks.live faults                              what befalls one camera, and the other
python -m benchmarks.live soak [--minutes 30]                 memory and the append-only file over time
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import av
import numpy as np
import psutil

from benchmarks.report import print_table
from reidstream.simulation import write_site
from reidstream.video.reader import read_frames
from reidstream.video.source import parse_source
from tests.rtsp import RtspServer, as_camera
from tests.sites import Deployment, wait_for

MODELS = {"detector": "default", "embedder": "default"}
WARM_UP_S = 8


@contextmanager
def live_site(clips: list[Path], cameras: int, embedders: int = 1, **settings):
    with (
        tempfile.TemporaryDirectory() as folder,
        RtspServer(Path(folder)) as server,
        Deployment(Path(folder), **MODELS | settings) as deployment,
    ):
        for number, clip in enumerate(clips):
            server.feed(clip, path=f"clip{number}")
        for role in ["tracker", "linker"] + ["embedder"] * embedders:
            deployment.start(role)
        wait_for(lambda: deployment.client.status().embedders == embedders)
        deployment.start(
            "decoder", *(f"camera{n}={server.url(f'clip{n % len(clips)}')}" for n in range(cameras))
        )
        wait_for(lambda: sum(one.state == "online" for one in deployment.client.status().cameras) == cameras)
        time.sleep(WARM_UP_S)
        yield deployment


def delays_s(deployment: Deployment, seconds: float) -> np.ndarray:
    """From a frame's capture stamp, which is no later than its decoding, to a subscriber."""
    events, found = deployment.client.events(types="track.updated"), []
    Thread(target=lambda: (time.sleep(seconds), events.close())).start()
    found.extend(time.time() - event.time for event in events)
    return np.array(found or [np.nan])


def memory_mb(deployment: Deployment) -> list[float]:
    """Each worker's, then each Redis's, then the size of the append-only file."""
    workers = [psutil.Process(process.pid).memory_info().rss for process in deployment.processes]
    servers = [
        int(one.server.info("memory")["used_memory"]) for one in (deployment.redis, deployment.frames_redis)
    ]
    log = int(deployment.redis.server.info("persistence")["aof_current_size"])
    return [size / 2**20 for size in (*workers, *servers, log)]


def capacity(clip: Path, counts: list[int], seconds: float) -> Iterator[list[object]]:
    for cameras in counts:
        with live_site([clip], cameras, embedders=2) as deployment:
            processes = [
                psutil.Process(one.pid)
                for one in (*deployment.processes, deployment.redis.process, deployment.frames_redis.process)
            ]
            dropped = sum(camera.dropped for camera in deployment.client.status().cameras)
            cpu_s = sum(sum(process.cpu_times()[:2]) for process in processes)
            delays_ms = 1000 * np.percentile(delays_s(deployment, seconds), [50, 95])
            cpu_s = sum(sum(process.cpu_times()[:2]) for process in processes) - cpu_s
            dropped = sum(camera.dropped for camera in deployment.client.status().cameras) - dropped
            yield [cameras, cpu_s / seconds, dropped, *(f"{delay:.0f}" for delay in delays_ms)]


def overload(clip: Path, cameras: int, seconds: float) -> Iterator[list[object]]:
    """The slow detector makes a pool that two cores can offer ten times too much."""
    with live_site([clip], cameras, detector="detr-r50", rate_hz=10.0) as deployment:
        for _ in range(3):
            before, delays = deployment.client.status(), []
            for _ in range(int(seconds * 4)):
                time.sleep(0.25)
                delays += [camera.delay_s or 0.0 for camera in deployment.client.status().cameras]
            after = deployment.client.status()
            pairs = list(zip(before.cameras, after.cameras, strict=True))
            dropped = np.array([new.dropped - old.dropped for old, new in pairs])
            served = [
                sum(w.handled for w in status.workers if w.role == "embedder") for status in (before, after)
            ]
            yield [
                (dropped.sum() + served[1] - served[0]) / (served[1] - served[0]),
                max(delays),
                f"{dropped.min()} to {dropped.max()}",
                f"{sum(memory_mb(deployment)[:-1]):.0f}",
            ]


def camera_faults(clips: list[Path], folder: Path) -> Iterator[list[object]]:
    (folder / "steady").mkdir()
    server, smaller = RtspServer(folder, password="secret"), folder / "smaller.mp4"
    with av.open(str(smaller), "w") as output:
        stream = output.add_stream("libx264", 10, {"bf": "0", "g": "10"})
        stream.cctx.width, stream.cctx.height = 320, 180
        for picture in read_frames(parse_source(str(clips[0])), rate_hz=10, max_side=320):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture.rgb())))
        output.mux(stream.encode())

    def password(new: str) -> None:
        server.stop()
        server.password = new
        server.start()

    with RtspServer(folder / "steady") as steady, Deployment(folder, **MODELS) as deployment:
        steady.feed(clips[1]), server.feed(clips[0])
        deployment.start_workers()
        wait_for(lambda: deployment.client.status().embedders)
        deployment.start("decoder", f"faulty={server.url()}", f"steady={steady.url()}")
        try:
            for title, fail, mend in (
                ("Absent at the start", lambda: None, server.start),
                ("Killed", server.stop, server.start),
                ("Frozen", server.freeze, server.thaw),
                ("Refuses the password", lambda: password("changed"), lambda: password("secret")),
                ("Changes resolution", lambda: server.feed(smaller), lambda: None),
            ):
                before, times_s = len(deployment.events(types="camera.offline")), [time.monotonic()]
                fail()
                wait_for(lambda before=before: len(deployment.events(types="camera.offline")) > before)
                times_s.append(time.monotonic())
                time.sleep(3 * (title != "Changes resolution"))
                times_s.append(time.monotonic())
                mend()
                wait_for(lambda: deployment.camera("faulty").state == "online")
                times_s.append(time.monotonic())
                yield [
                    title,
                    *(f"{s:.1f}" for s in np.diff(times_s)[::2]),
                    deployment.camera("steady").dropped,
                ]
        finally:
            server.close()


def soak(clips: list[Path], minutes: int) -> Iterator[list[object]]:
    with live_site(clips, len(clips), retention_s=120.0) as deployment:
        for stretch in range(1, 7):
            samples = []
            for _ in range(minutes):
                time.sleep(10)
                samples.append(memory_mb(deployment))
            status = deployment.client.status()
            yield [
                f"{stretch * minutes / 6:g}",
                *(f"{mb:.1f}" for mb in np.max(samples, axis=0)),
                status.events,
            ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["capacity", "overload", "faults", "soak"])
    parser.add_argument("video", type=Path, nargs="?")
    parser.add_argument("--cameras", type=int, nargs="+", default=[8, 12, 16, 20])
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--minutes", type=int, default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        videos = [options.video] if options.video else write_site(folder / "site", cameras=2, duration_s=60)
        clips = [as_camera(video, folder) for video in videos]
        if options.what == "capacity":
            header = ["Cameras", "Cores used", "Frames dropped", "Median delay, ms", "95th percentile, ms"]
            print_table(header, capacity(clips[0], options.cameras, options.seconds))
        elif options.what == "overload":
            header = ["Offered / served", "Longest delay, s", "Drops per camera", "Memory, MB"]
            print_table(header, overload(clips[0], options.cameras[0], options.seconds))
        elif options.what == "faults":
            header = [
                "The camera's server is",
                "Offline after, s",
                "Online again after, s",
                "Other camera's drops",
            ]
            print_table(header, camera_faults(clips, folder))
        else:
            header = [
                "Up to minute",
                "Tracker",
                "Linker",
                "Embedder",
                "Decoder",
                "Redis",
                "Frames Redis",
                "File",
                "Events",
            ]
            print_table(header, soak(clips, options.minutes))


if __name__ == "__main__":
    main()
