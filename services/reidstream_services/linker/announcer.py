"""Turns tracks and decisions into events."""

import time
from typing import Any

from msgspec.structs import asdict

from reidstream.bus.cameras import Linked, OpenTrack
from reidstream.bus.gallery import EVENT_FIELD, GalleryWriter
from reidstream.bus.keys import FIELD
from reidstream.bus.step import Step
from reidstream.bus.subscription import last_event_id
from reidstream.codec import encode
from reidstream.events import VERSION, Event, EventId, EventType, PathPoint
from reidstream.linking.linker import Linker
from reidstream.linking.records import Decision, TrackKey
from reidstream.observations import TrackPoints

UPDATE_EVERY_S = 1.0


class Announcer:
    def __init__(self, step: Step, gallery: GalleryWriter) -> None:
        self._step, self._gallery, self._keys = step, gallery, step.site.keys
        self._saved = self._last = EventId.parse(last_event_id(step.site))

    def emit(
        self,
        kind: EventType,
        time_s: float,
        camera: str | None = None,
        track: int | None = None,
        identity: int | None = None,
        *,
        about: TrackKey | None = None,
        **details: Any,
    ) -> Event:
        """The event is erased when its track, or else the track that it is `about`, is forgotten."""
        self._last = EventId(max(self._last.written_ms, int(time.time() * 1000)), self._last.number + 1)
        event = Event(str(self._last), VERSION, kind, time_s, camera, track, identity, **details)
        self._step.write("XADD", self._keys.events, event.id, FIELD, encode(event))
        if owner := (camera, track) if camera is not None and track is not None else about:
            self._gallery.set_visit_field(owner, EVENT_FIELD + event.id, b"")
        return event

    def decision(self, decision: Decision, time_s: float, linker: Linker) -> Event:
        details = {name: value for name, value in asdict(decision).items() if value not in (None, ())}
        for name in details.keys() & {"retired", "remaining"}:
            details[name] = list(details[name])
        visits = linker.visits_of(decision.identity) if decision.track is None and decision.identity else []
        return self.emit(details.pop("type"), time_s, about=visits[0].key if visits else None, **details)

    def sightings(self, camera: str, state: Linked, points: TrackPoints) -> None:
        columns = points.tracks, points.times_s, points.frames, points.boxes_xyxy, points.scores
        seen: dict[int, OpenTrack] = {}
        started = set()
        for number, time_s, frame, (left, top, right, bottom), score in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            box = round(left, 2), round(top, 2), round(right - left, 2), round(bottom - top, 2)
            point = PathPoint(time_s, frame, *box, round(score, 3))
            if number not in state.tracks:
                state.tracks[number] = OpenTrack(point, [], time_s)
                started.add(number)
            if not (track := state.tracks[number]).forgotten:
                track.latest, seen[number] = point, track
                track.unreported.append(point)
        for number, track in seen.items():
            if number in started:
                self._report("track.started", camera, number, track)
            elif track.latest.time - track.reported_s >= UPDATE_EVERY_S:
                self._report("track.updated", camera, number, track)

    def ended(self, camera: str, number: int, track: OpenTrack) -> None:
        if not track.forgotten:
            self._report("track.ended", camera, number, track)

    def save(self) -> None:
        if self._last != self._saved:
            self._step.write("HSET", self._keys.meta, "last_event", str(self._last))
            self._step.keep(self._keys.events)
            self._saved = self._last

    def _report(self, kind: EventType, camera: str, number: int, track: OpenTrack) -> None:
        path, track.unreported, track.reported_s = track.unreported, [], track.latest.time
        time_s = path[0].time if kind == "track.started" else track.latest.time
        self.emit(kind, time_s, camera, number, track.identity, box=track.latest[2:6], path=path)
