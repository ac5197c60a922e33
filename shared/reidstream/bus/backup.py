"""A gallery as one ZIP file of msgpack members, and back."""

import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from reidstream.bus import gallery
from reidstream.bus.cameras import Linked, Tracked
from reidstream.bus.card import EmbedderCard, claim_card, read_card
from reidstream.bus.site import FORMAT, Site
from reidstream.bus.step import Step
from reidstream.bus.subscription import last_event_id
from reidstream.bus.workers import Worker
from reidstream.codec import decode, encode
from reidstream.errors import ReidstreamError
from reidstream.events import EventId
from reidstream.linking.records import Visit
from reidstream.messages import Stamp
from reidstream.outputs import replacing, writing

_HEADER = "site.msgpack"
_PAGE = 1000


class Header(Struct):
    format: int
    embedder: EmbedderCard | None = None
    learned: dict[str, bytes] = {}
    labels: dict[int, dict[str, str]] = {}
    finished: list[str] = []
    last_event: str = "0-0"


class SavedVisit(Struct):
    visit: Visit
    thumbnail: bytes | None


def back_up(site: Site, path: Path) -> int:
    """Safe while the site runs. Returns the number of identities."""
    tracks, identities = gallery.written_tracks(site), set()
    with writing(path), replacing(path) as draft:
        draft.touch(mode=0o600)
        with zipfile.ZipFile(draft, "w") as archive:
            for first in range(0, len(tracks), _PAGE):
                stored = gallery.read_visit_fields(site, tracks[first : first + _PAGE], "record", "thumbnail")
                page = [SavedVisit(decode(record, Visit), jpeg) for record, jpeg in stored if record]
                identities |= {saved.visit.identity for saved in page if saved.visit.identity is not None}
                archive.writestr(f"visits/{first:09}.msgpack", encode(page))
            labels = {one: found for one in sorted(identities) if (found := gallery.read_labels(site, one))}
            finished = list(site.redis.hash(site.keys.finished))
            # Read last, so that the counter of identities is past all of those above.
            learned = gallery.read_learned(site)
            header = Header(FORMAT, read_card(site), learned, labels, finished, last_event_id(site))
            archive.writestr(_HEADER, encode(header))
    return len(identities)


def restore(site: Site, path: Path) -> int:
    """Into a site that has never run. Retention starts anew. Returns the number of identities."""
    header, members, latest = _read_whole(path)
    site.check()
    with Worker(site, "linker") as worker:
        if last_event_id(site) != "0-0":
            raise ReidstreamError(f"site {site.name} has been used. Restore into a new --site or --state.")
        if not worker.acquire(site.keys.lease("linker")):
            raise ReidstreamError(f"site {site.name} has a linker running. Stop it while you restore.")
        if header.embedder:
            claim_card(site, header.embedder)
        step = Step(worker)
        writer = gallery.GalleryWriter(step)
        writer.save_learned(dict(header.learned))
        for camera, (track, time_s) in latest.items():  # what comes next is numbered and timed after these
            stamp = Stamp(camera, 0, 0, False, time_s, 0, (0, 0))
            step.write("HSET", site.keys.tracked, camera, encode(Tracked(last_track=track)))
            step.write("HSET", site.keys.linked, camera, encode(Linked(stamp, ended=True)))
        for page in _pages(path):
            for saved in page:
                saved.visit.ended = True
                writer.save_visit(saved.visit)
                if saved.thumbnail:
                    writer.set_visit_field(saved.visit.key, "thumbnail", saved.thumbnail)
            writer.index(int(time.time() * 1000))
            step.commit()
        for count, (identity, visits) in enumerate(members.items(), 1):
            writer.save_identity(identity, sorted(visits, key=lambda visit: (visit.start_s, visit.key)))
            writer.save_labels(identity, header.labels.get(identity, {}))
            if count % _PAGE == 0:
                step.commit()
        for recording in header.finished:
            step.write("HSET", site.keys.finished, recording, "")
        # Last, so that a restore which was cut short can be run again.
        last_event = EventId(int(time.time() * 1000), EventId.parse(header.last_event).number)
        step.write("HSET", site.keys.meta, "last_event", str(last_event))
        step.commit()
    return len(members)


def _read_whole(path: Path) -> tuple[Header, dict[int, list[Visit]], dict[str, tuple[int, float]]]:
    """Finds any damage first. Gives each identity's visits, and each camera's last track and time."""
    members: dict[int, list[Visit]] = {}
    latest: dict[str, tuple[int, float]] = {}
    try:
        with zipfile.ZipFile(path) as archive:
            header = decode(archive.read(_HEADER), Header)
        if header.format != FORMAT:
            raise ReidstreamError(f"{path} is in format {header.format}, not {FORMAT}. Upgrade reidstream.")
        for visit in (saved.visit for page in _pages(path) for saved in page):
            track, time_s = latest.get(visit.camera, (0, 0.0))
            latest[visit.camera] = max(track, visit.track), max(time_s, visit.end_s)
            if visit.identity is not None:
                members.setdefault(visit.identity, []).append(visit)
    except OSError as error:
        raise ReidstreamError(f"cannot read {path}: {error.strerror}.") from None
    except (zipfile.BadZipFile, KeyError, EOFError, msgspec.DecodeError) as error:
        raise ReidstreamError(f"{path} is not a whole backup ({error}).") from None
    return header, members, latest


def _pages(path: Path) -> Iterator[list[SavedVisit]]:
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name != _HEADER:
                yield decode(archive.read(name), list[SavedVisit])
