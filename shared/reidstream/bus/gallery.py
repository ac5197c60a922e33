"""The stored gallery: a hash for each visit and each identity, and their indexes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from reidstream.bus.site import Site
from reidstream.bus.step import Step
from reidstream.codec import decode, encode
from reidstream.linking.learned import APPEARANCE
from reidstream.linking.records import TrackKey, Visit

EVENT_FIELD = "event:"  # a visit lists its events, so that `forget` need not search for them
LABELS = ("name", "note")
_PAGE = 1000


def track_member(key: TrackKey) -> str:
    return f"{key[0]}:{key[1]}"


def track_key(member: bytes) -> TrackKey:
    camera, _, track = member.decode().rpartition(":")
    return camera, int(track)


def written_tracks(
    site: Site, after_ms: float | str = "-inf", until_ms: float | str = "+inf"
) -> list[TrackKey]:
    """The visits last written in that stretch of wall time."""
    return [track_key(member) for member in site.redis("ZRANGEBYSCORE", site.keys.visits, after_ms, until_ms)]


def read_visit_fields(site: Site, tracks: Sequence[TrackKey], *fields: str) -> Iterator[list[Any]]:
    for first in range(0, len(tracks), _PAGE):
        page = tracks[first : first + _PAGE]
        yield from site.redis.batch(("HMGET", site.keys.visit(*key), *fields) for key in page)


def read_visits(site: Site, tracks: Sequence[TrackKey]) -> Iterator[Visit]:
    """Those that still exist."""
    return (decode(record, Visit) for (record,) in read_visit_fields(site, tracks, "record") if record)


def read_learned(site: Site) -> dict[str, bytes]:
    return site.redis.hash(site.keys.learned) | site.redis.hash(site.keys.appearance)


def listed_identities(site: Site) -> list[int]:
    return [int(member) for member in site.redis("ZRANGE", site.keys.identities, 0, -1)]


def read_labels(site: Site, identity: int) -> dict[str, str]:
    stored = site.redis("HMGET", site.keys.identity(identity), *LABELS)
    return {label: text.decode() for label, text in zip(LABELS, stored, strict=True) if text}


class GalleryWriter:
    """Turns changes into the writes of a step."""

    def __init__(self, step: Step) -> None:
        self._step, self._site, self._keys = step, step.site, step.site.keys
        self._touched: set[TrackKey] = set()

    def set_visit_field(self, key: TrackKey, field: str, value: bytes) -> None:
        self._step.write("HSET", self._keys.visit(*key), field, value)
        self._touched.add(key)

    def save_visit(self, visit: Visit) -> None:
        self.set_visit_field(visit.key, "record", encode(visit))
        if visit.identity is not None:
            self._step.write("ZADD", self._keys.recent, "GT", visit.end_s, visit.identity)
            self._step.keep(self._keys.identity(visit.identity), self._keys.identities, self._keys.recent)

    def delete_visit(self, key: TrackKey) -> None:
        self._step.write("DEL", self._keys.visit(*key))
        self._step.write("ZREM", self._keys.visits, track_member(key))
        self._touched.discard(key)

    def delete_events(self, tracks: Iterable[TrackKey]) -> None:
        for fields in self._site.redis.batch(("HKEYS", self._keys.visit(*key)) for key in tracks):
            for field in map(bytes.decode, fields):
                if field.startswith(EVENT_FIELD):
                    self._step.write("XDEL", self._keys.events, field.removeprefix(EVENT_FIELD))

    def save_identity(self, identity: int, visits: Sequence[Visit]) -> None:
        """An identity without visits is deleted."""
        step, keys = self._step, self._keys
        if visits:
            step.write("HSET", keys.identity(identity), "tracks", encode([visit.key for visit in visits]))
            step.write("ZADD", keys.identities, identity, identity)
            step.write("ZADD", keys.recent, max(visit.end_s for visit in visits), identity)
            step.keep(keys.identity(identity), keys.identities, keys.recent)
        else:
            step.write("DEL", keys.identity(identity))
            step.write("ZREM", keys.identities, identity)
            step.write("ZREM", keys.recent, identity)

    def save_labels(self, identity: int, labels: dict[str, str]) -> None:
        for label, text in labels.items():
            self._step.write("HSET", self._keys.identity(identity), label, text)
        self._step.keep(self._keys.identity(identity))

    def save_learned(self, learned: dict[str, bytes | None]) -> None:
        """A camera's mean vector expires with the visits: where there are two people, it is those people."""
        for name, record in learned.items():
            key = self._keys.appearance if name.startswith(APPEARANCE) else self._keys.learned
            if record is None:
                self._step.write("HDEL", key, name)
            else:
                self._step.write("HSET", key, name, record)
            self._step.keep(self._keys.appearance)

    def index(self, written_ms: int) -> None:
        """Last in each step: note when the visits were written, which starts their retention anew."""
        for key in self._touched:
            self._step.write("ZADD", self._keys.visits, written_ms, track_member(key))
            self._step.keep(self._keys.visit(*key), self._keys.visits, self._keys.appearance)
        self._touched.clear()
