"""The linker process."""

import logging
import time
from threading import Event

from reidstream.bus.cameras import read_cameras
from reidstream.bus.card import read_card
from reidstream.bus.commands import Answer, Order, answer
from reidstream.bus.gallery import written_tracks
from reidstream.bus.server import Refused
from reidstream.bus.site import Site
from reidstream.bus.streams import Entry
from reidstream.config import Settings
from reidstream.errors import NotFound, ReidstreamError, Unavailable
from reidstream.linking.records import Decision, DeclaredLink
from reidstream.messages import Tracks
from reidstream_services.leader import Outdated, Term, lead
from reidstream_services.linker.ledger import Ledger
from reidstream_services.linker.watermark import Watermark

# The append-only file keeps what has expired until it is rewritten: hourly, at the default retention.
REWRITES_PER_RETENTION = 24
MIN_REWRITE_INTERVAL_S = 10.0

log = logging.getLogger(__name__)


class Linking:
    def __init__(self, term: Term, links: list[DeclaredLink]) -> None:
        self._term, self._step, self._site = term, term.step, (site := term.site)
        self.streams = [site.keys.tracks, site.keys.commands]
        self._ledger = Ledger(term.step, links)
        ticked_s = site.redis("HGET", site.keys.meta, "ticked_s")
        self._saved_tick_s = float(ticked_s) if ticked_s else None
        self._watermark = Watermark[tuple[Entry, Tracks]](
            read_cameras(site), self._ledger.linked, self._saved_tick_s
        )
        self._step.write("HSET", site.keys.meta, "retention_ms", site.retention_ms)
        self._next_round = 0.0

    def work(self, entries: list[Entry]) -> None:
        orders = [entry for entry in entries if entry.stream == self._site.keys.commands]
        if len(orders) < len(entries):
            self._receive([entry for entry in entries if entry.stream == self._site.keys.tracks])
            self._link()
        if time.monotonic() >= self._next_round:
            self._next_round = time.monotonic() + 1
            self._apply_retention()
        self._save()
        for entry in orders:
            self._term.commit()  # an order reads what is stored
            if order := self._term.read(entry, Order):
                with self._term.using(entry):
                    failed = self._term.failed_before(entry)
                    answer(
                        self._step, order, Answer(error="the linker failed.") if failed else self._obey(order)
                    )
                self._save()

    def _receive(self, entries: list[Entry]) -> None:
        for entry in entries:
            if (tracks := self._term.read(entry, Tracks)) is None:
                continue
            if tracks.step is not None and self._ledger.card is None and read_card(self._site):
                raise Outdated  # the first embedder has brought its calibration
            camera = self._watermark.cameras.get(tracks.stamp.camera)
            if camera is None or camera.epoch < tracks.stamp.epoch:
                self._watermark.cameras = read_cameras(self._site)
            self._watermark.add(tracks.stamp, (entry, tracks))

    def _link(self) -> None:
        ledger, term = self._ledger, self._term
        for due in self._watermark.due():
            if isinstance(due, float):
                ledger.announce(ledger.linker.decide(due), due)
                continue
            entry, tracks = due
            with term.using(entry):
                camera = self._watermark.cameras.get(tracks.stamp.camera)
                ledger.follow(tracks.emptied() if term.failed_before(entry) else tracks, camera)
            if tracks.kind in ("offline", "end") and self._watermark.is_quiet():
                ledger.announce(ledger.linker.finish(tracks.stamp.time_s), tracks.stamp.time_s)

    def _obey(self, order: Order) -> Answer:
        ledger, linker, first = self._ledger, self._ledger.linker, order.identities[0]
        decisions: list[Decision] = []
        try:
            for identity in order.identities:
                if not linker.visits_of(identity):
                    raise NotFound(f"site {self._site.name} has no identity {identity}.")
            if order.action == "merge":
                decisions = linker.merge(order.identities)
            elif order.action == "split":
                decisions = linker.split(first, order.tracks)
            elif order.action == "label":
                ledger.label(first, {str(label): text for label, text in order.labels.items()})
            else:
                tracks = [visit.key for visit in linker.visits_of(first)]
                ledger.gallery.delete_events(tracks)
                ledger.conceal(tracks)
                decisions = linker.forget(first)
        except Unavailable:
            raise
        except ReidstreamError as error:
            return Answer(error=str(error), not_found=isinstance(error, NotFound))
        return Answer(ledger.announce(decisions, self._watermark.ticked_s or time.time()))

    def _apply_retention(self) -> None:
        site, keys = self._site, self._site.keys
        oldest_ms = int(time.time() * 1000) - site.retention_ms
        self._save()
        self._term.commit()  # so that the index is up to date
        if expired := written_tracks(site, until_ms=oldest_ms):
            self._ledger.linker.expire(expired)
            self._ledger.conceal(expired)
            for key in expired:
                self._ledger.gallery.delete_visit(key)
        if site.redis("XRANGE", keys.events, "-", oldest_ms - 1, "COUNT", 1):
            self._step.write("XTRIM", keys.events, "MINID", oldest_ms)
        interval_s = max(MIN_REWRITE_INTERVAL_S, site.retention_ms / 1000 / REWRITES_PER_RETENTION)
        if not site.redis("EXISTS", keys.rewritten):
            self._step.write("SET", keys.rewritten, "", "PX", int(interval_s * 1000))
            try:
                site.redis.rewrite_log(wait=False)
            except Refused as error:
                log.warning("%s Expired data stays in its append-only file until that is rewritten.", error)

    def _save(self) -> None:
        self._ledger.save()
        if (ticked_s := self._watermark.ticked_s) is not None and ticked_s != self._saved_tick_s:
            self._step.write("HSET", self._site.keys.meta, "ticked_s", ticked_s)
            self._saved_tick_s = ticked_s


def serve(settings: Settings, stop: Event) -> None:
    links = settings.declared_links()
    lead(Site(settings), "linker", lambda term: Linking(term, links), stop)
