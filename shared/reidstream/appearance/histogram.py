"""An embedder without weights: histograms of colour and of edge direction for each region of the body."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import msgspec
import numpy as np

from reidstream.appearance.metric import FITTED
from reidstream.arrays import Floats, Ints, Pixels, unit_length
from reidstream.errors import ReidstreamError
from reidstream.linking.calibration import Calibration

WIDTH, HEIGHT = 64, 128
_STRIPS = (slice(0, 43), slice(43, 85), slice(85, HEIGHT))
_WHOLE, _LEFT, _RIGHT, _CORE = slice(0, WIDTH), slice(0, 32), slice(32, WIDTH), slice(16, 48)
# Clothes are seldom vivid: nearly all of them lie within this distance of grey on Lab's a and b axes.
_CHROMA_RANGE = 32


@dataclass(frozen=True)
class _Region:
    rows: slice
    columns: slice
    bins: dict[str, int]  # for each channel


_HSV_AND_EDGES = [
    _Region(rows, _WHOLE, {"hue": 16, "saturation": 8, "value": values, "fine": 8})
    for rows, values in zip(_STRIPS, (10, 11, 11), strict=True)
]
_LAYOUTS = {
    128: _HSV_AND_EDGES,
    256: _HSV_AND_EDGES
    + [
        _Region(rows, _CORE, {"hue": 12, "lightness": levels, "a": 10, "b": 10})
        for rows, levels in zip(_STRIPS, (10, 11, 11), strict=True)
    ],
    512: [
        _Region(
            rows,
            columns,
            {"hue": 16, "saturation": 8, "value": 10, "lightness": levels, "a": 12, "b": 12}
            | {"fine": 9, "coarse": 9},
        )
        for rows, levels in zip(_STRIPS, (9, 10, 9), strict=True)
        for columns in (_LEFT, _RIGHT)
    ],
}


def _edges(grey: Pixels) -> tuple[Floats, Floats]:
    """Each pixel's edge direction in [0, 1], and the edge's strength."""
    across, down = cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)
    return np.arctan2(down, across) / np.pi % 1, np.hypot(across, down) / 100


def _planes(picture_rgb: Pixels, conversion: int) -> Floats:
    return cv2.cvtColor(picture_rgb, conversion).transpose(2, 0, 1).astype(np.float32, order="C")


def _channels(crop_rgb: Pixels) -> dict[str, tuple[Floats, Floats]]:
    """For each channel, every pixel's place in the histogram, in [0, 1], and its weight."""
    picture = cv2.resize(crop_rgb, (WIDTH, HEIGHT), interpolation=cv2.INTER_LINEAR)
    hue, saturation, value = _planes(picture, cv2.COLOR_RGB2HSV_FULL) / 256
    lightness, a, b = _planes(picture, cv2.COLOR_RGB2Lab)
    lit = (value > 0).astype(np.float32)  # pure black is a mask or a dead camera, not clothing
    return {
        "hue": (hue, 2 * saturation * np.sqrt(value)),  # the hue of a grey or dark pixel is noise
        "saturation": (saturation, lit),
        "value": (value, lit),
        "lightness": (lightness / 256, lit),
        "a": ((a - 128) / (2 * _CHROMA_RANGE) + 0.5, lit),
        "b": ((b - 128) / (2 * _CHROMA_RANGE) + 0.5, lit),
        "fine": _edges(lightness),
        "coarse": _edges(cv2.blur(lightness, (7, 7))),
    }


def _bin_of(places: Floats, count: int) -> Ints:
    return np.clip((places * count).astype(np.intp), 0, count - 1).ravel()


class HistogramEmbedder:
    """128 values: three strips with HSV and edges. 256 adds their narrower core, with Lab.
    512: two by three regions with all of these, and coarse edges too."""

    def __init__(self, size: int = 256, *, by_pose: bool = False) -> None:
        """With `by_pose`, the linker also consults the pool of pose metrics, which ships for 256 only."""
        if size not in _LAYOUTS:
            raise ReidstreamError(f"there is no histogram embedder of size {size}. Choose 128, 256 or 512.")
        self.name = f"histogram-{size}"
        self.fingerprint = f"{self.name}-v1"
        self.dimension = size
        self._pool = self.name if by_pose else None

    @cached_property
    def calibration(self) -> Calibration:
        packed = (FITTED / f"{self.name}.calibration.json.z").read_bytes()
        calibration = msgspec.json.decode(zlib.decompress(packed), type=Calibration)
        return msgspec.structs.replace(calibration, metric_pool=self._pool)

    def embed(self, crops_rgb: Sequence[Pixels]) -> Floats:
        """(N, D) rows of unit length; zero for a crop with a side under 2 px or with nothing in it."""
        vectors = np.zeros((len(crops_rgb), self.dimension), np.float32)
        for row, crop_rgb in enumerate(crops_rgb):
            if crop_rgb.dtype != np.uint8 or crop_rgb.ndim != 3 or crop_rgb.shape[2] != 3:
                raise ReidstreamError(
                    f"{self.name} needs 8-bit RGB pictures, not {crop_rgb.dtype} of shape {crop_rgb.shape}."
                )
            if min(crop_rgb.shape[:2]) >= 2:
                vectors[row] = self._histograms(crop_rgb)
        # Under square roots the cosine is the Bhattacharyya coefficient, which no one large bin dominates.
        return unit_length(np.sqrt(vectors))

    def _histograms(self, crop_rgb: Pixels) -> Floats:
        channels = _channels(crop_rgb)
        parts = []
        for region in _LAYOUTS[self.dimension]:
            for channel, count in region.bins.items():
                places, weights = (plane[region.rows, region.columns] for plane in channels[channel])
                parts.append(np.bincount(_bin_of(places, count), weights.ravel(), count) / places.size)
        return np.concatenate(parts)
