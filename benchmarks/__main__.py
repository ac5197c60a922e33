"""Every timing, in turn: about an hour on an otherwise idle machine.

python -m benchmarks DATA [--peer PYTHON] [--tracker-peer PYTHON] [--yolo FILE.onnx]
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the labelled sites")
parser.add_argument("--peer", help="Python with ultralytics, boxmot, openvino and av")
parser.add_argument("--tracker-peer", help="Python with Roboflow's trackers")
parser.add_argument("--yolo", help="YOLO11n, exported at 640×384")
options = parser.parse_args()
data = options.data
busy, indoor = data / "street/mot17-09.mp4", data / "wisenet-1/cam2.avi"


def given(flag: str, value: str | None) -> list[str]:
    return [flag, value] if value else []


for name, *arguments in [
    ["cpu", data, *given("--peer", options.peer)],
    ["sites", *(data / site for site in ("pets-split", "terrace", "wisenet-1", "wisenet-5", "wisenet-7"))],
    ["decoding", busy, indoor, *(data / f"wisenet-7/cam{number}.avi" for number in (1, 5, 6))],
    ["detector", data, "default", *given("--yolo", options.yolo)],
    ["embedder"],
    ["track_speed", data / "mot17-val", *given("--peer", options.tracker_peer)],
    ["link_speed", "gallery", "cameras"],
    ["link_speed", "memory"],  # in a process of its own, which has not held the large gallery
    ["scale", busy],
    ["live", "capacity", indoor],
    ["live", "overload", "--cameras", 12],
    ["live", "faults"],
    ["faults"],
    ["faults", "--kills", 100],
    ["api_load"],
    ["commands", data],
    ["live", "soak"],
]:
    words = [f"benchmarks.{name}", *map(str, arguments)]
    print("\n##", *words, "\n", flush=True)
    subprocess.run([sys.executable, "-m", *words], check=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
