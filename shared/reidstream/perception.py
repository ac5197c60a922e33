"""One frame's pixels to its detections: all that an embedder process computes."""

from collections.abc import Sequence

import cv2
import numpy as np

from reidstream.appearance import Embedder
from reidstream.appearance.describe import crop, describe
from reidstream.appearance.pose_geometry import CameraGeometry
from reidstream.arrays import Floats, Mask, Pixels
from reidstream.detection import Detector
from reidstream.observations import Detections, Movement
from reidstream.video.pictures import encode_jpeg

THUMBNAIL_SIDE = 128
THUMBNAIL_SCORE = 0.3

Polygons = Sequence[Sequence[tuple[float, float]]]


def perceive(
    detector: Detector,
    embedder: Embedder,
    frame_rgb: Pixels,
    source_size: tuple[int, int],
    movement: Movement,
    ignored: Polygons = (),
    geometry: CameraGeometry | None = None,
) -> Detections:
    """`frame_rgb` may be scaled down. All coordinates, in and out, are those of the source."""
    scale = _scale(frame_rgb, source_size)
    boxes_xyxy, scores = detector.detect(frame_rgb, movement.scaled(scale))
    if ignored:
        kept = ~_centred_in(boxes_xyxy / scale, ignored)
        boxes_xyxy, scores = boxes_xyxy[kept], scores[kept]
    vectors, qualities = describe(embedder, frame_rgb, boxes_xyxy, scores, geometry)
    return Detections(boxes_xyxy / scale, scores, vectors, qualities)


def thumbnails(frame_rgb: Pixels, source_size: tuple[int, int], detections: Detections) -> dict[int, bytes]:
    """A small JPEG for each likely box, by its row."""
    boxes_xyxy, found = detections.boxes_xyxy * _scale(frame_rgb, source_size), {}
    for row in np.flatnonzero(detections.scores >= THUMBNAIL_SCORE).tolist():
        pixels = crop(frame_rgb, boxes_xyxy[row])
        if pixels.size:
            shrink = min(1.0, THUMBNAIL_SIDE / max(pixels.shape[:2]))
            size = [max(1, round(side * shrink)) for side in pixels.shape[1::-1]]
            found[row] = encode_jpeg(cv2.resize(pixels, size), quality=80)
    return found


def _scale(frame_rgb: Pixels, source_size: tuple[int, int]) -> Floats:
    return np.array(
        [frame_rgb.shape[1] / source_size[0], frame_rgb.shape[0] / source_size[1]] * 2, np.float32
    )


def _centred_in(boxes_xyxy: Floats, polygons: Polygons) -> Mask:
    outlines = [np.array(polygon, np.float32) for polygon in polygons]
    centres = ((boxes_xyxy[:, :2] + boxes_xyxy[:, 2:]) / 2).tolist()
    inside = [any(cv2.pointPolygonTest(line, centre, False) >= 0 for line in outlines) for centre in centres]
    return np.array(inside, bool)
