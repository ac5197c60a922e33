"""The api's response times on a large gallery, and what a stalled subscriber costs the others.

python -m benchmarks.api_load [--identities 100000] [--subscribers 50]
"""

import argparse
import json
import selectors
import socket
import tempfile
import time
from pathlib import Path
from threading import Thread

import httpx
import numpy as np
import psutil

from reidstream.arrays import unit_length
from reidstream.video.pictures import encode_jpeg
from tests.galleries import NOON, as_linker, claim, embedder, figure, visit_of
from tests.sites import Deployment, free_port, wait_for

VISITS_EACH, VECTORS_EACH, CAMERAS = 3, 2, 16
REQUESTS = 100
EVENTS_HZ, EVENTS_S = 500, 5
MEMBER = figure("red", "black")


def fill(site, model, identities):
    """Random people around the embedder's own mean, a visit every 0.2 s. The first looks like MEMBER."""
    claim(site, model)
    random, thumbnail = np.random.default_rng(0), encode_jpeg(MEMBER, 50)
    for first in range(1, identities + 1, 200):
        with as_linker(site) as (gallery, _):
            for identity in range(first, min(first + 200, identities + 1)):
                noise = random.standard_normal((VISITS_EACH, VECTORS_EACH, model.dimension), np.float32)
                looks = unit_length(random.standard_normal(model.dimension) + 0.7 * noise)
                if identity == 1:
                    looks = model.embed([MEMBER]) - model.calibration.mean + 0.5 * looks
                tracks = range(VISITS_EACH * identity, VISITS_EACH * (identity + 1))
                visits = [
                    visit_of(identity, f"camera-{track % CAMERAS}", track, NOON + track / 5, vectors)
                    for track, vectors in zip(
                        tracks, unit_length(looks + model.calibration.mean), strict=True
                    )
                ]
                for visit in visits:
                    gallery.save_visit(visit)
                    gallery.set_visit_field(visit.key, "thumbnail", thumbnail)
                gallery.save_identity(identity, visits)


def time_requests(http, api, identities):
    crop, random = encode_jpeg(figure("green", "purple")), np.random.default_rng(1)

    def by_track():
        track = random.integers(VISITS_EACH, VISITS_EACH * identities)
        return http.get("/api/search", params={"track": f"camera-{track % CAMERAS}:{track}"})

    def after():
        return f"{NOON + random.integers(100, identities) * VISITS_EACH / 5}_{random.integers(identities)}"

    kinds = {
        "Search by crop": lambda: http.post("/api/search", content=crop),
        "The same, re-ranked, one camera": lambda: http.post(
            "/api/search?rerank=1&camera=camera-3", content=crop
        ),
        "Search by track": by_track,
        "Search by text": lambda: http.get("/api/search?text=red top, dark trousers, backpack"),
        "50 identities": lambda: http.get("/api/identities", params={"after": after()}),
        "50 journeys, latest first": lambda: http.get(
            "/api/journeys", params={"order": "recent", "after": after()}
        ),
        "50 identities of one camera": lambda: http.get(
            "/api/identities", params={"camera": "camera-3", "after": after()}
        ),
    }
    print("| Request | Median ms | 95th percentile ms | The api's CPU ms |")
    for name, request in kinds.items():
        request().raise_for_status()
        before_s = sum(api.cpu_times()[:2])
        times_ms = [request().raise_for_status().elapsed.total_seconds() * 1000 for _ in range(REQUESTS)]
        cpu_ms = (sum(api.cpu_times()[:2]) - before_s) * 1000 / REQUESTS
        print(f"| {name} | {np.median(times_ms):.0f} | {np.percentile(times_ms, 95):.0f} | {cpu_ms:.0f} |")
    print("A stranger's crop is found:", http.post("/api/search", content=crop).json()["found"])
    print("A member's crop is found:", http.post("/api/search", content=encode_jpeg(MEMBER)).json()["found"])


def time_subscribers(site, port, api, reading, stalled):
    def subscribe(query=""):
        connection = socket.create_connection(("127.0.0.1", port))
        connection.sendall(f"GET /api/events{query} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        connection.recv(1, socket.MSG_PEEK)
        return connection

    def publish():
        started_s = time.monotonic()
        for step in range(50 * EVENTS_S):
            time.sleep(max(0.0, started_s + step / 50 - time.monotonic()))
            with as_linker(site) as (_, events):
                for _ in range(EVENTS_HZ // 50):
                    events.emit("track.updated", time.time(), "lobby", cause="x" * 300)

    # From the oldest of a backlog that is larger than the sockets' buffers, so it is stuck from the start.
    stuck = [subscribe("?from=0") for _ in range(stalled)]
    readers, selector, delays_ms = [subscribe() for _ in range(reading)], selectors.DefaultSelector(), []
    unread = dict.fromkeys(readers, b"")
    for connection in readers:
        selector.register(connection, selectors.EVENT_READ)
    before_s = sum(api.cpu_times()[:2])
    Thread(target=publish).start()
    while len(delays_ms) < reading * EVENTS_HZ * EVENTS_S and (ready := selector.select(5)):
        for key, _ in ready:
            *lines, unread[key.fileobj] = (unread[key.fileobj] + key.fileobj.recv(2**20)).split(b"\n")
            now_s = time.time()
            delays_ms += [
                1000 * (now_s - json.loads(one[6:])["time"]) for one in lines if one[:6] == b"data: "
            ]
    median, high = np.percentile(delays_ms, (50, 95))
    cores = (sum(api.cpu_times()[:2]) - before_s) / EVENTS_S
    received = len(delays_ms) / (reading * EVENTS_HZ * EVENTS_S)
    print(f"| {reading} | {stalled} | {received:.1%} | {median:.0f} | {high:.0f} | {cores:.2f} |")
    for connection in readers + stuck:
        connection.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--identities", type=int, default=100_000)
    parser.add_argument("--subscribers", type=int, default=50)
    parser.add_argument("--embedder", default="default")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder), embedder=given.embedder) as site:
        site.redis("CONFIG", "SET", "appendonly", "no")  # only the filling would be slower
        fill(site.site, embedder(given.embedder), given.identities)
        api = psutil.Process(site.start("api", port=(port := free_port())).pid)
        wait_for(lambda: "Look:" in site.log)
        http = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False)
        http.get("/api/search?text=red top").raise_for_status()
        print(f"Start and index: {sum(api.cpu_times()[:2]):.1f} s of CPU, {api.memory_info().rss >> 20} MB")
        time_requests(http, api, given.identities)
        with as_linker(site.site) as (_, events):
            for _ in range(1000):
                events.emit("camera.offline", NOON, "lobby", cause="x" * 20_000)
        print("| Reading | Stalled | Received | Median delay ms | 95th percentile ms | The api's cores |")
        for stalled in (0, 1):
            time_subscribers(site.site, port, api, given.subscribers - stalled, stalled)


if __name__ == "__main__":
    main()
