"""A run's events, read back as tracks under their final identities."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np

from reidstream.events import Event, PathPoint
from reidstream.motchallenge import write_tracks

EVENTS_FILE = "events.jsonl"
_COLUMNS = len(PathPoint._fields)


@dataclass
class Track:
    camera: str
    number: int
    identity: int | None = None
    points: "array[float]" = field(default_factory=lambda: array("d"))  # PathPoints, end to end

    @property
    def start_s(self) -> float:
        return self.points[0]

    @property
    def end_s(self) -> float:
        return self.points[-_COLUMNS]


def read_events(folder: Path) -> Iterator[Event]:
    with (folder / EVENTS_FILE).open("rb") as lines:
        yield from map(msgspec.json.Decoder(Event).decode, lines)


def final_tracks(events: Iterable[Event]) -> list[Track]:
    """In order of their start. Tracks that are undecided or forgotten are left out."""
    tracks: dict[tuple[str, int], Track] = {}
    members: dict[int, list[Track]] = defaultdict(list)  # all that ever had the identity
    for event in events:
        if event.camera is not None and event.track is not None:
            track = tracks.setdefault((event.camera, event.track), Track(event.camera, event.track))
            for point in event.path or ():
                track.points.extend(point)
            if event.identity is not None and event.identity != track.identity:
                track.identity = event.identity
                members[event.identity].append(track)
        elif event.type in ("identity.merged", "identity.forgotten"):
            for retired in event.retired or ():
                for track in members.pop(retired, ()):
                    if track.identity == retired:
                        track.identity = event.identity if event.type == "identity.merged" else None
                        members[track.identity or 0].append(track)
    kept = [track for track in tracks.values() if track.identity is not None and track.points]
    return sorted(kept, key=lambda track: (track.start_s, track.camera, track.number))


def write_camera_files(folder: Path, cameras: Iterable[str], tracks: list[Track]) -> None:
    """One MOTChallenge file for each camera, even if it saw nobody."""
    seen_by: dict[str, list[Track]] = {camera: [] for camera in cameras}
    for track in tracks:
        seen_by.get(track.camera, []).append(track)
    for camera, seen in seen_by.items():
        paths = [np.frombuffer(track.points).reshape(-1, _COLUMNS) for track in seen]
        points, lengths = np.concatenate([np.empty((0, _COLUMNS)), *paths]), [len(path) for path in paths]
        spans = sum((path[-1, :2] - path[0, :2] for path in paths), np.zeros(2))
        write_tracks(
            folder / f"{camera}.txt",
            frames=points[:, 1].astype(int),
            tracks=np.repeat(np.array([track.number for track in seen], int), lengths),
            identities=np.repeat(np.array([track.identity for track in seen], int), lengths),
            boxes_xyxy=np.hstack([points[:, 2:4], points[:, 2:4] + points[:, 4:6]]),
            scores=points[:, 6],
            fps=spans[1] / spans[0] if spans.min() > 0 else 1.0,
        )
