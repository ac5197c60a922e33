"""Fit what ships with the histogram embedders, on Market-1501's training split alone.

python -m benchmarks.pose_fit MARKET_DIR ORIENTATION.csv
"""

import argparse
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import json

from reidstream import codec
from reidstream.appearance import Embedder
from reidstream.appearance.histogram import HistogramEmbedder
from reidstream.appearance.metric import FITTED, fit_pool
from reidstream.arrays import Floats, Ints
from reidstream.evaluation.datasets import Tracklet, load_dataset
from reidstream.evaluation.embedding import embed_pictures
from reidstream.linking.calibration import fit_calibration
from reidstream.tables import read_table


class Posed(NamedTuple):
    vectors: Floats
    persons: Ints
    cameras: Ints
    bins: Ints


def embed_posed(embedder: Embedder, crops: list[Tracklet], orientations: Path) -> Posed:
    """Those crops that have an orientation, whose classes 0, 1 and 2 are front, side and back."""
    table = read_table(orientations, ("image", "class_id"))
    bin_of = {name.split(".")[0]: pose for name, pose in zip(*table.columns.values(), strict=True)}
    posed = [(crop, pose) for crop in crops if (pose := bin_of.get(crop.paths[0].name.split(".")[0]))]
    labels = np.array([(crop.person, crop.camera, pose) for crop, pose in posed]).astype(int)
    return Posed(embed_pictures(embedder, [crop.paths[0] for crop, _ in posed]), *labels.T)


def market_arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("market", type=Path)
    parser.add_argument("orientations", type=Path)
    return parser


def main() -> None:
    options = market_arguments(__doc__).parse_args()
    crops = load_dataset(options.market).train
    for embedder in map(HistogramEmbedder, (128, 256, 512)):
        train = embed_posed(embedder, crops, options.orientations)
        calibration = fit_calibration(*train[:3])
        if embedder.dimension == 256:
            (FITTED / f"{embedder.name}.pool.msgpack").write_bytes(codec.encode(fit_pool(*train)))
        (FITTED / f"{embedder.name}.calibration.json.z").write_bytes(
            zlib.compress(json.encode(calibration), 9)
        )


if __name__ == "__main__":
    main()
