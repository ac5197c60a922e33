"""Give every track an identity, online."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from reidstream.linking import operators
from reidstream.linking.adaptation import Adaptation
from reidstream.linking.agenda import FIRST_LOOK_S, Agenda
from reidstream.linking.announcements import Announcements
from reidstream.linking.calibration import Calibration
from reidstream.linking.comparison import Comparison
from reidstream.linking.gallery import Gallery
from reidstream.linking.index import sign_code
from reidstream.linking.knowledge import Knowledge
from reidstream.linking.learned import Learned
from reidstream.linking.overlaps import Overlaps
from reidstream.linking.paths import add_spot
from reidstream.linking.places import Places
from reidstream.linking.records import Box, Changes, Decision, DeclaredLink, TrackKey, Visit
from reidstream.linking.review import Review
from reidstream.linking.routes import Routes
from reidstream.linking.views import add_crop
from reidstream.observations import TrackPoints

TICK_S = 0.5
FINISH_AHEAD_S = 150.0


class Linker:
    """Rebuilt from what `take_changes` gave, it goes on with the same decisions."""

    def __init__(
        self,
        calibration: Calibration | None,
        links: Iterable[DeclaredLink] = (),
        visits: Iterable[Visit] = (),
        learned: Mapping[str, bytes] = {},
    ) -> None:
        self._learned = Learned(learned)
        self._gallery = Gallery(visits, self._learned)
        self._agenda = Agenda(self._gallery)
        self._routes = Routes(self._learned, links)
        self._comparison = Comparison(calibration, learned)
        self._adaptation = Adaptation(self._comparison, self._gallery, self._learned)
        self._places = Places(self._learned)
        self._overlaps = Overlaps(self._gallery, self._comparison, self._learned)
        self._known = Knowledge(self._gallery, self._comparison, self._routes, self._places, self._overlaps)
        self._unstored = set(self._learned.read_one("unstored", list[TrackKey]) or ())

    def observe(self, camera: str, points: TrackPoints) -> None:
        columns = points.tracks, points.times_s, points.boxes_xyxy, points.qualities, points.poses_deg
        for row, (track, time_s, corners, quality, pose_deg) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True)
        ):
            box = _as_box(*corners)
            if (visit := self._gallery.visits.get((camera, track))) is None:
                if (camera, track) in self._unstored:
                    continue
                visit = Visit(camera, track, time_s, time_s, np.zeros((0, 0), np.float16), [], [], box, box)
                self._gallery.add(visit)
                self._agenda.bring_forward(visit, time_s + FIRST_LOOK_S)
            elif time_s > visit.end_s:
                self._extend(visit, time_s, box)
            if box:
                add_spot(visit, time_s, box)
            if quality > 0:
                if not visit.weights:
                    self._agenda.bring_forward(visit, max(time_s + TICK_S, visit.start_s + FIRST_LOOK_S))
                add_crop(visit, points.vectors[row], quality, pose_deg, time_s)
            self._gallery.save(visit)

    def end(self, camera: str, track: int) -> None:
        if visit := self._gallery.visits.get((camera, track)):
            visit.ended = True
            self._agenda.bring_forward(visit, visit.end_s)
            self._gallery.save(visit)
        elif (camera, track) in self._unstored:
            self._set_unstored(self._unstored - {(camera, track)})

    def next_due_s(self) -> float | None:
        """Until then `decide` has nothing to do."""
        return self._agenda.next_due_s()

    def decide(self, time_s: float) -> list[Decision]:
        return self._think(time_s, time_s)

    def finish(self, time_s: float) -> list[Decision]:
        """All sources have ended or gone quiet: do now what the next minutes' ticks would have done."""
        waiting = [visit.due_s or 0.0 for visit in self._gallery.visits.values() if visit.identity is None]
        return self._think(time_s, max([time_s + FINISH_AHEAD_S, *waiting]))

    def identity_of(self, camera: str, track: int) -> int | None:
        visit = self._gallery.visits.get((camera, track))
        return visit.identity if visit else None

    def visits_of(self, identity: int) -> list[Visit]:
        return list(self._gallery.members.get(identity, ()))

    def merge(self, identities: Sequence[int]) -> list[Decision]:
        return operators.merge(self._gallery, identities)

    def split(self, identity: int, tracks: Sequence[TrackKey]) -> list[Decision]:
        return operators.split(self._gallery, identity, tracks)

    def forget(self, identity: int) -> list[Decision]:
        visits = self._gallery.existing(identity)
        for visit in visits:
            self._unlearn(visit)
        self._drop(visits)
        self._adaptation.refit()
        return [Decision("identity.forgotten", identity=identity, retired=(identity,))]

    def expire(self, tracks: Iterable[TrackKey]) -> None:
        visits = [visit for key in sorted(set(tracks)) if (visit := self._gallery.visits.get(key))]
        self._drop(visits)
        for visit in visits:
            self._adaptation.note_change(visit.camera)
        self._adaptation.refresh()

    def take_changes(self) -> Changes:
        gallery = self._gallery
        changes = Changes(gallery.changed_visits, gallery.changed_identities, self._learned.take_changes())
        gallery.changed_visits, gallery.changed_identities = {}, set()
        return changes

    def _extend(self, visit: Visit, time_s: float, box: Box | None) -> None:
        # A track that was lost may come back after its identity has gone to a newer one in its camera.
        for other in reversed(self._gallery.members.get(visit.identity or 0, ())):
            if other.start_s <= visit.end_s:
                break
            if other.camera == visit.camera:
                self._agenda.bring_forward(other, time_s)
        visit.end_s, visit.last_box = time_s, box
        self._gallery.index.extend(visit)
        if visit.due_s is None:
            self._agenda.bring_forward(visit, time_s + FIRST_LOOK_S)

    def _think(self, time_s: float, until_s: float) -> list[Decision]:
        announcements = Announcements(self._gallery)
        if (first_s := self.next_due_s()) is None or first_s > until_s:
            return []
        self._adaptation.gather_crowd()
        for visit, due_s in self._agenda.take_due(until_s):
            for displaced in self._review(visit, time_s, max(due_s, time_s), announcements):
                self._review(displaced, time_s, None, announcements)
        self._adaptation.refresh()
        return announcements.decisions()

    def _review(
        self, visit: Visit, time_s: float, due_s: float | None, announcements: Announcements
    ) -> list[Visit]:
        """Returns the visits that lost their place to this one."""
        if visit.weights:
            visit.code = sign_code(self._comparison.points([visit])[0][0])
        if visit.identity is None:
            self._routes.count_visit(visit.camera)
        self._unlearn(visit)
        review = Review(visit, time_s, self._known)
        # A look ahead of its time is the last word for now, so there is no flicker to guard against.
        reluctant = due_s is None or due_s <= time_s
        groups = review.regrouping(reluctant) or ([[visit]] if visit.identity is None else [])
        for member, reason in review.reasons():
            member.reason = reason
            self._gallery.save(member)
        visit.origins = review.origins()
        self._routes.count(visit.origins, visit.camera)
        self._places.learn(visit, self._gallery.visits)
        announcements.regroup(groups)
        self._gallery.index.put(visit)
        self._adaptation.note_change(visit.camera)
        if due_s is not None:
            self._agenda.postpone(visit, due_s, review.certainty())
        for other in self._overlaps.hint(visit, review.lookalike) if review.lookalike else ():
            self._agenda.bring_forward(other, time_s + TICK_S)
        return [group[0] for group in groups[2:]]

    def _unlearn(self, visit: Visit) -> None:
        self._routes.count(visit.origins, visit.camera, -1)
        self._places.unlearn(visit)
        visit.origins = ()

    def _drop(self, visits: Sequence[Visit]) -> None:
        for visit in visits:
            self._gallery.drop(visit)
            self._comparison.release(visit)
        if still_open := {visit.key for visit in visits if not visit.ended}:
            self._set_unstored(self._unstored | still_open)

    def _set_unstored(self, tracks: set[TrackKey]) -> None:
        self._unstored = tracks
        self._learned.write(sorted(tracks) or None, "unstored")


def _as_box(left: float, top: float, right: float, bottom: float) -> Box | None:
    return (left, top, right, bottom) if 0 < right - left < math.inf and 0 < bottom - top < math.inf else None
