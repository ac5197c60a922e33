"""HOTA, IDF1 and identity switches of MOTChallenge files, by TrackEval."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from trackeval.metrics import CLEAR, HOTA, Identity

from reidstream.arrays import Floats
from reidstream.evaluation.identity_score import compared_frames, read_rows

Compared = list[tuple[Floats, Floats, Floats]]  # for each frame: true ids, found ids, their IoUs


class Scores(NamedTuple):
    hota: float
    idf1: float
    switches: int
    tracks: int

    def __str__(self) -> str:
        return f"HOTA {self.hota:4.1f}  IDF1 {self.idf1:4.1f}  switches {self.switches:3}  tracks {self.tracks:3}"


def compare_site(site: Path, results: Path) -> list[Compared]:
    """For each labelled camera."""
    return [
        list(compared_frames(read_rows(truth, 8), read_rows(results / truth.name.replace(".gt", ""), 6)))
        for truth in sorted(site.glob("*.gt.txt"))
    ]


def score(cameras: Iterable[Compared]) -> Scores:
    """Each camera is judged alone, and the counts are pooled."""
    inputs, found = [_trackeval_input(frames) for frames in cameras], {}
    for metric in HOTA(), CLEAR({"PRINT_CONFIG": False}), Identity({"PRINT_CONFIG": False}):
        found |= metric.combine_sequences(
            {key: metric.eval_sequence(data) for key, data in enumerate(inputs)}
        )
    tracks = sum(data["num_tracker_ids"] for data in inputs)
    return Scores(100 * found["HOTA"].mean(), 100 * found["IDF1"], int(found["IDSW"]), tracks)


def ceiling(cameras: Iterable[Compared]) -> float:
    """IDF1 if a perfect linker gave each track to the person whom it shows most."""
    right = boxes = 0
    for frames in cameras:
        hits = [
            [(true[a], found[b]) for a, b in np.argwhere(overlap >= 0.5)] for true, found, overlap in frames
        ]
        counts = Counter(pair for pairs in hits for pair in pairs)
        owners = {track: person for (person, track), _ in reversed(counts.most_common())}
        right += sum(len({person for person, track in pairs if owners[track] == person}) for pairs in hits)
        boxes += sum(len(true) + len(found) for true, found, _ in frames)
    return 200 * right / max(boxes, 1)


def _trackeval_input(frames: Compared) -> dict[str, Any]:
    data: dict[str, Any] = {"num_timesteps": len(frames), "similarity_scores": [frame[2] for frame in frames]}
    for side, name in enumerate(("gt", "tracker")):
        sizes = [len(frame[side]) for frame in frames]
        names, numbers = np.unique([one for frame in frames for one in frame[side]], return_inverse=True)
        data[f"{name}_ids"] = np.split(numbers, np.cumsum(sizes)[:-1])
        data[f"num_{name}_ids"], data[f"num_{name}_dets"] = len(names), len(numbers)
    return data
