"""The pipeline that users assemble today, for timing only. `benchmarks.cpu` runs it in its own environment.

YOLO11n and OSNet x0.25 have random weights, so the true boxes stand in for the detector's. Every choice
favours the peer: one thread, a rectangular input, no camera-motion compensation, no ignored boxes.
"""

import json
import os
import sys
import time
from pathlib import Path

os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "OPENVINO_TELEMETRY_OPTOUT": "1"}
os.environ |= {"YOLO_VERBOSE": "false", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import av
import cv2
import numpy as np
import openvino
import torch
from boxmot.reid.backbones.families.osnet.variants import osnet_x0_25
from boxmot.structures import Boxes, Detections
from boxmot.trackers.box.botsort.tracker import BotSort
from ultralytics import YOLO

RATE_HZ = 5


def models(variant: str, size: tuple[int, int], cache: Path):
    os.chdir(cache)
    detector, network = YOLO("yolo11n.yaml"), osnet_x0_25(num_classes=1, pretrained=False).eval()
    if variant in ("openvino", "tuned"):
        exported = cache / f"{size[0]}x{size[1]}_openvino_model"
        if not exported.exists():
            Path(detector.export(format="openvino", imgsz=size)).rename(exported)
        detector = YOLO(exported, task="detect")
    if variant != "tuned":
        return detector, torch.inference_mode()(lambda crops: network(torch.from_numpy(crops)).numpy())
    if not (saved := cache / "osnet.xml").exists():
        example = torch.zeros(1, 3, 256, 128)
        openvino.save_model(
            openvino.convert_model(network, example_input=example, input=example.shape), saved
        )
    compiled = openvino.Core().compile_model(saved, "CPU", {"INFERENCE_NUM_THREADS": 1})
    return detector, lambda crops: np.concatenate([compiled(one[None])[0] for one in crops])


def steady_cpu_s(variant: str, video: Path, cache: Path) -> float:
    labels = video.with_suffix(".gt.txt")
    lines = labels.read_text().split() if labels.exists() else []
    truth = np.array([line.split(",")[:8] for line in lines], np.float32).reshape(-1, 8)
    truth = truth[(truth[:, 6] != 0) & (truth[:, 7] == 1)]
    with av.open(str(video)) as container:
        stream = container.streams.video[0]
        stream.cctx.options = {"threads": "1"}
        scale = 640 / max(stream.cctx.width, stream.cctx.height)
        size = tuple(-int(-side * scale // 32) * 32 for side in (stream.cctx.height, stream.cctx.width))
        detector, embed = models(variant, size, cache)
        tracker = BotSort(use_cmc=False, frame_rate=RATE_HZ)
        step = round(float(stream.average_rate) / RATE_HZ)
        detector.predict(np.zeros((stream.cctx.height, stream.cctx.width, 3), np.uint8), imgsz=size)
        embed(np.zeros((1, 3, 256, 128), np.float32))
        torch.set_num_threads(1)
        started_s = time.process_time()
        for index, decoded in enumerate(container.decode(stream)):
            if index % step or variant == "decoding":
                continue
            frame = decoded.to_ndarray(format="bgr24", threads=1)
            detector.predict(frame, imgsz=size, classes=[0])
            boxes = truth[truth[:, 0] == index + 1, 2:6]
            boxes = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]).clip(0, frame.shape[1::-1] * 2)
            boxes = np.ascontiguousarray(boxes[(boxes[:, 2:] - boxes[:, :2]).min(axis=1) >= 2], np.float32)
            crops = [frame[top:bottom, left:right] for left, top, right, bottom in boxes.astype(int)]
            vectors = np.zeros((0, 512), np.float32)
            if crops:
                vectors = embed(cv2.dnn.blobFromImages(crops, 1 / 255, (128, 256), swapRB=True)) + 1e-3
            scores, classes = torch.full((len(boxes),), 0.9), torch.zeros(len(boxes), dtype=torch.int64)
            found = Detections(
                Boxes(torch.from_numpy(boxes)), scores, classes, "frame", embeddings=torch.from_numpy(vectors)
            )
            tracker.update(found)
        return time.process_time() - started_s


if __name__ == "__main__":
    variant, cache, *videos = sys.argv[1:]
    print(json.dumps(sum(steady_cpu_s(variant, Path(video), Path(cache)) for video in videos)))
