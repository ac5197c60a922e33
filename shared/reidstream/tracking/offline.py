"""Run a tracker over boxes that are all known beforehand."""

from collections.abc import Iterator

import numpy as np

from reidstream.arrays import Floats, Ints
from reidstream.errors import ReidstreamError
from reidstream.observations import Detections, TrackingStep
from reidstream.tracking.tracker import LONGEST_STEP_S, Tracker


def track_boxes(
    tracker: Tracker,
    frames: Ints,
    boxes_xyxy: Floats,
    scores: Floats,
    fps: float,
    size: tuple[int, int],
    every: int = 1,
) -> Iterator[TrackingStep]:
    """Show the tracker every Nth frame, and the last, of M boxes in frame order."""
    if every / fps > LONGEST_STEP_S:
        raise ReidstreamError(
            f"frames {every / fps:g} s apart are too few to track: {LONGEST_STEP_S:.0f} s is the most."
        )
    frame, last = 1, int(frames.max(initial=1))
    while True:
        start, stop = np.searchsorted(frames, (frame, frame + 1))
        no_vectors = np.zeros((stop - start, 0), np.float32), np.zeros(stop - start, np.float32)
        detections = Detections(boxes_xyxy[start:stop], scores[start:stop], *no_vectors)
        yield tracker.update(detections, (frame - 1) / fps, frame, size)
        if frame == last:
            break
        steps = max((int(frames[stop]) - frame) // every, 1) if tracker.idle else 1
        frame = min(frame + steps * every, last)
    yield tracker.finish()
