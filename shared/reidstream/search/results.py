"""What a search answers."""

from msgspec import Struct

from reidstream.people import Journey, VisitSummary

MAX_FILE_BYTES = 64 * 2**20


class Match(Struct):
    identity: int
    probability: float  # that this is the person, or that they fit the description
    visit: VisitSummary  # the one that is most alike
    journey: Journey


class Subject(Struct):
    """Somebody in the picture or the clip that was given."""

    number: int  # from 1, most prominent first
    box: tuple[int, int, int, int]  # left, top, width, height
    time_s: float | None  # in a clip
    jpeg: bytes


class SearchResult(Struct):
    found: bool  # False means "nobody like this"
    matches: list[Match]  # likeliest first
    closest: list[Match]  # the next most alike, who are probably somebody else
    subjects: list[Subject] = []
    subject: int | None = None  # the one who was searched for
    understood: list[str] = []  # of a description
    not_understood: list[str] = []
