"""What a reader of the gallery gets: people, their visits, and who is in view. Times are Unix seconds."""

from itertools import groupby
from typing import Generic, TypeVar

from msgspec import Struct

from reidstream.linking.records import Reason

T = TypeVar("T")


class Page(Struct, Generic[T]):
    """Give `next` as `after` for the following page, until it is null. A filtered page may be short."""

    items: list[T]
    next: str | None = None


class VisitSummary(Struct):
    """One stay of one person in one camera's view."""

    camera: str
    track: int
    start_s: float
    end_s: float
    identity: int | None = None
    ended: bool = False
    reason: Reason | None = None  # None for a person's first visit and for an operator's choice
    pinned: bool = False  # an operator put it here
    thumbnail: str | None = None  # its path on the api


class Person(Struct):
    identity: int
    name: str
    note: str
    first_s: float
    last_s: float
    cameras: list[str]  # in order of first visit
    visit_count: int
    in_view: list[str]  # the cameras that see them now
    thumbnails: list[str]  # paths on the api, of the latest few visits


class Journey(Person):
    """A person with all their visits, in time order."""

    visits: list[VisitSummary]

    def route(self) -> str:
        return " > ".join(camera for camera, _ in groupby(visit.camera for visit in self.visits))


class Sighting(Struct):
    track: int
    identity: int | None
    name: str
    time_s: float
    box: tuple[float, float, float, float]  # left, top, width, height in source pixels


class View(Struct):
    """The open tracks of one camera, as of the latest frame that has been linked."""

    camera: str
    time_s: float
    size: tuple[int, int]
    people: list[Sighting]


class Preview(Struct):
    time_s: float
    size: tuple[int, int]  # of the source; the picture may be smaller
    jpeg: bytes
