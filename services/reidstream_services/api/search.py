"""Search. A file comes as the request's body: the api never opens a path or a URL."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request

from reidstream.scope import parse_track
from reidstream.search.results import SearchResult
from reidstream_services.api.routing import SiteClient, Within, record_route

UPLOADS_AT_ONCE = 4
UPLOAD_TIMEOUT_S = 120

router = APIRouter(prefix="/api", tags=["search"])

_BINARY = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


async def _upload(request: Request) -> AsyncIterator[bytes]:
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "send the file itself as the body, as with `curl --data-binary @FILE`.")
    async with request.app.state.uploads:  # bounds the memory that uploads can take
        try:
            data = await asyncio.wait_for(request.body(), UPLOAD_TIMEOUT_S)
        except TimeoutError:
            raise HTTPException(408, f"the file did not arrive in {UPLOAD_TIMEOUT_S} s.") from None
        yield data


@record_route(router, "GET", "/search")
def search(
    client: SiteClient,
    scope: Within,
    text: Annotated[str | None, Query(examples=["red top, dark trousers, backpack"])] = None,
    track: Annotated[str | None, Query(description="CAMERA:TRACK", examples=["lobby:12"])] = None,
    limit: int = 10,
    rerank: bool = False,
) -> SearchResult:
    """By a description of clothing, or by a track."""
    key = None if track is None else parse_track(track)
    return client.search(text=text, track=key, scope=scope, limit=limit, rerank=rerank)


@record_route(router, "POST", "/search", openapi_extra={"requestBody": _BINARY | {"required": True}})
def search_by_file(
    client: SiteClient,
    scope: Within,
    data: Annotated[bytes, Depends(_upload)],
    subject: Annotated[int | None, Query(description="Which of the file's people, from 1.")] = None,
    limit: int = 10,
    rerank: bool = False,
) -> SearchResult:
    """By a crop, a whole frame or a clip."""
    return client.search(data, subject=subject, scope=scope, limit=limit, rerank=rerank)
