"""Which visits a question is about: those of some cameras, in some stretch of time."""

import math
import re
import time
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple, Self, TypeAlias

from reidstream.errors import ReidstreamError
from reidstream.people import VisitSummary

Moment: TypeAlias = float | datetime | str | None

_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


class Scope(NamedTuple):
    cameras: frozenset[str] = frozenset()  # empty means all
    since_s: float = -math.inf
    until_s: float = math.inf

    @classmethod
    def of(cls, cameras: Iterable[str] | str = (), since: Moment = None, until: Moment = None) -> Self:
        """A moment is Unix seconds, a datetime, ISO 8601 text, or an age such as `15m`."""
        since_s = -math.inf if since is None else _seconds(since)
        until_s = math.inf if until is None else _seconds(until)
        if since_s > until_s:
            raise ReidstreamError(f"since ({since}) is later than until ({until}).")
        return cls(frozenset([cameras] if isinstance(cameras, str) else cameras), since_s, until_s)

    def among(self, visits: Iterable[VisitSummary]) -> list[VisitSummary]:
        in_time = (visit for visit in visits if visit.end_s >= self.since_s and visit.start_s <= self.until_s)
        return [visit for visit in in_time if not self.cameras or visit.camera in self.cameras]


def parse_track(text: str) -> tuple[str, int]:
    if not (parts := re.fullmatch(r"(.+):([0-9]{1,15})", text, re.DOTALL)):
        raise ReidstreamError(f"{text[:40]!r} is not CAMERA:TRACK, such as lobby:12.")
    return parts[1], int(parts[2])


def _seconds(moment: float | datetime | str) -> float:
    if not isinstance(moment, str):
        return moment.timestamp() if isinstance(moment, datetime) else float(moment)
    if number := re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]*)?) ?([smhd]?)", moment.strip()):
        return time.time() - float(number[1]) * _UNITS_S[number[2]] if number[2] else float(number[1])
    try:
        return datetime.fromisoformat(moment.strip()).timestamp()
    except (ValueError, OverflowError):
        raise ReidstreamError(
            f"{moment[:40]!r} is not a time. Write 2027-01-02T14:30, Unix seconds, or an age such as 15m."
        ) from None
