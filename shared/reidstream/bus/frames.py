"""The frames stream: decoders publish, and the pool of embedders shares the work."""

import time
from typing import NamedTuple

from reidstream.bus.keys import FIELD
from reidstream.bus.server import BLOCK_MS, Refused, as_fields
from reidstream.bus.site import Site
from reidstream.bus.streams import Entry, append, dead_letter, entries_of
from reidstream.codec import encode
from reidstream.messages import Frame, Result

GROUP = "embedders"
RECLAIM_AFTER_MS = 2000
GONE_AFTER_MS = 600_000
PREVIEW_MS = 600_000

_PUBLISH = f"""#!lua
local id = redis.call('XADD', KEYS[1], '*', '{FIELD}', ARGV[1])
redis.call('PEXPIRE', KEYS[1], ARGV[2])
redis.call('SET', KEYS[2], ARGV[1], 'PX', ARGV[3])
return id"""
# Deleting a consumer loses its pending entries.
_RETIRE = """#!lua flags=allow-oom
if not redis.call('XPENDING', KEYS[1], ARGV[1], '-', '+', 1, ARGV[2])[1] then
  redis.call('XGROUP', 'DELCONSUMER', KEYS[1], ARGV[1], ARGV[2])
end"""


def publish_frame(site: Site, frame: Frame) -> bytes:
    """Returns the entry's id. The frame also becomes its camera's preview."""
    keys = [site.keys.frames, site.keys.preview(frame.stamp.camera)]
    lifetimes_ms = site.retention_ms, min(site.retention_ms, PREVIEW_MS)
    entry_id: bytes = site.frames_redis.script(_PUBLISH, keys, encode(frame), *lifetimes_ms)
    return entry_id


def publish_result(site: Site, result: Result) -> None:
    site.redis.batch(append(site, site.keys.detections, result))


def is_queued(site: Site, entry_id: bytes) -> bool:
    return bool(site.frames_redis("XRANGE", site.keys.frames, entry_id, entry_id))


def withdraw(site: Site, entry_id: bytes) -> None:
    site.frames_redis.batch(
        [("XACK", site.keys.frames, GROUP, entry_id), ("XDEL", site.keys.frames, entry_id)]
    )


class Delivery(NamedTuple):
    entry: Entry
    age_s: float
    attempt: int


class FramePool:
    """One embedder's seat in the consumer group."""

    def __init__(self, site: Site, consumer: str) -> None:
        self._site, self._redis, self._stream = site, site.frames_redis, site.keys.frames
        self._consumer = consumer
        self._next_reclaim = 0.0

    def take(self) -> Delivery | None:
        """The oldest frame that another embedder left unfinished, or else the next new one."""
        try:
            entry, attempt = self._reclaim()
            reading = ("XREADGROUP", "GROUP", GROUP, self._consumer, "COUNT", 1, "BLOCK", BLOCK_MS)
            new = [] if entry else [(*reading, "STREAMS", self._stream, ">")]
            *replies, (seconds, microseconds) = self._redis.batch([*new, ("TIME",)])
        except Refused as error:
            if not any(word in str(error) for word in ("NOGROUP", "UNBLOCKED", "no such key")):
                raise
            self._redis.create_group(self._stream, GROUP)  # first use, or the server came back empty
            return None
        for taken in [entry] if entry else entries_of(replies[0]):
            return Delivery(taken, int(seconds) + int(microseconds) / 1e6 - taken.written_s, attempt)
        return None

    def bury(self, entry: Entry, cause: str) -> None:
        self._site.redis(*dead_letter(self._site, entry, cause))

    def _reclaim(self) -> tuple[Entry | None, int]:
        if time.monotonic() < self._next_reclaim:
            return None, 1
        for entry_id, _, _, attempts in self._redis(
            "XPENDING", self._stream, GROUP, "IDLE", RECLAIM_AFTER_MS, "-", "+", 1
        ):
            for reply in self._redis(
                "XCLAIM", self._stream, GROUP, self._consumer, RECLAIM_AFTER_MS, entry_id
            ):
                return Entry.of(self._stream, reply), attempts + 1
            return None, 1
        self._next_reclaim = time.monotonic() + 1
        for consumer in map(as_fields, self._redis("XINFO", "CONSUMERS", self._stream, GROUP)):
            if consumer["idle"] > GONE_AFTER_MS:
                self._redis.script(_RETIRE, [self._stream], GROUP, consumer["name"])
        return None, 1
