"""Detectors: a frame in, boxes and scores out."""

from collections.abc import Callable, Sequence
from pathlib import Path

from reidstream.detection.base import Detector
from reidstream.detection.detr import DetrDetector, detr_file
from reidstream.detection.motion import MotionDetector
from reidstream.detection.person import PersonDetector
from reidstream.detection.yolo import YoloDetector
from reidstream.errors import ReidstreamError
from reidstream.inference.runtime import SHIPPED_MODELS, Network, load_network

__all__ = ["Detector", "load_detector"]

_BY_KIND: dict[str, Callable[[Network, Sequence[str], str], Detector]] = {
    "detector": PersonDetector,
    "detr": DetrDetector,
}


def load_detector(
    name: str = "default", *, classes: Sequence[str] = ("person",), device: str = "cpu", threads: int = 1
) -> Detector:
    """`name` is default, motion, detr-r50 or an ONNX file."""
    if name == "motion":
        return MotionDetector()
    network = load_network(_model_file(name), device, threads)
    return _BY_KIND.get(network.metadata.get("kind", ""), YoloDetector)(network, classes, name)


def _model_file(name: str) -> Path:
    if name == "default":
        return SHIPPED_MODELS / "detector.onnx"
    if name == "detr-r50":
        return detr_file()
    if name.lower().endswith(".onnx"):
        return Path(name).expanduser()
    raise ReidstreamError(f"unknown detector {name!r}. Use default, motion, detr-r50 or a FILE.onnx.")
