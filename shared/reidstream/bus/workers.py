"""A process's presence on the site: the leases it holds, and a report of how it is doing."""

import os
import socket
import time
from contextlib import suppress
from threading import Event, Thread
from typing import Self

from msgspec import Struct

from reidstream.bus.site import Site
from reidstream.codec import decode, encode
from reidstream.errors import ReidstreamError

LEASE_S = 3.0
BEAT_S = 1.0

_ACQUIRE = """#!lua flags=allow-oom
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1"""
# KEYS: the workers' hash, then leases. A lease time of 0 releases them.
_BEAT = """#!lua flags=allow-oom
local lost = {}
for i = 2, #KEYS do
  if redis.call('GET', KEYS[i]) == ARGV[1] then redis.call('PEXPIRE', KEYS[i], ARGV[2])
  else lost[#lost + 1] = KEYS[i] end
end
if ARGV[3] then redis.call('HSET', KEYS[1], ARGV[1], redis.call('TIME')[1] .. ' ' .. ARGV[3]) end
return lost"""


class CameraCounts(Struct):
    """Since the decoder started."""

    published: int = 0
    dropped: int = 0
    in_flight: int = 0


class Report(Struct):
    role: str
    host: str
    pid: int
    leader: bool = False
    handled: int = 0  # messages since the process started
    utilisation: float = 0.0  # share of the last few seconds spent working
    cameras: dict[str, CameraCounts] = {}


class Worker:
    """While it is entered, a thread renews the leases and reports."""

    def __init__(self, site: Site, role: str) -> None:
        self.site = site
        self.report = Report(role, socket.gethostname(), os.getpid())
        self.token = f"{role}-{os.urandom(6).hex()}"
        self._held: dict[str, object] = {}
        self._busy_s = 0.0
        self._leaving = Event()
        self._thread = Thread(target=self._beat_until_leaving, daemon=True)

    def __enter__(self) -> Self:
        self._beat()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        self._thread.join()
        self.release(*self._held)
        with suppress(ReidstreamError):
            self.site.redis("HDEL", self.site.keys.workers, self.token)

    def acquire(self, lease: str) -> bool:
        if self.site.redis.script(_ACQUIRE, [lease], self.token, int(LEASE_S * 1000)):
            self._held[lease] = object()
        else:
            self._held.pop(lease, None)
        return self.holds(lease)

    def holds(self, lease: str) -> bool:
        """As far as this process knows. Writes that must be fenced check again on the server."""
        return lease in self._held

    def release(self, *leases: str) -> None:
        for lease in leases:
            self._held.pop(lease, None)
        with suppress(ReidstreamError):  # they expire anyway
            self.site.redis.script(_BEAT, [self.site.keys.workers, *leases], self.token, 0)

    def worked(self, since: float, messages: int = 1) -> None:
        """`since` is a reading of `time.monotonic`."""
        self._busy_s += time.monotonic() - since
        self.report.handled += messages

    def _beat(self) -> None:
        held = self._held.copy()
        self.report.leader = self.site.keys.lease(self.report.role) in held
        keys = [self.site.keys.workers, *held]
        for lost in self.site.redis.script(_BEAT, keys, self.token, int(LEASE_S * 1000), encode(self.report)):
            if self._held.get(lease := lost.decode()) is held[lease]:  # unless it was acquired anew meanwhile
                self._held.pop(lease, None)

    def _beat_until_leaving(self) -> None:
        counted_s = 0.0
        while not self._leaving.wait(BEAT_S):
            share, counted_s = (self._busy_s - counted_s) / BEAT_S, self._busy_s
            self.report.utilisation += 0.3 * (min(share, 1.0) - self.report.utilisation)
            with suppress(ReidstreamError):  # the main loop meets the same fault, and says so
                self._beat()


def living_workers(site: Site) -> dict[str, Report]:
    """By token. The reports of processes that died are removed on the way."""
    now_s, living = site.now_s(), {}
    for token, stored in site.redis.hash(site.keys.workers).items():
        reported_s, _, report = stored.partition(b" ")
        if now_s - int(reported_s) <= LEASE_S + 1:
            living[token] = decode(report, Report)
        else:
            site.redis("HDEL", site.keys.workers, token)
    return living


def is_led(site: Site, role: str) -> bool:
    return bool(site.redis("EXISTS", site.keys.lease(role)))
