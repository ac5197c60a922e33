"""What the linker stores and reports. Stored records outlive releases: add fields, with defaults."""

from operator import attrgetter
from typing import TypeAlias

from msgspec import Struct

from reidstream.arrays import Floats
from reidstream.events import DecisionType

TrackKey: TypeAlias = tuple[str, int]  # camera, track
Box: TypeAlias = tuple[float, float, float, float]  # left, top, right, bottom


class Reason(Struct, frozen=True, gc=False):
    """Why a track joined its identity. `appearance` and `timing` are natural log odds against a newcomer."""

    previous_camera: str | None
    transit_s: float | None  # negative if that camera still saw the person
    probability: float
    appearance: float
    timing: float


class Origin(Struct, frozen=True, gc=False, array_like=True):
    """A visit that may have been the same person's previous one: what the site learns from."""

    camera: str
    track: int
    transit_s: float
    weight: float  # the probability, in sixteenths so that sums are exact


class Visit(Struct, gc=False):
    """One track: one stay of one person in one camera's view."""

    camera: str
    track: int
    start_s: float
    end_s: float  # the latest sighting
    vectors: Floats  # (K, D) float16, as the embedder gave them; (0, 0) without any
    weights: list[float]  # (K,) summed quality of the crops behind each vector
    poses_deg: list[float]  # (K,) NaN is unknown
    first_box: Box | None = None
    last_box: Box | None = None
    identity: int | None = None
    ended: bool = False
    reason: Reason | None = None  # None for an identity's founder and for an operator's choice
    pinned: bool = False  # an operator put it here, so the linker leaves it
    due_s: float | None = None  # when the linker next thinks about it
    described_s: float | None = None  # the latest sighting that went into `vectors`
    code: bytes = b""  # signs of the centred appearance, for shortlisting
    origins: tuple[Origin, ...] = ()
    path: Floats | None = None  # (P, 4) whole seconds from the start, x and y of the feet, height

    @property
    def key(self) -> TrackKey:
        return self.camera, self.track


# The one order in which visits are ever taken, so that a restart changes nothing.
in_time = attrgetter("start_s", "camera", "track")


class DeclaredLink(Struct, frozen=True, forbid_unknown_fields=True):
    """The user's word that people walk from `source` to `target`, in no less than `min_s`."""

    source: str
    target: str
    min_s: float | None = None
    typical_s: float | None = None


class Decision(Struct, frozen=True):
    """All that an `identity.*` event carries."""

    type: DecisionType
    camera: str | None = None
    track: int | None = None
    identity: int | None = None
    previous_identity: int | None = None
    previous_camera: str | None = None
    transit_s: float | None = None
    probability: float | None = None
    appearance: float | None = None
    timing: float | None = None
    retired: tuple[int, ...] = ()
    remaining: tuple[int, ...] = ()


class Changes(Struct):
    """What to save. None means delete."""

    visits: dict[TrackKey, Visit | None]
    identities: set[int]  # those that gained or lost a visit
    learned: dict[str, bytes | None]


class HandOver(Struct, frozen=True):
    """What the site has learned about the walk from one camera to another."""

    source: str
    target: str
    count: int
    typical_s: float  # the median; negative where the views overlap
    share: float  # of those who leave `source`
