"""Detectors: a frame in, boxes and scores out."""

from collections.abc import Sequence
from pathlib import Path

from reidstream.detection.base import Detector
from reidstream.detection.motion import MotionDetector
from reidstream.detection.network import NetworkDetector
from reidstream.detection.yolo import YoloDetector
from reidstream.errors import ReidstreamError
from reidstream.extras import needs_extra
from reidstream.inference.hub import converted_model
from reidstream.inference.runtime import SHIPPED_MODELS, load_network

__all__ = ["Detector", "load_detector"]


def load_detector(
    name: str = "default", *, classes: Sequence[str] = ("person",), device: str = "cpu", threads: int = 1
) -> Detector:
    """`name` is default, motion, detr-r50 or an ONNX file."""
    if name == "motion":
        return MotionDetector()
    network = load_network(_model_file(name), device, threads)
    kind = NetworkDetector if network.metadata.get("kind") == "detector" else YoloDetector
    return kind(network, classes, name)


def _model_file(name: str) -> Path:
    if name == "default":
        return SHIPPED_MODELS / "detector.onnx"
    if name == "detr-r50":
        return _converted_detr()
    if name.lower().endswith(".onnx"):
        return Path(name).expanduser()
    raise ReidstreamError(f"unknown detector {name!r}. Use default, motion, detr-r50 or a FILE.onnx.")


def _converted_detr() -> Path:
    """Downloaded and converted on first use, which alone needs torch."""
    path = converted_model("detr-r50-1.onnx")
    if not path.is_file():
        with needs_extra("workshop", "converting detr-r50"):
            from reidstream.training.detector.export import convert_detr
        convert_detr(path)
    return path
