"""Detectors: a frame in, boxes and scores out."""

from collections.abc import Sequence

from reidstream.detection.base import Detector
from reidstream.detection.motion import MotionDetector
from reidstream.errors import ReidstreamError

__all__ = ["Detector", "load_detector"]


def load_detector(
    name: str = "default", *, classes: Sequence[str] = ("person",), device: str = "cpu", threads: int = 1
) -> Detector:
    if name == "motion":
        return MotionDetector()
    raise ReidstreamError(f"unknown detector {name!r}. Use default, motion, detr-r50 or a FILE.onnx.")
