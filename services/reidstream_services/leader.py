"""The loop that the tracker and the linker share: hold the lease, read, work, commit."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event
from typing import Protocol, TypeVar

from reidstream.bus.server import persist
from reidstream.bus.site import Site
from reidstream.bus.step import Deposed, Step
from reidstream.bus.streams import Entry, Inbox, Unreadable
from reidstream.bus.workers import Worker
from reidstream.errors import Unavailable

T = TypeVar("T")
STANDBY_POLL_S = 0.25

log = logging.getLogger(__name__)


class Stage(Protocol):
    """Built from what Redis holds, and thrown away whenever memory and Redis may disagree."""

    streams: list[str]

    def work(self, entries: list[Entry]) -> None: ...


class Outdated(Exception):
    """The stage's memory cannot be trusted, so it is to be built anew."""


class Term:
    """One unbroken stretch of leadership."""

    def __init__(self, worker: Worker, stop: Event, failures: dict[tuple[str, bytes], str]) -> None:
        self.site = worker.site
        self.step = Step(worker)
        self._stop, self._failures = stop, failures

    def commit(self) -> None:
        persist(self._stop, self.step.commit)

    def read(self, entry: Entry, kind: type[T]) -> T | None:
        """None for an unreadable message, which goes to the dead letters."""
        try:
            return entry.message(kind)
        except Unreadable as error:
            log.warning("set aside message %s: %s", entry.id.decode(), error)
            self.step.bury(entry, str(error))
            self.step.consume(entry)
            return None

    def failed_before(self, entry: Entry) -> bool:
        """If so it goes to the dead letters, and the caller uses no more than its place in the order."""
        if cause := self._failures.get((entry.stream, entry.id)):
            self.step.bury(entry, cause)
        return bool(cause)

    @contextmanager
    def using(self, entry: Entry) -> Iterator[None]:
        """Consumes the entry, or blames it for what goes wrong meanwhile."""
        try:
            yield
        except Unavailable:
            raise
        except Exception as error:
            if (entry.stream, entry.id) in self._failures:
                raise  # it was emptied, so the fault is not the message's
            log.exception("message %s failed", entry.id.decode())
            self._failures[entry.stream, entry.id] = type(error).__name__  # the text might quote a vector
            raise Outdated from None
        self.step.consume(entry)


def lead(site: Site, role: str, build: Callable[[Term], Stage], stop: Event) -> None:
    """Until `stop`: stand by while another process holds the role's lease, and do the work otherwise."""
    site.check()
    lease = site.keys.lease(role)
    failures: dict[tuple[str, bytes], str] = {}
    with Worker(site, role) as worker:
        while not stop.is_set():
            if not persist(stop, lambda: worker.acquire(lease)):
                stop.wait(STANDBY_POLL_S)
                continue
            try:
                term = Term(worker, stop, failures)
                stage = build(term)
                inbox = Inbox(site, stage.streams)
                while worker.holds(lease) and not stop.is_set():
                    entries = inbox.read()
                    started = time.monotonic()
                    stage.work(entries)
                    term.commit()
                    worker.worked(started, len(entries))
            except Deposed:
                log.warning("lost the lease; nothing was written.")
            except Unavailable as error:
                log.warning("%s", error)
                stop.wait(STANDBY_POLL_S)
            except Outdated:
                pass
