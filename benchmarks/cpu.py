"""CPU seconds per second of video for the whole of `run`, both Redis servers included, beside the peer.

python -m benchmarks.cpu DATA [--peer PYTHON]

PYTHON is that of a separate environment with ultralytics, boxmot, openvino and av.
"""

import argparse
import json
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.report import print_table
from reidstream.video.pictures import encode_jpeg
from reidstream.video.reader import read_frames
from reidstream.video.source import parse_source, probe
from tests.sites import REIDSTREAM

CLIPS = ("street/mot17-09.mp4", "wisenet-1/cam2.avi", "wisenet-7/cam[1236].avi")
PEERS = {
    "tuned": "Peer, both on OpenVINO",
    "openvino": "Peer, YOLO11n on OpenVINO",
    "torch": "Peer in torch",
    "decoding": "The peer's decoding alone",
}


def cpu_s(command: list) -> tuple[float, str]:
    """Of the command and all its descendants."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def run_cpu_s(sources: list[Path], scratch: Path) -> float:
    return cpu_s([*REIDSTREAM, "run", *sources, "--out", scratch / "out", "--port", "0"])[0]


def first_picture(video: Path, scratch: Path) -> Path:
    """A source of one frame, whose run is all start-up."""
    folder = scratch / "first" / video.stem
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "1.jpg").write_bytes(encode_jpeg(next(read_frames(parse_source(str(video)))).rgb()))
    return folder


def start_and_memory(video: Path, scratch: Path) -> tuple[float, dict[str, float]]:
    """Seconds until the first event is written, and each role's peak memory in MB."""
    events, started, first_s, peaks = scratch / "timed" / "events.jsonl", time.monotonic(), 0.0, {}
    events.unlink(missing_ok=True)
    command = [*REIDSTREAM, "run", video, "--out", events.parent, "--port", "0"]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            if not first_s and events.exists() and events.stat().st_size:
                first_s = time.monotonic() - started
            try:
                for child in run.children() if first_s else ():
                    role = "".join(child.cmdline()).removeprefix("reidstream").strip()
                    peaks[role] = max(peaks.get(role, 0), child.memory_info().rss / 2**20)
            except psutil.Error:
                pass
            time.sleep(0.1 if first_s else 0.01)
    return first_s, peaks


def one_round(videos: list[Path], scratch: Path, options: argparse.Namespace) -> dict[str, float]:
    start_s = run_cpu_s([first_picture(video, scratch) for video in videos], scratch)
    whole_s = run_cpu_s(videos, scratch)
    spent_s = {"reidstream": whole_s - start_s, "The same with its start-up": whole_s}
    for variant in options.variants if options.peer else ():
        peer = [options.peer, Path(__file__).with_name("cpu_peer.py"), variant, scratch, *videos]
        spent_s[PEERS[variant]] = json.loads(cpu_s(peer)[1].splitlines()[-1])
    return spent_s


def rows(videos: list[Path], scratch: Path, options: argparse.Namespace) -> Iterator[list[object]]:
    """The contestants take turns, as a machine's speed drifts."""
    duration_s = sum(probe(parse_source(str(video))).duration_s or 0 for video in videos)
    rounds = [one_round(videos, scratch, options) for _ in range(options.rounds)]
    for name in rounds[0]:
        yield [name, f"{statistics.median(each[name] for each in rounds) / duration_s:.4f}"]
    first_s, peaks = start_and_memory(videos[0], scratch)
    yield ["First event, s", first_s]
    yield from ([f"Peak of the {role}, MB", f"{peaks[role]:.0f}"] for role in ("decoder", "embedder"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--variants", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for pattern in CLIPS:
            print_table(
                [pattern, ""], rows(sorted(options.data.resolve().glob(pattern)), Path(folder), options)
            )


if __name__ == "__main__":
    main()
