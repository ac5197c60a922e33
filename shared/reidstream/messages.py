"""What the processes send each other. docs/wire-format.md describes the same for other languages."""

import math
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from reidstream.appearance.pose_geometry import CameraGeometry
from reidstream.arrays import Floats
from reidstream.observations import NO_BOXES, Detections, TrackingStep

Version = Literal[1]
Count = Annotated[int, Meta(ge=0)]
Kind = Literal[
    "seen",  # an embedder looked at the frame
    "still",  # nothing moved, so nobody looked
    "dropped",  # late, lost or failed: no evidence either way
    "offline",  # the camera has stopped, for now
    "end",  # the epoch is over: a file's end, or a camera taken away
]


class Position(NamedTuple):
    epoch: int
    seq: int


class Stamp(Struct, frozen=True):
    """Names one message of one camera. Within an epoch `seq` counts from 1, without gaps."""

    camera: str
    epoch: Count
    seq: Count
    live: bool
    time_s: float
    frame: Count
    size: tuple[Count, Count]  # the source's width and height

    def __post_init__(self) -> None:
        if not math.isfinite(self.time_s):
            raise ValueError("time_s is not finite")

    @property
    def position(self) -> Position:
        return Position(self.epoch, self.seq)


class Frame(Struct, kw_only=True):
    """Decoder to embedder. The picture may be smaller than the source; coordinates are the source's."""

    version: Version = 1
    stamp: Stamp
    jpeg: bytes
    moving_xyxy: Floats
    changed_xyxy: Floats = NO_BOXES
    wants_thumbnails: bool = False
    ignored: list[list[tuple[float, float]]] = []
    geometry: CameraGeometry | None = None
    camera_motion: Floats | None = None  # (2, 3) affine since the previous frame

    def __post_init__(self) -> None:
        for boxes_xyxy in (self.moving_xyxy, self.changed_xyxy):
            if boxes_xyxy.shape[1:] != (4,) or not np.isfinite(boxes_xyxy).all():
                raise ValueError("the boxes of motion are not rows of four finite numbers")


class Outcome(Struct, kw_only=True):
    version: Version = 1
    stamp: Stamp
    kind: Kind
    cause: str = ""


class Result(Outcome):
    """To the tracker: from an embedder if there were pixels to look at, otherwise from the decoder."""

    detections: Detections | None = None
    thumbnails: dict[int, bytes] = {}  # JPEG by row of the detections
    geometry: CameraGeometry | None = None
    camera_motion: Floats | None = None

    def __post_init__(self) -> None:
        if (found := self.detections) is None:
            return
        count = found.scores.size
        shapes = found.boxes_xyxy.shape, found.scores.shape, found.vectors.shape[:-1], found.qualities.shape
        if shapes != ((count, 4), (count,), (count,), (count,)):
            raise ValueError("the arrays of the detections disagree in shape")
        if not np.isfinite(found.vectors.sum() + found.qualities.sum()):
            raise ValueError("a vector or a quality is not finite")

    def emptied(self) -> Self:
        return replace(self, kind="dropped", detections=None) if self.kind in ("seen", "still") else self


class Tracks(Outcome):
    """Tracker to linker, once each and in the camera's order."""

    step: TrackingStep | None = None
    thumbnails: dict[int, bytes] = {}  # JPEG by track
    restarted: bool = False  # the tracker lost its memory of this camera: earlier tracks are over

    def emptied(self) -> Self:
        return replace(self, step=None)
