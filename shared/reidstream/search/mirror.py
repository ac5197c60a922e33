"""Keeps an index equal to the stored gallery: whoever is forgotten or expires there leaves it too."""

import math
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Lock, Thread

from reidstream.bus.card import EmbedderCard, read_card
from reidstream.bus.changes import Tally, missing_among, read_tally, written_since
from reidstream.bus.gallery import read_learned, read_visit_fields, track_key
from reidstream.bus.site import Site
from reidstream.codec import decode
from reidstream.errors import ReidstreamError
from reidstream.linking.comparison import Comparison
from reidstream.linking.learned import APPEARANCE
from reidstream.linking.records import Visit
from reidstream.search.head import TextHead, find_head
from reidstream.search.index import Index

REFRESH_S = 1.0


class Replica:
    """Of a site that has an embedder."""

    def __init__(self, site: Site, card: EmbedderCard, head: TextHead | None) -> None:
        self._site, self.card, self.head = site, card, head
        self._learned = _read_comparison(site)
        self.comparison = Comparison(card.calibration, self._learned)
        self.index = Index(card.dimension, self.comparison, head)
        self._tally = Tally(-1, 0, math.inf, 0)
        self._latest_ms = -math.inf

    def update(self) -> None:
        site, index, tally = self._site, self.index, read_tally(self._site)
        if tally != self._tally:
            if (learned := _read_comparison(site)) != self._learned:
                self._learned, self.comparison = learned, Comparison(self.card.calibration, learned)
                index.follow(self.comparison)
            index.drop(index.written_before(tally.oldest_ms))
            self._load(self._latest_ms)
            self._reconcile(tally)
            self._tally = tally
        index.catch_up()

    def lapse(self) -> None:
        """Retention by our own clock, for when Redis is away or no linker runs."""
        self.index.blank(time.time() * 1000 - self._tally.retention_ms)

    def _reconcile(self, before: Tally) -> None:
        """Counting finds out cheaply whether a visit has gone, or has come without a later time."""
        site, index = self._site, self.index
        if len(index) == before.visits or len(index) == read_tally(site).visits:
            return
        index.drop(list(missing_among(site, index.members)))
        if len(index) < before.visits and read_tally(site) == before:
            self._load(-math.inf)

    def _load(self, since_ms: float) -> None:
        for page in written_since(self._site, since_ms):
            stored = read_visit_fields(self._site, [track_key(member) for member in page], "record")
            visits = [decode(record, Visit) if record else None for (record,) in stored]
            self.index.put(list(zip(page, page.values(), visits, strict=True)))
            self._latest_ms = max(page.values())


class Mirror:
    """From its first use until it is closed, a thread keeps it fresh."""

    def __init__(self, site: Site, embedder: str) -> None:
        self._site, self._embedder = site, embedder
        self._replica: Replica | None = None
        self._lock, self._closed = Lock(), Event()
        Thread(target=_keep_fresh, args=(weakref.ref(self), self._closed), daemon=True).start()

    @contextmanager
    def current(self) -> Iterator[Replica | None]:
        """Up to date, and the caller's alone. None until an embedder has joined the site."""
        with self._lock:
            if self._replica:
                self._replica.lapse()
            if (card := read_card(self._site)) is None:
                self._replica = None
            elif self._replica is None or self._replica.card.fingerprint != card.fingerprint:
                self._replica = Replica(self._site, card, find_head(card.fingerprint, self._embedder))
            if self._replica:
                self._replica.update()
            yield self._replica

    def refresh(self) -> None:
        with self.current():
            pass

    def close(self) -> None:
        self._closed.set()
        self._replica = None


def _read_comparison(site: Site) -> dict[str, bytes]:
    """The linker's other records change at every tick, and mean nothing to a search."""
    return {name: one for name, one in read_learned(site).items() if name.startswith((APPEARANCE, "levels"))}


def _keep_fresh(reference: "weakref.ref[Mirror]", closed: Event) -> None:
    while not closed.wait(REFRESH_S) and (mirror := reference()):
        with suppress(ReidstreamError):  # the next search reports it
            mirror.refresh()
        del mirror
