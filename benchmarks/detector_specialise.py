"""`specialise` on the first halves of some cameras, scored against the true boxes of their second halves.

python -m benchmarks.detector_specialise ../shared/data CAMERA... [--minutes M]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.detector_frames import video_of
from reidstream.video.pictures import decode_picture
from reidstream.video.reader import read_frames
from reidstream.video.source import parse_source
from reidstream.video.writer import write_video


def write_first_half(video, out):
    frames = [(picture.jpeg(), picture.size) for picture in read_frames(parse_source(str(video)))]
    write_video(out, (decode_picture(jpeg) for jpeg, _ in frames[: len(frames) // 2]), frames[0][1], 5)
    return out


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cameras", nargs="+", help="such as street/pets")
    parser.add_argument("--minutes", default="5")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        halves = [
            write_first_half(video_of(options.data, camera), Path(folder, f"{number}.mp4"))
            for number, camera in enumerate(options.cameras)
        ]
        own = Path(folder, "own.onnx")
        specialise = ["specialise", *halves, "--out", own, "--minutes", options.minutes]
        subprocess.run([sys.executable, "-m", "reidstream_services", *specialise])
        detectors = ["default", *[own] * own.exists(), "detr-r50"]
        scoring = [*detectors, "--second-halves", "--frames", "40", "--cameras", *options.cameras]
        subprocess.run([sys.executable, "-m", "benchmarks.detector", options.data, *scoring], check=True)


if __name__ == "__main__":
    main()
