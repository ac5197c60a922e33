"""`specialise` on the first halves of some cameras, scored against the true boxes of their second halves.

python -m benchmarks.detector_specialise ../shared/data [OPTIONS of specialise]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.detector_frames import video_of
from reidstream.video.pictures import decode_picture
from reidstream.video.reader import read_frames
from reidstream.video.source import parse_source
from reidstream.video.writer import write_video

CAMERAS = ("street/pets", "street/mot17-09", "terrace/c0", "wisenet-1/cam2")


def write_first_half(video, out):
    frames = [(picture.jpeg(), picture.size) for picture in read_frames(parse_source(str(video)))]
    write_video(out, (decode_picture(jpeg) for jpeg, _ in frames[: len(frames) // 2]), frames[0][1], 5)
    return out


def main(data, *options):
    with tempfile.TemporaryDirectory() as folder:
        halves = [
            write_first_half(video_of(Path(data), camera), Path(folder, f"{number}.mp4"))
            for number, camera in enumerate(CAMERAS)
        ]
        own = Path(folder, "own.onnx")
        python = [sys.executable, "-m"]
        subprocess.run(
            [*python, "reidstream_services", "specialise", *halves, "--out", own, *options], check=True
        )
        scoring = [
            "benchmarks.detector",
            data,
            "default",
            own,
            "detr-r50",
            "--second-halves",
            "--frames",
            "40",
        ]
        subprocess.run([*python, *scoring, "--cameras", *CAMERAS], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
