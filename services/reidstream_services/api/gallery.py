"""People, their journeys, and an operator's corrections."""

from collections.abc import Iterator
from itertools import chain
from typing import Annotated

from fastapi import APIRouter, Body, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from reidstream.client.export import journeys_csv, visits_csv
from reidstream.client.listing import Order
from reidstream.events import Event
from reidstream.people import Journey, Page, Person, VisitSummary
from reidstream_services.api.routing import SiteClient, Within, file_of, record_route

router = APIRouter(prefix="/api", tags=["gallery"])

After = Annotated[str | None, Query(description="The `next` of the page before.")]


class Labels(BaseModel, extra="forbid"):
    name: str | None = None
    note: str | None = None


@record_route(router, "GET", "/identities")
def identities(
    client: SiteClient,
    scope: Within,
    label: Annotated[str, Query(description="Part of a name or of a note.")] = "",
    order: Order = "identity",
    after: After = None,
    limit: int = 50,
) -> Page[Person]:
    """The people with a visit at those cameras and times."""
    return client.identities(scope, label=label, order=order, after=after, limit=limit)


@record_route(router, "GET", "/identities/{identity}")
def journey(client: SiteClient, identity: int) -> Journey:
    """One person, with every visit and the reason for each link."""
    return client.journey(identity)


@record_route(router, "PATCH", "/identities/{identity}")
def label(client: SiteClient, identity: int, labels: Labels) -> Journey:
    """Set a name or a note. An empty text clears it."""
    client.label(identity, name=labels.name, note=labels.note)
    return client.journey(identity)


@record_route(router, "DELETE", "/identities/{identity}")
def forget(client: SiteClient, identity: int) -> Page[Event]:
    """Answers once the person is gone from Redis and from its append-only file."""
    return Page(client.forget(identity))


@record_route(router, "POST", "/identities/merge")
def merge(client: SiteClient, identities: Annotated[list[int], Body(embed=True)]) -> Page[Event]:
    """These are one person."""
    return Page(client.merge(*identities))


@record_route(router, "POST", "/identities/{identity}/split")
def split(
    client: SiteClient, identity: int, tracks: Annotated[list[tuple[str, int]], Body(embed=True)]
) -> Page[Event]:
    """These tracks, each [camera, track], are somebody else."""
    return Page(client.split(identity, tracks))


@record_route(router, "GET", "/journeys")
def journeys(
    client: SiteClient, scope: Within, order: Order = "identity", after: After = None, limit: int = 50
) -> Page[Journey]:
    """The people with a visit at those cameras and times, each with all their visits."""
    return client.journeys(scope, order=order, after=after, limit=limit)


@record_route(router, "GET", "/visits")
def visits(client: SiteClient, scope: Within, after: After = None, limit: int = 50) -> Page[VisitSummary]:
    """By identity, then by time."""
    return client.visits(scope, after=after, limit=limit)


@router.get("/journeys.csv", **file_of("text/csv"))
def journeys_table(client: SiteClient, scope: Within) -> Response:
    return _download("journeys.csv", journeys_csv(client.all_journeys(scope)))


@router.get("/visits.csv", **file_of("text/csv"))
def visits_table(client: SiteClient, scope: Within) -> Response:
    return _download("visits.csv", visits_csv(client.all_journeys(scope), scope))


@router.get("/visits/{camera}/{track}/thumbnail", **file_of("image/jpeg"))
def thumbnail(client: SiteClient, camera: str, track: int) -> Response:
    return Response(client.thumbnail(camera, track), media_type="image/jpeg")


def _download(name: str, chunks: Iterator[str]) -> Response:
    first = next(chunks)  # while a failure can still be the answer's status
    headers = {"content-disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(chain([first], chunks), headers=headers, media_type="text/csv")
