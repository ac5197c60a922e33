"""From the boxes of a frame to their vectors."""

import numpy as np

from reidstream.appearance.base import Embedder
from reidstream.appearance.pose_geometry import CameraGeometry
from reidstream.appearance.quality import box_qualities, sharpness
from reidstream.arrays import Floats, Pixels

MIN_QUALITY = 0.05


def crop(frame_rgb: Pixels, box_xyxy: Floats) -> Pixels:
    """A view of the part of the box that lies in the frame, which may be empty."""
    left, top, right, bottom = np.rint(_clamp(box_xyxy, frame_rgb)).astype(int)
    return frame_rgb[top:bottom, left:right]


def describe(
    embedder: Embedder,
    frame_rgb: Pixels,
    boxes_xyxy: Floats,
    scores: Floats,
    geometry: CameraGeometry | None = None,
) -> tuple[Floats, Floats]:
    """(N, D) vectors and (N,) qualities. A crop that can add nothing gets zeros, at no cost."""
    height, width = frame_rgb.shape[:2]
    qualities = box_qualities(_clamp(boxes_xyxy, frame_rgb), scores, (width, height)).astype(np.float32)
    cut = geometry.upright_crop if geometry else crop
    crops = {row: cut(frame_rgb, boxes_xyxy[row]) for row in np.flatnonzero(qualities >= MIN_QUALITY)}
    for row, pixels in crops.items():
        qualities[row] *= sharpness(pixels) if pixels.size else 0
    usable = np.flatnonzero(qualities >= MIN_QUALITY)
    vectors = np.zeros((len(scores), embedder.dimension), np.float32)
    if len(usable):
        vectors[usable] = embedder.embed([crops[row] for row in usable])
    return vectors, qualities * vectors.any(axis=1)


def _clamp(boxes_xyxy: Floats, frame_rgb: Pixels) -> Floats:
    height, width = frame_rgb.shape[:2]
    return np.clip(np.nan_to_num(boxes_xyxy), 0, (width, height, width, height))
