"""The gallery in pages. A page names its place by value, so people who come and go shift nobody."""

import math
from collections.abc import Callable, Iterator
from typing import Literal, TypeAlias, TypeVar

from reidstream.bus.people import identities_by_recency, identities_in_order, read_entries, read_journeys
from reidstream.bus.site import Site
from reidstream.errors import ReidstreamError
from reidstream.people import Journey, Page, VisitSummary
from reidstream.scope import Scope

T = TypeVar("T")
Order: TypeAlias = Literal["identity", "recent"]

MAX_LIMIT = 1000
# A filter that few pass gives a short page rather than a slow one.
MOST_SCANNED = 500


def journey_page(
    site: Site,
    scope: Scope,
    order: Order,
    after: str | None,
    limit: int,
    *,
    label: str = "",
    brief: bool = False,
) -> Page[Journey]:
    """The people with a visit in the scope."""
    if not 1 <= limit <= MAX_LIMIT:
        raise ReidstreamError(f"a page holds 1 to {MAX_LIMIT} items, not {limit}.")
    timed, found = scope._replace(cameras=frozenset()) != Scope(), list[Journey]()
    count = max(limit, 100) if label or scope != Scope() else limit
    for _ in range(max(MOST_SCANNED // count, 1)):
        places = _places(site, order, after, count + 1, scope.since_s)
        entries = [
            entry
            for entry in read_entries(site, list(places)[:count])
            if label.casefold() in f"{entry.name}\n{entry.note}".casefold()
            and (not scope.cameras or any(camera in scope.cameras for camera, _ in entry.tracks))
        ]
        wanted = entries if timed else entries[: limit - len(found)]
        for journey in read_journeys(site, wanted, brief=brief and not timed):
            if not timed or scope.among(journey.visits):
                found.append(journey)
            if len(found) == limit:
                return Page(found, None if journey.identity == list(places)[-1] else places[journey.identity])
        if len(wanted) < len(entries):  # some had just expired
            after = places[wanted[-1].identity]
        elif len(places) > count:
            after = list(places.values())[count - 1]
        else:
            return Page(found)
    return Page(found, after)


def visit_page(site: Site, scope: Scope, after: str | None, limit: int) -> Page[VisitSummary]:
    """In order of identity, then time."""
    start_s, identity = _parse(after) if after else (-math.inf, 1)
    page = journey_page(site, scope, "identity", f"0_{identity - 1}", limit)
    visits = [
        visit
        for journey in page.items
        for visit in scope.among(journey.visits)
        if (journey.identity, visit.start_s) >= (identity, start_s)
    ]
    places: list[str | None] = [f"{visit.start_s!r}_{visit.identity}" for visit in visits]
    places.append(page.next and f"-inf_{_parse(page.next)[1] + 1}")
    # Visits that begin together share a place, so they share a page.
    end = (places.index(places[limit]) or places.count(places[0])) if len(visits) > limit else len(visits)
    return Page(visits[:end], places[end])


def every(page_after: Callable[[str | None], Page[T]]) -> Iterator[T]:
    page = page_after(None)
    yield from page.items
    while page.next:
        page = page_after(page.next)
        yield from page.items


def _places(site: Site, order: Order, after: str | None, count: int, since_s: float) -> dict[int, str]:
    """Identities in order, each with the text that names its place."""
    place = _parse(after) if after else None
    if order == "recent":
        return {
            one: f"{time_s!r}_{one}"
            for time_s, one in identities_by_recency(site, place, count)
            if time_s >= since_s
        }
    return {one: f"0_{one}" for one in identities_in_order(site, place[1] if place else 0, count)}


def _parse(after: str) -> tuple[float, int]:
    try:
        time_s, identity = after.split("_")
        if not math.isnan(float(time_s)):
            return float(time_s), int(identity)
    except ValueError:
        pass
    raise ReidstreamError(f"{after[:40]!r} is not a place in this list. Give a page's `next`.")
