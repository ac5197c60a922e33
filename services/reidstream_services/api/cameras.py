"""The cameras, what they see now, and how the site is doing."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse

from reidstream.bus.status import CameraStatus, SiteStatus
from reidstream.errors import NotFound, ReidstreamError
from reidstream.linking.records import HandOver
from reidstream.people import Page, View
from reidstream_services.api.routing import SiteClient, file_of, record_route

router = APIRouter(tags=["site"])


@record_route(router, "GET", "/api/cameras")
def cameras(client: SiteClient) -> Page[CameraStatus]:
    return Page(client.status().cameras)


@record_route(router, "GET", "/api/views")
def views(client: SiteClient) -> Page[View]:
    """Who is in view of each camera that is online."""
    return Page(client.views())


@router.get("/api/cameras/{camera}/picture", **file_of("image/jpeg"))
def picture(
    client: SiteClient,
    camera: str,
    have: Annotated[float | None, Query(description="The X-Capture-Time of the picture in hand.")] = None,
) -> Response:
    """The latest frame in which something moved. 204 if there is none, or none but the one in hand."""
    preview = client.preview(camera)
    if preview is None and camera not in (one.name for one in client.status().cameras):
        raise NotFound(f"there is no camera called {camera}.")
    headers = {"x-capture-time": repr(preview.time_s)} if preview else {}
    if preview is None or preview.time_s == have:
        return Response(status_code=204, headers=headers)
    return Response(preview.jpeg, headers=headers, media_type="image/jpeg")


@record_route(router, "GET", "/api/links")
def links(client: SiteClient) -> Page[HandOver]:
    """The hand-overs between cameras that the site has learned."""
    return Page(client.links())


@record_route(router, "GET", "/api/status")
def status(client: SiteClient) -> SiteStatus:
    """Cameras, workers, backlog and problems."""
    return client.status()


@router.get("/health")
def health(client: SiteClient) -> Response:
    """200 while Redis answers, otherwise 503. It needs no token, and tells nothing else."""
    try:
        client.last_event_id()
    except ReidstreamError:
        return JSONResponse({"status": "unavailable"}, 503)
    return JSONResponse({"status": "ok"})


@router.get("/metrics", **file_of("text/plain"))
def metrics(client: SiteClient) -> Response:
    """For Prometheus."""
    from reidstream_services.api.metrics import MEDIA_TYPE, exposition

    return Response(exposition(client.status()), media_type=MEDIA_TYPE)
