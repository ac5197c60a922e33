"""Server-sent events. Each subscriber reads Redis at its own pace, so one that stalls holds up nobody."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from reidstream.client.subscribing import Events
from reidstream.events import Event, EventId
from reidstream_services.api.routing import SiteClient, content_of

MAX_SUBSCRIBERS = 500
KEEP_ALIVE_S = 15
# A wake-up costs as much as dozens of events, so a subscriber that is up to date lets a few gather.
GATHER_S = 0.05

router = APIRouter(prefix="/api", tags=["events"])


@router.get("/events", response_class=Response, responses={200: content_of(Event, "text/event-stream")})
def events(
    request: Request,
    client: SiteClient,
    start: Annotated[str | None, Query(alias="from", description="After this id; 0 is the oldest.")] = None,
    last_event_id: Annotated[str | None, Header(description="Wins over `from`.")] = None,
    follow: Annotated[bool, Query(description="false ends the stream at the latest event.")] = True,
    types: Annotated[list[str] | None, Query(alias="type", description="A type or a family.")] = None,
    camera: Annotated[list[str] | None, Query()] = None,
    identity: Annotated[list[int] | None, Query()] = None,
) -> Response:
    """Each message has the event's id, and its JSON as data. One named `gap` counts events that expired."""
    subscribers: set[Events] = request.app.state.subscribers
    if len(subscribers) >= MAX_SUBSCRIBERS:
        raise HTTPException(503, f"this api has its {MAX_SUBSCRIBERS} subscribers. Start another.")
    notices = ["retry: 1000\n\n"]
    start = last_event_id or start or ("now" if follow else "0")
    if start == "now":  # a browser that is cut off before its first event comes back with this id
        start = client.last_event_id()
        notices = [f"retry: 1000\nid: {start}\n\n"]
    stream = client.events(
        start=start,
        follow=follow,
        types=types or (),
        cameras=camera or (),
        identities=identity or (),
        on_gap=lambda missed: notices.append(f'event: gap\ndata: {{"missed":{missed}}}\n\n'),
    )
    return _EventStream(_messages(stream, notices, subscribers))


class _EventStream(StreamingResponse):
    """Closes its messages when the subscriber leaves, which Starlette leaves to the garbage collector."""

    def __init__(self, messages: AsyncGenerator[str]) -> None:
        super().__init__(messages, 200, {"x-accel-buffering": "no"}, "text/event-stream")
        self._messages = messages

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with aclosing(self._messages):
            await super().__call__(scope, receive, send)


async def _messages(stream: Events, notices: list[str], subscribers: set[Events]) -> AsyncGenerator[str]:
    batches, coming = stream.batches(), None
    subscribers.add(stream)
    try:
        yield notices.pop()
        while True:
            coming = asyncio.ensure_future(anext(batches, None))
            while not (await asyncio.wait([coming], timeout=KEEP_ALIVE_S))[0]:
                yield notices.pop(0) if notices else ":\n\n"
            while notices:
                yield notices.pop(0)
            if (batch := coming.result()) is None:
                return
            yield "".join(f"id: {event.id}\ndata: {event.json()}\n\n" for event in batch)
            if abs(time.time() - EventId.parse(batch[-1].id).written_ms / 1000) < GATHER_S:
                await asyncio.sleep(GATHER_S)
    finally:
        stream.close()
        subscribers.discard(stream)
        if coming:  # the generator can be closed only once it has stopped reading
            coming.add_done_callback(lambda _: asyncio.ensure_future(batches.aclose()))
