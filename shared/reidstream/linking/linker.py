"""Give every track an identity, online."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from reidstream.codec import decode, encode
from reidstream.errors import ReidstreamError
from reidstream.linking.calibration import Calibration
from reidstream.linking.comparison import Comparison
from reidstream.linking.gallery import Gallery, in_time
from reidstream.linking.records import Changes, Decision, DeclaredLink, Reason, TrackKey, Visit
from reidstream.observations import TrackPoints

TICK_S = 0.5


class Linker:
    def __init__(
        self,
        calibration: Calibration | None,
        links: Iterable[DeclaredLink] = (),
        visits: Iterable[Visit] = (),
        learned: Mapping[str, bytes] = {},
    ) -> None:
        self._gallery = Gallery(visits)
        self._comparison = Comparison(calibration, learned)
        self._last = decode(learned["last"], int) if "last" in learned else 0
        self._unstored = set(decode(learned["unstored"], list[TrackKey])) if "unstored" in learned else set()
        self._learned: dict[str, bytes | None] = {}

    def observe(self, camera: str, points: TrackPoints) -> None:
        for row, (track, time_s) in enumerate(
            zip(points.tracks.tolist(), points.times_s.tolist(), strict=True)
        ):
            if (camera, track) in self._unstored:
                continue
            visit = self._gallery.visits.get((camera, track))
            visit = visit or Visit(camera, track, time_s, time_s, np.zeros((0, 0), np.float16), [], [])
            visit.end_s = time_s
            if points.qualities[row] > 0 and len(visit.weights) < 6:
                visit.vectors = np.array([*visit.vectors, points.vectors[row]], np.float16)
                visit.weights.append(float(points.qualities[row]))
                visit.poses_deg.append(float(points.poses_deg[row]))
            self._gallery.save(visit)

    def end(self, camera: str, track: int) -> None:
        if visit := self._gallery.visits.get((camera, track)):
            visit.ended = True
            self._gallery.save(visit)

    def decide(self, time_s: float) -> list[Decision]:
        waiting = [v for v in self._gallery.visits.values() if v.identity is None and v.start_s <= time_s - 1]
        return [self._link(visit) for visit in sorted(waiting, key=in_time)]

    def finish(self, time_s: float) -> list[Decision]:
        return self.decide(np.inf)

    def identity_of(self, camera: str, track: int) -> int | None:
        visit = self._gallery.visits.get((camera, track))
        return visit.identity if visit else None

    def visits_of(self, identity: int) -> list[Visit]:
        return list(self._gallery.members.get(identity, ()))

    def merge(self, identities: Sequence[int]) -> list[Decision]:
        kept, *retired = sorted(set(identities))
        for visit in [visit for identity in (kept, *retired) for visit in self._gallery.existing(identity)]:
            self._gallery.assign(visit, kept)
        return [Decision("identity.merged", identity=kept, retired=tuple(retired), remaining=(kept,))]

    def split(self, identity: int, tracks: Sequence[TrackKey]) -> list[Decision]:
        members = self._gallery.existing(identity)
        leaving = [visit for visit in members if visit.key in tracks]
        if not 0 < len(leaving) < len(members):
            raise ReidstreamError(f"Name some, but not all, of the tracks of identity {identity}.")
        new = self._new_identity()
        for visit in leaving:
            self._gallery.assign(visit, new)
        moves = [Decision("identity.revised", *visit.key, new, identity) for visit in leaving]
        return [Decision("identity.split", identity=identity, remaining=(identity, new)), *moves]

    def forget(self, identity: int) -> list[Decision]:
        for visit in self._gallery.existing(identity):
            self._gallery.drop(visit)
            if not visit.ended:
                self._unstored.add(visit.key)
                self._learned["unstored"] = encode(sorted(self._unstored))
        return [Decision("identity.forgotten", identity=identity, retired=(identity,))]

    def expire(self, tracks: Iterable[TrackKey]) -> None:
        for key in tracks:
            if visit := self._gallery.visits.get(key):
                self._gallery.drop(visit)

    def take_changes(self) -> Changes:
        changes = Changes(self._gallery.changed_visits, self._gallery.changed_identities, self._learned)
        self._gallery.changed_visits, self._gallery.changed_identities, self._learned = {}, set(), {}
        return changes

    def _new_identity(self) -> int:
        self._last += 1
        self._learned["last"] = encode(self._last)
        return self._last

    def _link(self, visit: Visit) -> Decision:
        best, odds = 0, 2.0
        for identity, members in sorted(self._gallery.members.items()) if visit.weights else ():
            seen = [other.vectors.mean(0) for other in members if other.weights]
            if seen and not any(o.camera == visit.camera and o.end_s >= visit.start_s for o in members):
                ours, theirs = self._comparison.centre(
                    np.array([visit.vectors.mean(0), np.mean(seen, 0)]), None
                )
                if (found := float(self._comparison.log_odds(ours @ theirs))) > odds:
                    best, odds = identity, found
        if not best:
            self._gallery.assign(visit, self._new_identity())
            return Decision("identity.created", *visit.key, visit.identity)
        last = self._gallery.members[best][-1]
        why = last.camera, visit.start_s - last.end_s, float(1 / (1 + np.exp(2 - odds))), odds, -2.0
        visit.reason = Reason(*why)
        self._gallery.assign(visit, best)
        return Decision("identity.matched", *visit.key, best, None, *why)
