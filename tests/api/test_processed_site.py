"""The api, the commands and the examples, as real processes on a site that really ran."""

import json
import socket
import subprocess
import sys
from collections import Counter
from itertools import islice
from pathlib import Path

import av
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from reidstream.video.pictures import decode_picture, encode_jpeg
from tests.api.conftest import start_api
from tests.galleries import clip_of

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(processed, name, *arguments, lines):
    command = [sys.executable, EXAMPLES / name, processed.deployment.redis.url, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as running:
        try:
            return [line.strip() for line in islice(running.stdout, lines)]
        finally:
            running.kill()


def busiest_moment(video, kind):
    """The 1.5 s in which most people are wholly in view: as a clip, or its middle frame."""
    rows = np.loadtxt(video.with_suffix(".gt.txt"), delimiter=",")
    clear = rows[(rows[:, 8] > 0.95) & (rows[:, 2] > 10) & (rows[:, 2] + rows[:, 4] < 630)]
    first = np.convolve(np.bincount(clear[:, 0].astype(int)), np.ones(15), "valid").argmax()
    with av.open(video) as container:
        frames = [one.to_ndarray(format="rgb24") for one in islice(container.decode(), first, first + 15)]
    return encode_jpeg(frames[7]) if kind == "frame" else clip_of(frames)


def test_the_gallery_agrees_with_the_events(processed):
    visits = processed.http.get("/api/visits", params={"limit": 1000}).json()["items"]
    ended = processed.deployment.events(types="track.ended")
    assert sorted((one["camera"], one["track"]) for one in visits) == sorted(
        (e.camera, e.track) for e in ended
    )
    assert processed.http.get("/api/links").json()["items"][0]["count"] >= 1


def test_a_cameras_latest_picture_is_sent_once(processed):
    first = processed.http.get("/api/cameras/lobby/picture")
    assert decode_picture(first.content).shape == (360, 640, 3)
    again = processed.http.get("/api/cameras/lobby/picture", params={"have": first.headers["x-capture-time"]})
    assert again.status_code == 204


def test_metrics_tell_of_each_camera_and_of_the_pool(processed):
    samples = {
        (sample.name.removeprefix("reidstream_"), *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(processed.http.get("/metrics").text)
        for sample in family.samples
    }
    assert samples["camera_state", "default", "finished", "lobby"] == 1
    assert samples["camera_state", "default", "lobby", "online"] == 0
    assert samples["camera_dropped_frames_total", "default", "lobby"] == 0
    assert samples["backlog_messages", "default", "frames"] == 0
    assert samples["workers", "default", "embedder"] == 1
    assert samples["identities", "default"] == len(processed.client.identities().items) > 0
    assert 0 <= samples["pool_utilisation_ratio", "default"] <= 1


def test_the_search_command_finds_a_visit_by_its_thumbnail(processed, tmp_path):
    visits = [visit for visit in processed.client.visits().items if visit.thumbnail]
    visit = max(visits, key=lambda one: one.end_s - one.start_s)
    (tmp_path / "crop.jpg").write_bytes(processed.client.thumbnail(visit.camera, visit.track))
    done = processed.deployment.command("search", tmp_path / "crop.jpg", "--thumbnails", tmp_path / "found")
    assert f"identity {visit.identity} " in done.stdout.splitlines()[0], done
    assert (tmp_path / "found" / f"{visit.identity}-1.jpg").exists()


@pytest.mark.parametrize("kind", ["frame", "clip"])
def test_a_whole_frame_or_a_clip_offers_a_choice_among_its_people(processed, videos, kind):
    data = busiest_moment(videos[0], kind)
    first = processed.http.post("/api/search", content=data).json()
    second = processed.http.post("/api/search", content=data, params={"subject": 2}).json()
    assert (first["subject"], second["subject"], first["subjects"]) == (1, 2, second["subjects"])
    best = [(one["matches"] + one["closest"])[0]["identity"] for one in (first, second)]
    assert best[0] != best[1]


def test_the_alert_example_announces_arrivals(processed):
    events = processed.deployment.events(types=["identity.created", "identity.matched"], cameras="lobby")
    lines = example(processed, "alert.py", "lobby", lines=len(events))
    assert [line.split(",")[0] for line in lines] == [
        f"Person {event.identity} is at lobby" for event in events
    ]


def test_the_dwell_time_example_counts_every_visit(processed):
    counts = Counter(visit.camera for visit in processed.client.visits(limit=1000).items)
    lines = example(processed, "dwell_time.py", lines=9)
    assert [line.split(",")[0] for line in lines] == [
        f"{name}: {counts[name]} visits" for name in sorted(counts)
    ]


def test_the_plain_subscriber_reads_what_the_client_reads(processed):
    events = processed.deployment.events()
    lines = example(processed, "plain_subscriber.py", lines=len(events))
    assert lines == [f"{event.id} {event.type} {event.camera} {event.identity}" for event in events]


def test_the_api_ends_on_sigterm_with_streams_open(processed):
    process, http = start_api(processed.deployment)
    with socket.create_connection((http.base_url.host, http.base_url.port)) as stalled:
        stalled.sendall(b"POST /api/search HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n")
        with http.stream("GET", "/api/events") as stream:
            assert processed.deployment.stop(process) == 0
            assert stream.read().startswith(b"retry")
    assert "Traceback" not in processed.deployment.log


def test_the_commands_correct_and_list_the_gallery(filled):
    filled.start_linker()
    orders = [("merge", 3, 4), ("split", 1, "street:11"), ("forget", 2)]
    printed = [json.loads(filled.command(*order).stdout.splitlines()[0])["type"] for order in orders]
    assert printed == ["identity.merged", "identity.split", "identity.forgotten"]
    assert filled.command("label", 3, "--name", "Courier").returncode == 0
    assert filled.command("journeys", 3).stdout.splitlines()[1].startswith("3,Courier,,2027-")
    visits = json.loads(filled.command("visits", "--camera", "lobby", "--json").stdout)
    assert [(visit["identity"], visit["track"]) for visit in visits] == [(1, 10), (1, 12), (3, 40)]
    nobody = filled.command("search", "--text", "green top, sandals")
    assert nobody.stdout.splitlines()[1].startswith("Nobody like this.") and "sandals" in nobody.stderr
