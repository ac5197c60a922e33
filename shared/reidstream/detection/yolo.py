"""ONNX files as Ultralytics and YOLOX export them."""

import ast
from collections.abc import Sequence

import cv2
import numpy as np

from reidstream.arrays import Floats, Pixels
from reidstream.detection.classes import COCO_NAMES, class_numbers
from reidstream.detection.grid import cells, corners
from reidstream.detection.selection import select
from reidstream.errors import ReidstreamError
from reidstream.inference.runtime import Network
from reidstream.observations import STILL, Movement

USUAL_SIDE = 640
PADDING = 114


class YoloDetector:
    """Tells the families apart by their metadata and the shape of their answer to an empty picture."""

    def __init__(self, network: Network, classes: Sequence[str], name: str) -> None:
        unknown = ReidstreamError(f"{name}: not a detector exported by reidstream, Ultralytics or YOLOX")
        if len(network.input_shape) != 4 or network.input_shape[0] not in (1, None):
            raise unknown
        _, colours, height, width = network.input_shape
        if colours != 3:
            raise unknown
        self._network = network
        self._size = (width or USUAL_SIDE, height or USUAL_SIDE)
        self._is_yolox = "names" not in network.metadata
        shape = network(np.zeros((1, 3, *self._size[::-1]), np.float32))[0].shape
        if len(shape) != 3:
            raise unknown
        if self._is_yolox:
            self._cells = cells(*self._size)
            if shape[1] != len(self._cells) or shape[2] < 6:
                raise unknown
            known, self._read = _yolox_names(shape[2] - 5), self._read_yolox
        else:
            known = list(ast.literal_eval(network.metadata["names"]).values())
            if shape[1] == 4 + len(known):
                self._read = self._read_columns
            elif shape[2] == 6 and "task" in network.metadata:
                self._read = self._read_finished
            elif shape[2] == 5 + len(known):
                self._read = self._read_rows
            else:
                raise ReidstreamError(f"{name}: not a plain detection model. Export one with task=detect.")
        self._classes = class_numbers(classes, known, name)

    def detect(self, frame_rgb: Pixels, movement: Movement = STILL) -> tuple[Floats, Floats]:
        height, width = frame_rgb.shape[:2]
        scale = min(self._size[0] / width, self._size[1] / height)
        columns, rows = max(round(width * scale), 1), max(round(height * scale), 1)
        canvas = np.full((*self._size[::-1], 3), PADDING, np.uint8)
        canvas[:rows, :columns] = cv2.resize(frame_rgb, (columns, rows))
        image = canvas[..., ::-1] if self._is_yolox else canvas / np.float32(255)
        boxes_xyxy, scores = self._read(
            self._network(image.transpose(2, 0, 1)[None])[0][0].astype(np.float32)
        )
        return select(boxes_xyxy / scale, scores, (width, height))

    def _read_columns(self, output: Floats) -> tuple[Floats, Floats]:
        """YOLOv8 and YOLO11: centre, size and class scores, a column for each guess."""
        return corners(output[:2].T, output[2:4].T), output[4:][self._classes].max(0)

    def _read_finished(self, output: Floats) -> tuple[Floats, Floats]:
        """YOLOv10, YOLO26 and `nms=True`: corners, score and class."""
        return output[:, :4], output[:, 4] * np.isin(output[:, 5], self._classes)

    def _read_rows(self, output: Floats) -> tuple[Floats, Floats]:
        """YOLOv5: centre, size, objectness and class scores."""
        return corners(output[:, :2], output[:, 2:4]), output[:, 4] * output[:, 5:][:, self._classes].max(1)

    def _read_yolox(self, output: Floats) -> tuple[Floats, Floats]:
        """As YOLOv5, but in cells and logarithms unless exported with `--decode_in_inference`."""
        if np.median(output[:, 0]) < self._size[0] / 8:
            output[:, :2] = (output[:, :2] + self._cells[:, :2]) * self._cells[:, 2:]
            output[:, 2:4] = np.exp(output[:, 2:4]) * self._cells[:, 2:]
        return self._read_rows(output)


def _yolox_names(count: int) -> Sequence[str]:
    """The file does not name its classes. Those with one are the tracking literature's person models."""
    return {1: ("person",), len(COCO_NAMES): COCO_NAMES}.get(count) or [str(n) for n in range(count)]
