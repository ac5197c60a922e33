"""Detectors as ONNX files that `load_detector` runs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn

from reidstream.arrays import Pixels
from reidstream.detection.person import prepare
from reidstream.evaluation.boxed_pictures import BoxedPicture, read_boxed_pictures
from reidstream.training.detector.detr import Detr
from reidstream.training.detector.network import PersonNetwork, load_person_network
from reidstream.training.export import FromPixels, export_onnx

RANGE_SAMPLES = 48


def export_detector(checkpoint: Path, out: Path, data: Sequence[Path], int8: bool) -> None:
    """For 8 bits, the pictures in `data` set the ranges."""
    export_network(load_person_network(checkpoint), out, read_boxed_pictures(data) if int8 else ())


def export_network(network: PersonNetwork, out: Path, typical: Sequence[BoxedPicture]) -> None:
    """In 8 bits, unless there are no `typical` pictures."""
    chosen = typical[:: len(typical) // RANGE_SAMPLES + 1]
    samples_rgb = [prepare(picture.picture_rgb) for picture in chosen]
    _export(network, out, "detector", ["answers"], samples_rgb, ["/answer"])


def convert_detr(out: Path) -> None:
    """The published DETR, its backbone in 8 bits."""
    transformer = ("input_projection", "encoder", "decoder", "class_", "bbox_", "network/Add", "network/Relu")
    _export(Detr(), out, "detr", ["boxes", "probabilities"], list(_dead_leaves(16)), transformer)


def _export(
    network: nn.Module,
    out: Path,
    kind: str,
    outputs: Sequence[str],
    samples_rgb: Sequence[Pixels],
    kept_in_float: Sequence[str],
) -> None:
    export_onnx(
        FromPixels(network),
        torch.zeros(1, 224, 384, 3, dtype=torch.uint8),
        out,
        {"kind": kind},
        outputs=outputs,
        free_axes=(1, 2),
        samples=[sample[None] for sample in samples_rgb] or None,
        kept_in_float=kept_in_float,
    )


def _dead_leaves(count: int) -> Iterator[Pixels]:
    """Heaps of coloured discs have the statistics of photographs, and need no download."""
    random = np.random.default_rng(0)
    for _ in range(count):
        picture = np.zeros((256, 384, 3), np.uint8)
        for radius in np.sort(np.minimum(2 / random.random(1500) ** 0.7, 200))[::-1]:
            colour = np.clip(random.uniform(0, 255) + random.normal(0, 40, 3), 0, 255)
            centre = random.integers((384, 256))
            cv2.circle(picture, centre.tolist(), int(radius), colour.tolist(), -1, cv2.LINE_AA)
        yield picture
