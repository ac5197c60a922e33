"""An ONNX network as an embedder: ours, or somebody else's."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from reidstream.appearance.crops import resize_crop
from reidstream.arrays import Floats, Pixels, unit_length
from reidstream.errors import ReidstreamError
from reidstream.inference.runtime import IMAGENET_DEVIATION, IMAGENET_MEAN, load_network
from reidstream.linking.calibration import Calibration

USUAL_SIZE_HW = (256, 128)  # for a network that takes any size


class NetworkEmbedder:
    """An 8-bit input gets RGB as it is; a float one, scaled by the metadata's `mean` and `deviation`."""

    def __init__(self, path: Path, *, name: str, device: str = "cpu", threads: int = 1) -> None:
        self.name = name
        self._network = load_network(path, device, threads)
        shape, metadata = self._network.input_shape, self._network.metadata
        if len(shape) != 4 or 3 not in (shape[1], shape[3]):
            raise ReidstreamError(f"{path}: an embedder takes (N, 3, H, W) or (N, H, W, 3), not {shape}")
        self._channels_first = shape[1] == 3
        height, width = shape[2:] if self._channels_first else shape[1:3]
        self.size_hw = (height or USUAL_SIZE_HW[0], width or USUAL_SIZE_HW[1])
        self._batch = shape[0] or 1
        try:
            self._mean = 255 * _channel_values(metadata.get("mean"), IMAGENET_MEAN)
            self._deviation = 255 * _channel_values(metadata.get("deviation"), IMAGENET_DEVIATION)
            self.calibration = msgspec.json.decode(
                metadata.get("calibration", "null"), type=Calibration | None
            )
        except msgspec.DecodeError as error:
            raise ReidstreamError(f"{path}: bad metadata ({error})") from None
        self.fingerprint = metadata.get("fingerprint") or file_fingerprint(path)
        output = self._run([np.zeros((*self.size_hw, 3), np.uint8)])[0]
        if sum(side > 1 for side in output.shape[1:]) != 1:
            raise ReidstreamError(f"{path}: an embedder gives one vector per crop, not {output.shape[1:]}")
        self.dimension = output[0].size

    def embed(self, crops_rgb: Sequence[Pixels]) -> Floats:
        vectors = np.zeros((len(crops_rgb), self.dimension), np.float32)
        usable = [index for index, crop in enumerate(crops_rgb) if min(crop.shape[:2]) >= 2]
        # Batches of one size, so that a crop's vector never depends on its company.
        for start in range(0, len(usable), self._batch):
            rows = usable[start : start + self._batch]
            output = self._run([crops_rgb[row] for row in rows])[0]
            vectors[rows] = output.reshape(self._batch, -1)[: len(rows)]
        vectors[~np.isfinite(vectors).all(axis=1)] = 0
        return unit_length(vectors)

    def activation(self, crop_rgb: Pixels) -> Floats | None:
        """(h, w): how strongly each place excites the last layer. Only the workshop's files tell."""
        return self._run([crop_rgb])[1][0] if self._network.metadata.get("kind") == "embedder" else None

    def _run(self, crops_rgb: Sequence[Pixels]) -> list[Floats]:
        batch: Pixels = np.zeros((self._batch, *self.size_hw, 3), np.uint8)
        batch[: len(crops_rgb)] = [resize_crop(crop, self.size_hw) for crop in crops_rgb]
        if self._network.input_dtype != np.uint8:
            batch = (batch - self._mean) / self._deviation
        return self._network(batch.transpose(0, 3, 1, 2) if self._channels_first else batch)


def file_fingerprint(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def _channel_values(text: str | None, default: tuple[float, float, float]) -> Floats:
    values = msgspec.json.decode(text, type=tuple[float, float, float]) if text else default
    return np.array(values, np.float32)
