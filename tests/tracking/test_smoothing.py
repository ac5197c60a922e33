import numpy as np
import pytest
from scipy.linalg import solveh_banded

from reidstream.tracking import smoothing


@pytest.mark.parametrize("count", [1, 2, 3, 47, 48, 49, 97, 1000])
def test_tracks_of_any_length_are_smoothed_as_by_an_exact_solver(count, monkeypatch):
    random = np.random.default_rng(count)
    frames = np.unique([0, count - 1, *random.integers(0, count, count // 6)])
    boxes = random.normal((100, 100, 160, 260), 8, (len(frames), 4))
    arguments = frames, boxes, random.uniform(0.2, 1, len(frames)), 30.0
    smoothed = smoothing.smooth_boxes(*arguments)
    monkeypatch.setattr(smoothing, "_solve", solveh_banded)
    assert smoothed.shape == (count, 4)
    assert smoothed == pytest.approx(smoothing.smooth_boxes(*arguments), abs=1e-6)
