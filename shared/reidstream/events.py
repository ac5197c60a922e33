"""What subscribers receive."""

from typing import Literal, NamedTuple, get_args

import msgspec
from msgspec import Struct

VERSION = 1

DecisionType = Literal[
    "identity.created",
    "identity.matched",
    "identity.revised",
    "identity.merged",
    "identity.split",
    "identity.forgotten",
]
EventType = Literal[
    "track.started",
    "track.updated",
    "track.ended",
    DecisionType,
    "camera.online",
    "camera.offline",
]
EVENT_TYPES: tuple[str, ...] = get_args(EventType)


class PathPoint(NamedTuple):
    time: float
    frame: int
    x: float
    y: float
    width: float
    height: float
    score: float


class Event(Struct, omit_defaults=True):
    """Fields after `identity` are present only on the types that carry them."""

    id: str
    version: int
    type: str  # not EventType: a subscriber must outlive the arrival of a new type
    time: float
    camera: str | None
    track: int | None
    identity: int | None
    box: tuple[float, float, float, float] | None = None
    path: list[PathPoint] | None = None
    previous_identity: int | None = None
    previous_camera: str | None = None
    transit_s: float | None = None
    probability: float | None = None
    appearance: float | None = None
    timing: float | None = None
    retired: list[int] | None = None
    remaining: list[int] | None = None
    cause: str | None = None

    def json(self) -> str:
        return msgspec.json.encode(self).decode()


class EventId(NamedTuple):
    """`<written_ms>-<number>`. Numbers count the site's events, so a gap among them shows."""

    written_ms: int
    number: int

    @classmethod
    def parse(cls, text: str | bytes) -> "EventId":
        written_ms, _, number = (text.decode() if isinstance(text, bytes) else text).partition("-")
        return cls(int(written_ms), int(number or 0))

    def __str__(self) -> str:
        return f"{self.written_ms}-{self.number}"
