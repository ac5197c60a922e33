"""Journeys and visits as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain, islice

from reidstream.people import Journey, VisitSummary
from reidstream.scope import Scope

JOURNEY_COLUMNS = ("identity", "name", "note", "first_seen", "last_seen", "duration_s", "visits", "route")
VISIT_COLUMNS = (
    *("identity", "name", "camera", "track", "start", "end", "duration_s"),
    *("previous_camera", "transit_s", "probability"),
)


def journeys_csv(journeys: Iterable[Journey]) -> Iterator[str]:
    """A row for each person."""
    rows = (
        (one.identity, one.name, one.note, *_span(one.first_s, one.last_s), one.visit_count, one.route())
        for one in journeys
    )
    return _chunks(JOURNEY_COLUMNS, rows)


def visits_csv(journeys: Iterable[Journey], scope: Scope) -> Iterator[str]:
    """A row for each visit in the scope."""
    rows = (
        (one.identity, one.name, visit.camera, visit.track, *_span(visit.start_s, visit.end_s), *_link(visit))
        for one in journeys
        for visit in scope.among(one.visits)
    )
    return _chunks(VISIT_COLUMNS, rows)


def _link(visit: VisitSummary) -> Sequence[object]:
    why = visit.reason
    return (why.previous_camera, why.transit_s, why.probability) if why else (None, None, None)


def _span(start_s: float, end_s: float) -> tuple[str, str, float]:
    start, end = (datetime.fromtimestamp(t, UTC).isoformat(timespec="milliseconds") for t in (start_s, end_s))
    return start, end, end_s - start_s


def _chunks(columns: Sequence[str], rows: Iterator[Sequence[object]]) -> Iterator[str]:
    remaining = chain([columns], rows)
    while batch := list(islice(remaining, 500)):
        text = io.StringIO()
        csv.writer(text).writerows(map(_cell, row) for row in batch)
        yield text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r\n")):
        return f"'{value}"  # or a spreadsheet would run it as a formula
    return round(value, 3) if isinstance(value, float) else value
