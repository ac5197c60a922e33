"""HOTA, IDF1 and MOTA of MOTChallenge files, computed by TrackEval."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from trackeval.metrics import CLEAR, HOTA, Identity

from reidstream.arrays import Floats
from reidstream.errors import ReidstreamError
from reidstream.evaluation.identity_score import compared_frames, read_rows

Compared: TypeAlias = list[tuple[Floats, Floats, Floats]]  # for each frame: true ids, found ids, their IoUs


def compare_site(truth_dir: Path, result_dir: Path) -> list[Compared]:
    """Each `<camera>.gt.txt` against its `<camera>.txt`."""
    truths = sorted(truth_dir.glob("*.gt.txt"))
    if not truths:
        raise ReidstreamError(f"{truth_dir} holds no <camera>.gt.txt to score against")
    results = [result_dir / (truth.name.removesuffix(".gt.txt") + ".txt") for truth in truths]
    return [
        list(compared_frames(read_rows(truth, 8), read_rows(result, 6)))
        for truth, result in zip(truths, results, strict=True)
    ]


def tracking_figures(cameras: Iterable[Compared]) -> dict[str, float]:
    """Each camera is judged alone, and the counts are pooled."""
    inputs = [_trackeval_input(frames) for frames in cameras]
    found: dict[str, Any] = {}
    for metric in HOTA(), CLEAR({"PRINT_CONFIG": False}), Identity({"PRINT_CONFIG": False}):
        found |= metric.combine_sequences(dict(enumerate(map(metric.eval_sequence, inputs))))
    shares = {
        name: round(100 * float(np.mean(found[name])), 1) for name in ("HOTA", "DetA", "AssA", "IDF1", "MOTA")
    }
    return shares | {
        "switches": int(found["IDSW"]),
        "true_ids": sum(data["num_gt_ids"] for data in inputs),
        "found_ids": sum(data["num_tracker_ids"] for data in inputs),
    }


def score_tracks(truth_dir: Path, result_dir: Path) -> dict[str, dict[str, float]]:
    """`site` plays the cameras end to end, and so demands one identity per person on all of them."""
    cameras = compare_site(truth_dir, result_dir)
    end_to_end = [frame for frames in cameras for frame in frames]
    return {"per_camera": tracking_figures(cameras), "site": tracking_figures([end_to_end])}


def _trackeval_input(frames: Compared) -> dict[str, Any]:
    data: dict[str, Any] = {"num_timesteps": len(frames), "similarity_scores": [frame[2] for frame in frames]}
    for side, name in enumerate(("gt", "tracker")):
        sizes = [len(frame[side]) for frame in frames]
        names, numbers = np.unique([one for frame in frames for one in frame[side]], return_inverse=True)
        data[f"{name}_ids"] = np.split(numbers, np.cumsum(sizes, dtype=int)[:-1])
        data[f"num_{name}_ids"], data[f"num_{name}_dets"] = len(names), len(numbers)
    return data
