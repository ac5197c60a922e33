"""Reading people from the stored gallery. A record may expire between any two reads."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from reidstream.bus.cameras import read_linked
from reidstream.bus.gallery import LABELS
from reidstream.bus.site import Site
from reidstream.codec import decode
from reidstream.linking.records import TrackKey
from reidstream.messages import Frame
from reidstream.people import Journey, Preview, Sighting, View, VisitSummary

THUMBNAILS = 3


def identities_in_order(site: Site, after: int, count: int) -> list[int]:
    found = site.redis("ZRANGEBYSCORE", site.keys.identities, f"({after}", "+inf", "LIMIT", 0, count)
    return [int(member) for member in found]


def identities_by_recency(site: Site, after: tuple[float, int] | None, count: int) -> list[tuple[float, int]]:
    """Each with the time of its latest sighting, latest first."""
    key, latest_s = site.keys.recent, after[0] if after else "+inf"
    tied = site.redis("ZCOUNT", key, latest_s, latest_s) if after else 0
    flat = site.redis("ZREVRANGEBYSCORE", key, latest_s, "-inf", "WITHSCORES", "LIMIT", 0, count + tied)
    # Redis orders equal scores by their members' text.
    return [
        (float(score), int(member))
        for member, score in zip(flat[::2], flat[1::2], strict=True)
        if after is None or (float(score), member) < (after[0], b"%d" % after[1])
    ][:count]


class Entry(NamedTuple):
    """An identity's own record."""

    identity: int
    tracks: list[TrackKey]  # in time order
    name: str
    note: str


def read_entries(site: Site, identities: Sequence[int]) -> list[Entry]:
    """Those that exist."""
    stored = site.redis.batch(("HMGET", site.keys.identity(one), "tracks", *LABELS) for one in identities)
    return [
        Entry(identity, decode(tracks, list[TrackKey]), (name or b"").decode(), (note or b"").decode())
        for identity, (tracks, name, note) in zip(identities, stored, strict=True)
        if tracks
    ]


def read_journeys(site: Site, entries: Sequence[Entry], *, brief: bool = False) -> list[Journey]:
    """A brief journey has only its first and latest visits, however long it is."""
    wanted = [keys[:1] + keys[1:][-THUMBNAILS:] if brief else keys for _, keys, _, _ in entries]
    read = _read_summaries(site, [key for keys in wanted for key in keys])
    journeys = []
    for (identity, keys, name, note), some in zip(entries, wanted, strict=True):
        visits = [visit for _ in some if (visit := next(read)) and visit.identity == identity]
        if not visits:
            continue
        if len(some) == len(keys):
            keys = [(visit.camera, visit.track) for visit in visits]
        journey = Journey(
            identity=identity,
            name=name,
            note=note,
            first_s=visits[0].start_s,
            last_s=max(visit.end_s for visit in visits),
            cameras=list(dict.fromkeys(camera for camera, _ in keys)),
            visit_count=len(keys),
            in_view=list(dict.fromkeys(visit.camera for visit in visits if not visit.ended)),
            thumbnails=[visit.thumbnail for visit in visits[::-1] if visit.thumbnail][:THUMBNAILS],
            visits=visits,
        )
        journeys.append(journey)
    return journeys


def read_thumbnail(site: Site, key: TrackKey) -> bytes | None:
    jpeg: bytes | None = site.redis("HGET", site.keys.visit(*key), "thumbnail")
    return jpeg


def read_preview(site: Site, camera: str) -> Preview | None:
    if not (stored := site.frames_redis("GET", site.keys.preview(camera))):
        return None
    frame = decode(stored, Frame)
    return Preview(frame.stamp.time_s, frame.stamp.size, frame.jpeg)


def read_views(site: Site) -> list[View]:
    linked = read_linked(site)
    present = list({track.identity or 0 for state in linked.values() for track in state.tracks.values()})
    stored = site.redis.batch(("HGET", site.keys.identity(identity), "name") for identity in present)
    names = {identity: name.decode() for identity, name in zip(present, stored, strict=True) if name}
    views = []
    for camera, state in sorted(linked.items()):
        people = [
            Sighting(number, one.identity, names.get(one.identity or 0, ""), one.latest.time, one.latest[2:6])
            for number, one in state.tracks.items()
            if not one.forgotten
        ]
        if state.stamp and state.online:
            views.append(View(camera, state.stamp.time_s, state.stamp.size, people))
    return views


def _read_summaries(site: Site, tracks: Sequence[TrackKey]) -> Iterator[VisitSummary | None]:
    keys = [site.keys.visit(*track) for track in tracks]
    replies = site.redis.batch(
        command for key in keys for command in (("HGET", key, "record"), ("HEXISTS", key, "thumbnail"))
    )
    for record, has_thumbnail in zip(replies[::2], replies[1::2], strict=True):
        visit = decode(record, VisitSummary) if record else None
        if visit and has_thumbnail:
            visit.thumbnail = f"/api/visits/{quote(visit.camera, safe='')}/{visit.track}/thumbnail"
        yield visit
