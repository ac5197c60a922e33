"""Detectors that this project exported: the shipped one, specialised ones and DETR."""

import json
import math
from collections.abc import Sequence

import cv2
import numpy as np

from reidstream.arrays import Floats, Pixels
from reidstream.detection.classes import class_numbers
from reidstream.detection.selection import select
from reidstream.inference.runtime import Network

STRIDE = 32


def fit_to_budget(frame_rgb: Pixels, pixels: int) -> Pixels:
    """Resize to about `pixels` in all, so that a frame of any shape costs the same, with no padding."""
    height, width = frame_rgb.shape[:2]
    cells = pixels / STRIDE**2
    rows = min(max(round(math.sqrt(cells * height / width)), 1), int(cells))
    size = (STRIDE * max(round(cells / rows), 1), STRIDE * rows)
    # Linear interpolation skips pixels past a half; exact halving averages them, and is quick.
    while frame_rgb.shape[1] >= 2 * size[0] and frame_rgb.shape[0] >= 2 * size[1]:
        frame_rgb = cv2.resize(frame_rgb, (frame_rgb.shape[1] // 2, frame_rgb.shape[0] // 2))
    return cv2.resize(frame_rgb, size)


class NetworkDetector:
    """The file takes (1, H, W, 3) RGB and gives corners (1, N, 4) and scores (1, N, classes)."""

    def __init__(self, network: Network, classes: Sequence[str], name: str) -> None:
        self._network = network
        self._classes = class_numbers(classes, json.loads(network.metadata["classes"]), name)
        self._pixels = int(network.metadata["pixels"])

    def detect(self, frame_rgb: Pixels, moving_xyxy: Floats) -> tuple[Floats, Floats]:
        height, width = frame_rgb.shape[:2]
        small_rgb = fit_to_budget(frame_rgb, self._pixels)
        [boxes_xyxy], [scores] = self._network(small_rgb[None])
        scale = np.array([width / small_rgb.shape[1], height / small_rgb.shape[0]] * 2, np.float32)
        return select(boxes_xyxy * scale, scores[:, self._classes].sum(1), (width, height))
