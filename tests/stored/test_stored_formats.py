"""What users have stored opens whole. The folders here are never made again or changed."""

import json
import time
from pathlib import Path

import msgspec
import pytest

from reidstream.bus.backup import restore
from reidstream.bus.gallery import track_member, written_tracks
from reidstream.bus.workers import is_led
from tests.sites import wait_for


def load_keys(deployment, folder, expected):
    for key, dump in msgspec.msgpack.decode((folder / "redis.msgpack").read_bytes()).items():
        deployment.redis("RESTORE", key, 0, dump)
    assert len(deployment.events()) == expected["events"]
    for track in written_tracks(deployment.site):  # as if it had been written today
        deployment.redis("ZADD", deployment.site.keys.visits, int(time.time() * 1000), track_member(track))


def load_backup(deployment, folder, _):
    restore(deployment.site, folder / "backup.zip")


def essentials(journeys):
    fields = "camera", "track", "start_s", "end_s", "pinned"
    return [
        (
            one["identity"],
            one["name"],
            one["note"],
            [[visit[name] for name in fields] for visit in one["visits"]],
        )
        for one in journeys
    ]


@pytest.mark.parametrize("load", [load_keys, load_backup])
@pytest.mark.parametrize("name", ["format-1"])
def test_a_stored_gallery_is_read_searched_and_carried_on(deployment, name, load):
    folder, client = Path(__file__).with_name(name), deployment.client
    expected = json.loads((folder / "expected.json").read_text())
    load(deployment, folder, expected)
    journeys = list(client.all_journeys())
    assert essentials(msgspec.to_builtins(journeys)) == essentials(expected["journeys"])
    person = max(journeys, key=lambda journey: journey.visit_count)
    track = person.visits[0].camera, person.visits[0].track
    assert client.thumbnail(*track).startswith(b"\xff\xd8")
    assert client.search(track=track).matches[0].identity == person.identity
    deployment.start("linker")
    wait_for(lambda: is_led(deployment.site, "linker"))
    moved = next(
        event for event in client.split(person.identity, [track]) if event.type == "identity.revised"
    )
    assert moved.identity > max(journey.identity for journey in journeys)
