"""DETR with a ResNet-50: slow, but it knows all of COCO's classes."""

from collections.abc import Sequence
from pathlib import Path

from reidstream.arrays import Floats, Pixels
from reidstream.detection.classes import COCO_IDS, class_numbers
from reidstream.detection.grid import corners, fit_to_budget
from reidstream.detection.selection import select
from reidstream.extras import needs_extra
from reidstream.inference.kept import kept_path
from reidstream.inference.runtime import Network
from reidstream.observations import STILL, Movement

PIXELS = 640 * 384
# Of DETR's odds: on surveillance footage, under half of the boxes that it scores 0.9 are right.
OVERCONFIDENCE = 6


def detr_file() -> Path:
    """Downloaded and converted on first use, which alone needs torch."""
    path = kept_path("detr-r50.onnx")
    if not path.is_file():
        with needs_extra("workshop", "converting detr-r50"):
            from reidstream.training.detector.export import convert_detr
        convert_detr(path)
    return path


class DetrDetector:
    """The file takes (1, H, W, 3) RGB and gives centres and sizes as shares, and each class's probability."""

    def __init__(self, network: Network, classes: Sequence[str], name: str) -> None:
        self._network = network
        self._classes = class_numbers(classes, COCO_IDS, name)

    def detect(self, frame_rgb: Pixels, movement: Movement = STILL) -> tuple[Floats, Floats]:
        size = frame_rgb.shape[1::-1]
        [boxes], [probabilities] = self._network(fit_to_budget(frame_rgb, PIXELS)[None])
        claimed = probabilities[:, self._classes].sum(1)
        scores = claimed / (claimed + OVERCONFIDENCE * (1 - claimed))
        return select(corners(boxes[:, :2] * size, boxes[:, 2:] * size), scores, size)
