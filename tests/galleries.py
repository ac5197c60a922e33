"""Galleries and events whose content is known, on a real Redis, under a real linker and api."""

import io
import time
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Event, Thread

import av
import httpx
import numpy as np
from msgspec.structs import replace

from reidstream import Client
from reidstream.appearance import load_embedder
from reidstream.bus.card import EmbedderCard, claim_card
from reidstream.bus.gallery import GalleryWriter
from reidstream.bus.site import Site
from reidstream.bus.step import Step
from reidstream.bus.workers import Worker, is_led
from reidstream.config import Settings
from reidstream.linking.records import Reason, Visit
from reidstream.video.pictures import encode_jpeg
from reidstream_services.api import service as api
from reidstream_services.api.address import address_of, listen
from reidstream_services.linker import service as linker
from reidstream_services.linker.announcer import Announcer
from tests.sites import as_environment, reidstream, wait_for

NOON = 1_798_891_200.0
COLOURS = {
    "red": (190, 45, 50),
    "blue": (50, 90, 170),
    "white": (225, 225, 225),
    "black": (32, 32, 36),
    "yellow": (225, 200, 70),
    "green": (50, 140, 80),
    "purple": (120, 65, 150),
    "brown": (150, 120, 90),
}
# Each identity's top, trousers, and cameras in order.
CAST = {
    1: ("red", "black", ["lobby", "street", "lobby"]),
    2: ("white", "blue", ["street", "garden"]),
    3: ("yellow", "brown", ["garden"]),
    4: ("black", "white", ["lobby"]),
}

embedder = cache(load_embedder)


def figure(top, trousers, seed=0):
    """A crop of somebody in these colours."""
    random = np.random.default_rng(seed)
    crop = np.full((128, 64, 3), 125.0)
    crop[4:20, 24:40], crop[20:66, 10:54], crop[66:122, 14:50] = (
        (190, 150, 125),
        COLOURS[top],
        COLOURS[trousers],
    )
    return np.clip(crop * random.uniform(0.95, 1.05) + random.normal(0, 9, crop.shape), 0, 255).astype(
        np.uint8
    )


def clip_of(frames, rate=10):
    data, (height, width, _) = io.BytesIO(), frames[0].shape
    with av.open(data, "w", "mp4") as container:
        stream = container.add_stream("mpeg4", rate, {"qmax": "3"}, width=width, height=height)
        for frame in [*(av.VideoFrame.from_ndarray(pixels) for pixels in frames), None]:
            container.mux(stream.encode(frame))
    return data.getvalue()


def visit_of(identity, camera, track, start_s, vectors, reason=None):
    count = len(vectors)
    return Visit(
        *(camera, track, start_s, start_s + 10, vectors.astype(np.float16), [1.0] * count, [np.nan] * count),
        identity=identity,
        ended=True,
        reason=reason,
    )


@contextmanager
def as_linker(site):
    """Yields a writer of the gallery and one of events. What they write is committed at the end."""
    with Worker(site, "linker") as worker:
        assert worker.acquire(site.keys.lease("linker"))
        step = Step(worker)
        announcer = Announcer(step, gallery := GalleryWriter(step))
        step.write("HSET", site.keys.meta, "retention_ms", site.retention_ms)
        yield gallery, announcer
        gallery.index(int(time.time() * 1000))
        announcer.save()
        step.commit()


def claim(site, model):
    claim_card(site, EmbedderCard(model.name, model.fingerprint, model.dimension, model.calibration))


class Stage:
    """One site of its own on a shared Redis. Its services are threads, which start in no time."""

    def __init__(self, url, name, **settings):
        self.flags = {"redis": url, "site": name, "port": 0} | settings
        self.settings = Settings(**self.flags)
        self.site, self.client = Site(self.settings), Client.from_settings(self.settings)
        self._stack = ExitStack()

    def close(self):
        self._stack.close()
        self.client.close()

    def fill(self, cast=CAST):
        """Identity n starts n minutes after noon; their kth visit, 20 s after the last, is track 10n + k."""
        claim(self.site, model := embedder("histogram"))
        with as_linker(self.site) as (gallery, events):
            for identity, (top, trousers, cameras) in cast.items():
                visits = []
                for k, camera in enumerate(cameras):
                    crops = [figure(top, trousers, seed=100 * identity + 2 * k + n) for n in (0, 1)]
                    reason = Reason(cameras[k - 1], 10.0, 0.97, 5.0, 1.0) if k else None
                    start_s = NOON + 60 * identity + 20 * k
                    visit = visit_of(identity, camera, 10 * identity + k, start_s, model.embed(crops), reason)
                    gallery.save_visit(visit)
                    gallery.set_visit_field(visit.key, "thumbnail", encode_jpeg(crops[0]))
                    events.emit(
                        "identity.matched" if k else "identity.created", start_s, *visit.key, identity
                    )
                    visits.append(visit)
                gallery.save_identity(identity, visits)
        return self

    def emit(self, kind, camera=None, track=None, identity=None, *, count=1, time_s=NOON, **details):
        with as_linker(self.site) as (_, events):
            return [events.emit(kind, time_s, camera, track, identity, **details) for _ in range(count)]

    def start_linker(self):
        self._run(linker.serve, self.settings)
        wait_for(lambda: is_led(self.site, "linker"), what="the linker")
        return self

    def start_api(self, **settings):
        listener = listen(self.settings)
        url = address_of(listener)
        self._run(api.serve, replace(self.settings, **settings), listener)
        return self._stack.enter_context(
            httpx.Client(base_url=url, timeout=60, trust_env=False, verify=False)
        )

    def command(self, *arguments):
        return reidstream(*arguments, environment=as_environment(self.flags))

    def _run(self, serve, settings, *more):
        thread = Thread(target=serve, args=(settings, stop := Event(), *more), daemon=True)
        thread.start()
        self._stack.callback(thread.join)
        self._stack.callback(stop.set)
