"""Vectors of picture files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from reidstream.appearance import Embedder
from reidstream.arrays import Floats, unit_length
from reidstream.evaluation.datasets import Tracklet, spread
from reidstream.progress import progress_bar
from reidstream.video.pictures import read_picture

CHUNK = 32
FRAMES_PER_TRACKLET = 16


def embed_pictures(embedder: Embedder, paths: Sequence[Path]) -> Floats:
    """(N, D), each picture being one crop."""
    vectors = np.empty((len(paths), embedder.dimension), np.float32)
    with progress_bar("embedding", len(paths)) as report:
        for start in range(0, len(paths), CHUNK):
            crops_rgb = [read_picture(path) for path in paths[start : start + CHUNK]]
            vectors[start : start + CHUNK] = embedder.embed(crops_rgb)
            report(start, "")
    return vectors


def embed_tracklets(embedder: Embedder, tracklets: Sequence[Tracklet]) -> Floats:
    """(N, D): the mean of frames spread evenly over each tracklet, at unit length."""
    frames = [spread(tracklet.paths, FRAMES_PER_TRACKLET) for tracklet in tracklets]
    vectors = embed_pictures(embedder, [path for paths in frames for path in paths])
    starts = np.cumsum([0, *map(len, frames)])[:-1]
    return unit_length(np.add.reduceat(vectors, starts))
