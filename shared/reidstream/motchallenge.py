"""MOTChallenge text files: detections in, tracks out."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from reidstream.arrays import Floats, Ints
from reidstream.observations import TrackingStep
from reidstream.outputs import writing
from reidstream.tables import read_table
from reidstream.tracking.smoothing import smooth_boxes

LAST_FRAME = 100_000_000
_BRIDGED_S = 3.0


def read_detections(path: Path) -> tuple[Ints, Floats, Floats]:
    """Frames (M,), boxes_xyxy (M, 4) and scores (M,) of `frame,id,x,y,w,h,score` rows, in frame order."""
    table = read_table(path, ("frame", "id", "x", "y", "w", "h", "score"), by_position=True)
    frames = table.numbers("frame")
    for row in np.flatnonzero(~((frames >= 1) & (frames <= LAST_FRAME) & (frames == np.round(frames)))):
        raise table.error(int(row), f"frame {frames[row]:g} is not a whole number from 1 to {LAST_FRAME:,}.")
    boxes = np.column_stack([table.numbers(column) for column in "xywh"])
    boxes[:, 2:] += boxes[:, :2]
    order = np.argsort(frames, kind="stable")
    return frames[order].astype(np.int64), boxes[order], table.numbers("score")[order]


def write_tracks(
    path: Path, frames: Ints, tracks: Ints, identities: Ints, boxes_xyxy: Floats, scores: Floats, fps: float
) -> None:
    """Write M sightings as smoothed rows for every frame within each track, no identity twice in a frame."""
    pieces = [np.empty((0, 8))]
    for rows in _walks(frames, tracks, identities, boxes_xyxy, fps):
        seen = frames[rows]
        every = np.arange(seen[0], seen[-1] + 1)
        boxes = smooth_boxes(seen, boxes_xyxy[rows], scores[rows], fps)
        identity, guessed = np.full(len(every), identities[rows[0]]), ~np.isin(every, seen)
        pieces.append(
            np.column_stack([every, identity, boxes, np.interp(every, seen, scores[rows]), guessed])
        )
    table = np.concatenate(pieces)
    # Where two tracks of one identity share a frame, a sighting comes before a guess, and the first is kept.
    table = table[np.lexsort((table[:, 7], table[:, 1], table[:, 0]))]
    table = table[np.diff(table[:, :2], axis=0, prepend=-1).any(axis=1)]
    table[:, 4:6] -= table[:, 2:4]
    with writing(path):
        np.savetxt(path, table[:, :7], "%d,%d,%.2f,%.2f,%.2f,%.2f,%.3f,-1,-1,-1")


def write_steps(path: Path, steps: Iterable[TrackingStep], fps: float) -> None:
    """Write a tracker's output with each track as its own identity."""
    seen = [(p.frames, p.tracks, p.boxes_xyxy, p.scores) for p in (step.points for step in steps)]
    frames, tracks, boxes_xyxy, scores = (np.concatenate(column) for column in zip(*seen, strict=True))
    write_tracks(path, frames, tracks, tracks, boxes_xyxy, scores, fps)


def _walks(frames: Ints, tracks: Ints, identities: Ints, boxes_xyxy: Floats, fps: float) -> Iterator[Ints]:
    """The rows of each track, joined to those of a track of the same identity that soon goes on from it."""
    order = np.lexsort((frames, tracks))
    pieces = np.split(order, np.flatnonzero(np.diff(tracks[order])) + 1) if len(order) else []
    walk: list[Ints] = []
    for rows in sorted(pieces, key=lambda rows: (identities[rows[0]], frames[rows[0]])):
        if walk:
            last, first = walk[-1][-1], rows[0]
            gap_s, height = (frames[first] - frames[last]) / fps, boxes_xyxy[last, 3] - boxes_xyxy[last, 1]
            near = np.abs(boxes_xyxy[first] - boxes_xyxy[last]).max() < (0.5 + gap_s) * height
            if not (identities[first] == identities[last] and 0 < gap_s <= _BRIDGED_S and near):
                yield np.concatenate(walk)
                walk = []
        walk.append(rows)
    if walk:
        yield np.concatenate(walk)
