"""The linker's memory and its stored form, changed together."""

import time
from collections.abc import Iterable

from reidstream.bus.cameras import Camera, Linked, read_linked
from reidstream.bus.card import read_card
from reidstream.bus.gallery import (
    GalleryWriter,
    listed_identities,
    read_labels,
    read_learned,
    read_visits,
    written_tracks,
)
from reidstream.bus.keys import FIELD
from reidstream.bus.step import Step
from reidstream.codec import encode
from reidstream.events import Event
from reidstream.linking.linker import Linker
from reidstream.linking.records import Decision, DeclaredLink, TrackKey
from reidstream.messages import Tracks
from reidstream_services.linker.announcer import Announcer


class Ledger:
    def __init__(self, step: Step, links: Iterable[DeclaredLink]) -> None:
        self._step, self._site = step, (site := step.site)
        self.card = read_card(site)
        stored = written_tracks(site)
        visits = list(read_visits(site, stored))
        self.linker = Linker(self.card.calibration if self.card else None, links, visits, read_learned(site))
        self.linked = read_linked(site)
        self.gallery = GalleryWriter(step)
        self._announcer = Announcer(step, self.gallery)
        self._changed: set[str] = set()
        self._new_labels: dict[int, dict[str, str]] = {}
        # Redis erases by itself while no linker runs, which leaves the indexes ahead of the records.
        if len(visits) < len(stored):
            for identity in listed_identities(site):
                self.gallery.save_identity(identity, self.linker.visits_of(identity))

    def follow(self, tracks: Tracks, camera: Camera | None) -> None:
        stamp, name = tracks.stamp, tracks.stamp.camera
        state = self.linked.setdefault(name, Linked())
        online = tracks.kind not in ("offline", "end")
        if tracks.restarted:
            self._end_tracks(name, list(state.tracks))
        if online and not state.online:
            self._announcer.emit(
                "camera.online", stamp.time_s, name, cause="connected" if stamp.live else "file"
            )
        if tracks.step is not None:
            self.linker.observe(name, tracks.step.points)
            self._announcer.sightings(name, state, tracks.step.points)
            for number, jpeg in tracks.thumbnails.items():
                if not state.tracks[number].forgotten:
                    self.gallery.set_visit_field((name, number), "thumbnail", jpeg)
            self._end_tracks(name, tracks.step.ended)
        if not online:
            self._end_tracks(name, list(state.tracks))
            if state.online or state.cause != tracks.cause:
                self._announcer.emit("camera.offline", stamp.time_s, name, cause=tracks.cause)
        state.count(tracks.kind, stamp, time.time())
        state.stamp, state.online, state.ended = stamp, online, tracks.kind == "end"
        state.cause = "" if online else tracks.cause
        if state.ended and camera and not camera.live and camera.epoch == stamp.epoch:
            self._step.write("HSET", self._site.keys.finished, camera.recording, "")
        self._changed.add(name)

    def announce(self, decisions: list[Decision], time_s: float) -> list[Event]:
        for decision in decisions:
            if decision.identity is None or decision.type == "identity.forgotten":
                continue
            for retired in decision.retired:  # an operator's words outlive a merge
                if inherited := self._labels(retired):
                    self.label(decision.identity, inherited | self._labels(decision.identity))
            if decision.camera is not None and decision.track is not None:
                moved = [(decision.camera, decision.track)]
            else:
                moved = [visit.key for visit in self.linker.visits_of(decision.identity)]
            for camera, track in moved:
                if camera in self.linked and track in (tracks := self.linked[camera].tracks):
                    tracks[track].identity = self.linker.identity_of(camera, track)
                    self._changed.add(camera)
        return [self._announcer.decision(decision, time_s, self.linker) for decision in decisions]

    def label(self, identity: int, labels: dict[str, str]) -> None:
        self._new_labels[identity] = self._new_labels.get(identity, {}) | labels

    def conceal(self, tracks: Iterable[TrackKey]) -> None:
        """Say and store no more about those of these tracks that are still open."""
        for camera, number in tracks:
            if track := self.linked.get(camera, Linked()).tracks.get(number):
                track.forgotten, track.identity, track.unreported = True, None, []
                track.latest = track.latest._replace(x=0, y=0, width=0, height=0)
                self._changed.add(camera)

    def save(self) -> None:
        step, keys, changes = self._step, self._site.keys, self.linker.take_changes()
        for key, visit in changes.visits.items():
            if visit is None:
                self.gallery.delete_visit(key)
            else:
                self.gallery.save_visit(visit)
        for identity in sorted(changes.identities):
            self.gallery.save_identity(identity, self.linker.visits_of(identity))
        for identity, labels in self._new_labels.items():
            if self.linker.visits_of(identity):
                self.gallery.save_labels(identity, labels)
        self.gallery.save_learned(changes.learned)
        self.gallery.index(int(time.time() * 1000))
        self._announcer.save()
        for name in self._changed:
            state = self.linked[name]
            step.write("HSET", keys.linked, name, encode(state))
            if state.stamp:
                step.write("XADD", keys.progress(name), "MAXLEN", 1, "*", FIELD, encode(state.stamp.position))
        self._changed, self._new_labels = set(), {}

    def _labels(self, identity: int) -> dict[str, str]:
        return read_labels(self._site, identity) | self._new_labels.get(identity, {})

    def _end_tracks(self, camera: str, numbers: list[int]) -> None:
        for number in numbers:
            if track := self.linked[camera].tracks.pop(number, None):
                self.linker.end(camera, number)
                self._announcer.ended(camera, number, track)
