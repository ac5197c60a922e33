"""Detectors' accuracy and cost on cameras that none of them trained on, all on the same frames.

python -m benchmarks.detector ../shared/data default detr-r50 [--yolo yolo11n.onnx]
"""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks.detector_frames import CAMERAS, EMPTY_CAMERAS, labelled_frames
from reidstream.detection import load_detector
from reidstream.detection.person import PersonDetector
from reidstream.evaluation.average_precision import average_precision
from reidstream.inference.runtime import SHIPPED_MODELS, load_network
from reidstream.video.pictures import decode_picture


def detect_all(detector, frames, costs_ms):
    found = []
    for jpeg, movement, _ in frames:
        frame_rgb, started_s = decode_picture(jpeg), time.process_time()
        found.append(detector.detect(frame_rgb, movement))
        costs_ms.append(1000 * (time.process_time() - started_s))
    return found


def time_beside_ours(path, frames):
    """The network alone, in OpenVINO's default precision and in 32 bits, taking turns with ours."""
    network, looks_ms = load_network(SHIPPED_MODELS / "detector.onnx"), []

    def timed(batch):
        started_s = time.process_time()
        answers = network(batch)
        looks_ms.append(1000 * (time.process_time() - started_s))
        return answers

    ours = PersonDetector(timed, ["person"], "default")
    detect_all(ours, frames, [])  # compiles for each shape
    import openvino  # after ours, which turns its telemetry off

    for precision in ({}, {"INFERENCE_PRECISION_HINT": "f32"}):
        model = openvino.Core().compile_model(path, "CPU", {"INFERENCE_NUM_THREADS": 1, **precision})
        request, theirs_ms, ours_ms = model.create_infer_request(), [], []
        image = np.random.default_rng(0).random(tuple(model.input().shape), np.float32)
        looks_ms.clear()
        for frame in frames:
            started_s = time.process_time()
            request.infer(image, share_inputs=True)
            theirs_ms.append(1000 * (time.process_time() - started_s))
            detect_all(ours, [frame], ours_ms)
        kind = model.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        print(f"{path.name} in {kind}: {(theirs := np.mean(theirs_ms[1:])):.1f} ms")
        for part, own in ("network", sum(looks_ms) / len(frames)), ("whole step", np.mean(ours_ms)):
            print(f"  our {part}: {own:.1f} ms, {own / theirs:.2f} of it")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("detectors", nargs="*")
    parser.add_argument("--frames", type=int, default=60, help="for each camera")
    parser.add_argument("--cameras", nargs="+", default=CAMERAS + EMPTY_CAMERAS)
    parser.add_argument("--second-halves", action="store_true", help="for detectors specialised on the first")
    parser.add_argument("--yolo", type=Path, action="append", default=[], help="an ONNX export to time")
    options = parser.parse_args()
    detectors = {name: load_detector(name) for name in options.detectors}
    figures, costs_ms = ({name: [] for name in detectors} for _ in range(2))

    def row(title, cells):
        print("|", " | ".join([title, *cells]), "|", flush=True)

    if detectors:
        row("AP50", detectors)
        for camera in options.cameras:
            frames = labelled_frames(options.data, camera, options.frames, options.second_halves / 2)
            found = {name: detect_all(detectors[name], frames, costs_ms[name]) for name in detectors}
            if camera in EMPTY_CAMERAS:
                highest = (max(scores.max(initial=0) for _, scores in each) for each in found.values())
                row(f"{camera}, highest score", (f"{score:.2f}" for score in highest))
                continue
            for name in detectors:
                figures[name].append(average_precision([frame.truth for frame in frames], found[name]))
            row(camera, (f"{each[-1]:.0f}" for each in figures.values()))
        row("mean", (f"{np.mean(each):.1f}" for each in figures.values()))
        row("CPU ms a frame", (f"{np.mean(each):.1f}" for each in costs_ms.values()))
    for path in options.yolo:
        time_beside_ours(path, [frame for one in CAMERAS for frame in labelled_frames(options.data, one, 20)])


if __name__ == "__main__":
    main()
