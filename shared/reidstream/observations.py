"""What the decoder hands to the embedder, that to the tracker, and the tracker to the linker."""

import numpy as np
from msgspec import Struct

from reidstream.arrays import Floats, Ints

NO_BOXES: Floats = np.empty((0, 4), np.float32)


class Movement(Struct, frozen=True):
    """What the decoder knows of a frame from those before it."""

    moving_xyxy: Floats = NO_BOXES  # (K, 4) whatever stands in front of the background
    changed_xyxy: Floats = NO_BOXES  # (C, 4) the patches that changed last, however long ago; tallest first

    def scaled(self, scale: Floats) -> "Movement":
        return Movement(self.moving_xyxy * scale, self.changed_xyxy * scale)


STILL = Movement()


class Detections(Struct):
    """The N boxes of one frame, in source pixels."""

    boxes_xyxy: Floats  # (N, 4)
    scores: Floats  # (N,) in [0, 1]
    vectors: Floats  # (N, D) unit length, zero where the box has none; D is 0 without an embedder
    qualities: Floats  # (N,) in [0, 1]; 0 means no vector


class TrackPoints(Struct):
    """M sightings of confirmed tracks, in time order within each track.

    A track that has just been confirmed brings its earlier sightings along.
    """

    tracks: Ints  # (M,) positive, unique within a camera, never reused
    times_s: Floats  # (M,) capture time, float64
    frames: Ints  # (M,) source frame numbers
    boxes_xyxy: Floats  # (M, 4)
    scores: Floats  # (M,)
    vectors: Floats  # (M, D)
    qualities: Floats  # (M,) 0 means no vector, or none to learn from
    poses_deg: Floats  # (M,) 0 walks towards the camera, 180 away; NaN is unknown
    detections: Ints  # (M,) row in this frame's Detections; -1 for an earlier or a held sighting


class TrackingStep(Struct):
    """What one frame changed. An ended track never returns."""

    points: TrackPoints
    ended: list[int]
