import json
import socket
import threading
from contextlib import contextmanager
from itertools import islice

from tests.sites import wait_for


def messages(lines):
    """As a browser reads them."""
    fields = {}
    for line in lines:
        if line:
            fields.update([line.split(": ", 1)] if line != ":" else [])
        elif fields:
            yield fields
            fields = {}


@contextmanager
def subscribed(http, **options):
    with http.stream("GET", "/api/events", **options) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        stream = messages(response.iter_lines())
        yield next(stream), stream


def test_a_subscriber_that_comes_back_misses_nothing_and_gets_nothing_twice(stage):
    http = stage.start_api()
    stage.emit("camera.online", "lobby")
    with subscribed(http) as (greeting, _):
        pass
    sent = [event.json() for event in stage.emit("track.updated", "lobby", 1, count=5)]
    with subscribed(http, headers={"last-event-id": greeting["id"]}) as (_, stream):
        first = list(islice(stream, 2))
    with subscribed(http, params={"from": "0"}, headers={"last-event-id": first[-1]["id"]}) as (_, stream):
        assert [message["data"] for message in [*first, *islice(stream, 3)]] == sent


def test_a_replay_is_filtered_and_ends(filled):
    wanted = {"follow": False, "type": "identity.matched", "camera": ["lobby", "garden"]}
    with subscribed(filled.start_api(), params=wanted) as (_, stream):
        assert [json.loads(message["data"])["track"] for message in stream] == [12, 21]


def test_events_that_expired_are_counted(stage):
    sent = stage.emit("track.updated", "lobby", 1, count=5)
    stage.site.redis("XTRIM", stage.site.keys.events, "MAXLEN", 1)
    stage.site.redis("HSET", stage.site.keys.meta, "retention_ms", 0)
    with subscribed(stage.start_api(), headers={"last-event-id": sent[0].id}) as (_, stream):
        assert next(stream) == {"event": "gap", "data": '{"missed":3}'}
        assert next(stream)["id"] == sent[-1].id


def test_a_stalled_subscriber_holds_up_nobody_and_leaves_nothing_behind(stage):
    http = stage.start_api()
    http.get("/health")
    earlier = set(threading.enumerate())  # other tests' subscribers
    with socket.create_connection((http.base_url.host, http.base_url.port)) as stalled:
        stalled.sendall(b"GET /api/events?from=0 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        with subscribed(http) as (_, stream):
            sent = stage.emit("camera.offline", "lobby", cause="x" * 20_000, count=600)  # past all buffers
            assert [message["id"] for message in islice(stream, 600)] == [event.id for event in sent]
    wait_for(
        lambda: (
            not any(thread.name.startswith("subscriber") for thread in set(threading.enumerate()) - earlier)
        )
    )
