"""Reading the events stream, alone or as a durable group."""

import re
import time
from collections.abc import Callable

from reidstream.bus.server import BLOCK_MS, Refused
from reidstream.bus.site import Site
from reidstream.bus.streams import Entry, entries_of
from reidstream.errors import ReidstreamError
from reidstream.events import Event, EventId

BATCH = 100
# A group's members share one name, so one that restarts is at once given what it left unacknowledged.
CONSUMER = "member"
RECLAIM_AFTER_S = 60


def last_event_id(site: Site) -> str:
    return (site.redis("HGET", site.keys.meta, "last_event") or b"0-0").decode()


class Subscription:
    """`start` is an event's id to go on after, `0` for the oldest, `now`, or None for the group's place."""

    def __init__(
        self, site: Site, group: str | None, start: str | None, on_gap: Callable[[int], None]
    ) -> None:
        if start not in (None, "now") and not re.fullmatch(r"[0-9]{1,18}(-[0-9]{1,18})?", start or ""):
            raise ReidstreamError(f"{start!r} is not an event id such as 1798761600000-42, nor 0 or now.")
        self._site, self._stream, self._group, self._on_gap = site, site.keys.events, group, on_gap
        place = last_event_id(site) if start == "now" else start
        if group is not None:
            stored = site.redis("HGET", site.keys.groups, group)
            place = place or (stored.decode() if stored else "0")
            site.redis.create_group(self._stream, group, place)
            if start is not None:
                site.redis("XGROUP", "SETID", self._stream, group, place)
            site.redis("HSET", site.keys.groups, group, place)
        self._after = EventId.parse(place or "0")
        self._pending_after: bytes | None = b"0"
        self._reclaim_at = time.monotonic() + RECLAIM_AFTER_S
        self._checked_gap = False

    def poll(self, *, wait: bool) -> list[Event]:
        """The next few events. It is safe to call again after `Unavailable`."""
        try:
            entries = self._read(("COUNT", BATCH, "BLOCK", BLOCK_MS) if wait else ("COUNT", BATCH))
        except Refused as error:
            if self._group is None or not any(word in str(error) for word in ("NOGROUP", "UNBLOCKED")):
                raise
            self._site.redis.create_group(self._stream, self._group, str(self._after))  # the stream expired
            return self.poll(wait=wait)
        except BaseException:
            self._pending_after = b"0"  # the reply may have been lost with events in it
            raise
        if not self._checked_gap or (
            entries and EventId.parse(entries[0].id).number > self._after.number + 1
        ):
            self._check_gap()
        events = []
        for entry in entries:
            if entry.data:
                events.append(entry.message(Event))
            else:  # erased while it was pending
                self.acknowledge(entry.id.decode())
        self._after = max([self._after, *(EventId.parse(entry.id) for entry in entries[-1:])])
        return events if events or not entries else self.poll(wait=wait)

    def acknowledge(self, event_id: str) -> None:
        if self._group is not None:
            # The place is kept beside the stream, which expires with its groups when a site is idle.
            remember = ("HSET", self._site.keys.groups, self._group, event_id)
            self._site.redis.batch([("XACK", self._stream, self._group, event_id), remember])

    def _read(self, limits: tuple[str | int, ...]) -> list[Entry]:
        redis, stream, group = self._site.redis, self._stream, self._group
        if group is None:
            return entries_of(redis("XREAD", *limits, "STREAMS", stream, str(self._after)))
        reading = ("XREADGROUP", "GROUP", group, CONSUMER, *limits, "STREAMS", stream)
        if self._pending_after is not None:
            entries = entries_of(redis(*reading, self._pending_after))
            self._pending_after = entries[-1].id if entries else None
            if entries:
                return entries
        if time.monotonic() > self._reclaim_at:
            if claimed := redis("XAUTOCLAIM", stream, group, CONSUMER, RECLAIM_AFTER_S * 1000, 0)[1]:
                return [Entry.of(stream, reply) for reply in claimed]
            self._reclaim_at = time.monotonic() + RECLAIM_AFTER_S
        return entries_of(redis(*reading, ">"))

    def _check_gap(self) -> None:
        """A gap among younger events is what `forget` leaves, or another member's share."""
        site, after = self._site, self._after
        self._checked_gap = True
        if after == (0, 0):
            return
        oldest, retention_ms = site.redis.batch(
            [("XRANGE", self._stream, "-", "+", "COUNT", 1), ("HGET", site.keys.meta, "retention_ms")]
        )
        first = (
            EventId.parse(oldest[0][0]).number if oldest else EventId.parse(last_event_id(site)).number + 1
        )
        if self._group is not None:
            after = max(after, EventId.parse(site.redis("HGET", site.keys.groups, self._group) or "0"))
        if first > after.number + 1 and after.written_ms < site.now_s() * 1000 - int(retention_ms or 0):
            self._after = EventId(after.written_ms, first - 1)
            self._on_gap(first - after.number - 1)
