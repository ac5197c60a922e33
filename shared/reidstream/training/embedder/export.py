"""An embedder to an ONNX file that `--embedder` takes."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from reidstream.appearance.crops import resize_crop
from reidstream.appearance.network import NetworkEmbedder, file_fingerprint
from reidstream.arrays import Pixels
from reidstream.errors import ReidstreamError
from reidstream.evaluation.datasets import load_dataset, spread
from reidstream.evaluation.embedding import embed_pictures
from reidstream.linking.calibration import fit_calibration
from reidstream.training.embedder.augment import degrade
from reidstream.training.embedder.base import ReidNetwork
from reidstream.training.export import FromPixels, export_onnx, write_metadata
from reidstream.video.pictures import read_picture

RANGE_CROPS = 384
CALIBRATION_FRAMES = 4  # of each tracklet


class _WithActivation(nn.Module):
    def __init__(self, network: ReidNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        vectors, maps = self.network.look(images)
        return vectors, (maps * maps).sum(1)


def export_embedder(
    network: ReidNetwork,
    out: Path,
    ranges_from: Sequence[Path] = (),
    calibrate_on: Sequence[Path] = (),
    fingerprint: str = "",
) -> None:
    """With data sets in `ranges_from`, whose pictures set the ranges, the file is in 8 bits."""
    example = torch.zeros(1, *network.size_hw, 3, dtype=torch.uint8)
    samples = _typical_crops(ranges_from, network.size_hw)[:, None] if ranges_from else None
    module, outputs = FromPixels(_WithActivation(network)), ("vectors", "activation")
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder) / "draft.onnx"
        export_onnx(module, example, draft, {}, outputs=outputs, samples=samples)
        facts = {"kind": "embedder", "fingerprint": fingerprint or file_fingerprint(draft)}
        write_metadata(draft, draft if calibrate_on else out, facts)
        if calibrate_on:
            store_calibration(draft, out, calibrate_on)


def store_calibration(model: Path, out: Path, folders: Sequence[Path]) -> None:
    """Store what the model's similarities mean. Its fingerprint, and so any gallery, stays valid.

    A set's query and gallery are used, or its training part if it has no others.
    """
    embedder = NetworkEmbedder(model, name=model.name)
    paths, labels = [], []
    for number, dataset in enumerate(map(load_dataset, folders)):
        for tracklet in dataset.query + dataset.gallery or dataset.train:
            for path in spread(tracklet.paths, CALIBRATION_FRAMES):
                paths.append(path)
                labels.append((f"{number}/{tracklet.person}", f"{number}/{tracklet.camera}"))
    if not paths:
        raise ReidstreamError(f"{folders[0]}: no pictures to calibrate on")
    persons, cameras = (np.unique(names, return_inverse=True)[1] for names in zip(*labels, strict=True))
    calibration = msgspec.json.encode(fit_calibration(embed_pictures(embedder, paths), persons, cameras))
    write_metadata(model, out, {"fingerprint": embedder.fingerprint, "calibration": calibration.decode()})


def _typical_crops(folders: Sequence[Path], size_hw: tuple[int, int]) -> Pixels:
    """(N, H, W, 3), spoilt as in training so that the ranges cover bad light too."""
    paths = [
        one.paths[0] for dataset in map(load_dataset, folders) for one in dataset.train or dataset.gallery
    ]
    if not paths:
        raise ReidstreamError(f"{folders[0]}: no pictures to set the 8-bit ranges by")
    crops = np.stack([resize_crop(read_picture(path), size_hw) for path in spread(paths, RANGE_CROPS)])
    torch.manual_seed(0)
    spoilt = 255 * degrade(torch.from_numpy(crops).permute(0, 3, 1, 2) / 255)
    return spoilt.permute(0, 2, 3, 1)[torch.randperm(len(crops))].byte().numpy()
