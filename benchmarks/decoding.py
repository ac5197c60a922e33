"""What a decoder costs, stage by stage, beside the plain way of doing its job.

python -m benchmarks.decoding VIDEO... [--hardware cuda]
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import av

from reidstream.video.motion import MotionTest
from reidstream.video.pictures import encode_jpeg
from reidstream.video.reader import read_frames
from reidstream.video.source import parse_source

RATE_HZ = 5


def plain_cpu_s(video: Path, convert: bool) -> float:
    """The usual way: one thread of FFmpeg and, with `convert`, five scaled JPEGs a second by way of RGB."""
    started_s = time.process_time()
    with av.open(str(video)) as container:
        stream = container.streams.video[0]
        stream.cctx.options = {"threads": "1"}
        scale = min(1, 960 / max(stream.cctx.width, stream.cctx.height))
        step = round(float(stream.average_rate) / RATE_HZ)
        size = {"width": round(stream.cctx.width * scale), "height": round(stream.cctx.height * scale)}
        for index, frame in enumerate(container.decode(stream)):
            if convert and index % max(step, 1) == 0:
                encode_jpeg(frame.to_ndarray(format="rgb24", threads=1, **size))
    return time.process_time() - started_s


def ours(video: Path, hardware: str | None) -> dict[str, float]:
    """CPU seconds by stage. Run in a process of its own, so that its memory is its own."""
    spent: Counter[str] = Counter()
    test, looks, mark_s = MotionTest(boxes=False), [], time.process_time()

    def charge(stage: str) -> None:
        nonlocal mark_s
        before_s, mark_s = mark_s, time.process_time()
        spent[stage] += mark_s - before_s

    for picture in read_frames(parse_source(str(video)), rate_hz=RATE_HZ, hardware=hardware):
        charge("decode")
        looks.append(test.look(picture).look)
        charge("motion")
        if looks[-1]:
            picture.jpeg()
        charge("jpeg")
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (
        20 if sys.platform == "darwin" else 10
    )
    return {**spent, "duration_s": picture.time_s, "looked": sum(looks) / len(looks), "peak_mb": peak_mb}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="+", type=Path)
    parser.add_argument("--hardware")
    parser.add_argument("--alone", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.alone:
        print(json.dumps(ours(arguments.videos[0], arguments.hardware)))
        return
    # All children first: on Linux a child inherits the peak memory of its parent.
    command = [sys.executable, "-m", "benchmarks.decoding", "--alone"]
    command += ["--hardware", arguments.hardware] if arguments.hardware else []
    runs = [json.loads(subprocess.check_output([*command, video])) for video in arguments.videos]
    print("CPU seconds per second of video\n")
    print(
        "| Video | Plain | Its decoding | Ours | Decoding | Motion test | JPEG | Frames looked at | Peak MB |"
    )
    print("|---" * 9 + "|")
    for video, run in zip(arguments.videos, runs, strict=True):
        stages = [run[stage] for stage in ("decode", "motion", "jpeg")]
        seconds = [plain_cpu_s(video, True), plain_cpu_s(video, False), sum(stages), *stages]
        cells = " | ".join(f"{cpu_s / run['duration_s']:.4f}" for cpu_s in seconds)
        print(f"| {video.parent.name}/{video.stem} | {cells} | {run['looked']:.0%} | {run['peak_mb']:.0f} |")


if __name__ == "__main__":
    main()
