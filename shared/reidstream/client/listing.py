"""The gallery in pages. A page names its place by value, so people who come and go shift nobody."""

import math
from collections.abc import Callable, Iterator
from typing import Literal, TypeAlias, TypeVar

import msgspec

from reidstream.bus.people import identities_by_recency, identities_in_order, read_journeys
from reidstream.bus.site import Site
from reidstream.errors import ReidstreamError
from reidstream.people import Journey, Page, Person, VisitSummary
from reidstream.scope import Scope

T = TypeVar("T")
Order: TypeAlias = Literal["identity", "recent"]

MAX_LIMIT = 1000
# A filter that few pass gives a short page rather than a slow one.
MOST_SCANNED = 1000


def journey_page(
    site: Site, scope: Scope, order: Order, after: str | None, limit: int, *, brief: bool = False
) -> Page[Journey]:
    """The people with a visit in the scope."""
    _check(limit)
    found: list[Journey] = []
    filtered = scope != Scope()
    count = max(limit, 100) if filtered else limit
    for _ in range(MOST_SCANNED // count):
        places = _places(site, order, after, count + 1)
        for journey in read_journeys(site, list(places)[:count], brief=brief and not filtered):
            if scope.among(journey.visits):
                found.append(journey)
            if len(found) == limit:
                is_last = journey.identity == list(places)[-1]
                return Page(found, None if is_last else places[journey.identity])
        if len(places) <= count:
            return Page(found)
        after = list(places.values())[count - 1]
    return Page(found, after)


def person_page(site: Site, scope: Scope, order: Order, after: str | None, limit: int) -> Page[Person]:
    page = journey_page(site, scope, order, after, limit, brief=True)
    return Page(msgspec.convert(page.items, list[Person], from_attributes=True), page.next)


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


def _places(site: Site, order: Order, after: str | None, count: int) -> dict[int, str]:
    """Identities in order, each with the text that names its place."""
    place = _parse(after) if after else None
    if order == "recent":
        return {one: f"{time_s!r}_{one}" for time_s, one in identities_by_recency(site, place, count)}
    return {one: f"0_{one}" for one in identities_in_order(site, place[1] if place else 0, count)}


def _parse(after: str) -> tuple[float, int]:
    try:
        time_s, identity = after.split("_")
        if not math.isnan(float(time_s)):
            return float(time_s), int(identity)
    except ValueError:
        pass
    raise ReidstreamError(f"{after[:40]!r} is not a place in this list. Give a page's `next`.")


def _check(limit: int) -> None:
    if not 1 <= limit <= MAX_LIMIT:
        raise ReidstreamError(f"a page holds 1 to {MAX_LIMIT} items, not {limit}.")
