import numpy as np
import pytest

from reidstream.appearance.metric import fit_pool, shipped_pool
from reidstream.appearance.pose import UNKNOWN
from reidstream.errors import ReidstreamError


def sightings(seed, people=300):
    """Two of the six values are mostly noise, and each pose shifts another of the rest."""
    random = np.random.default_rng(seed)
    persons, bins = np.repeat(np.arange(people), 4), random.integers(0, 3, people * 4)
    noise = [3, 3, 0.2, 0.2, 0.2, 0.2] * random.normal(size=(len(persons), 6))
    vectors = random.normal(size=(people, 6))[persons] + noise + 4 * np.eye(6)[bins + 2]
    return vectors, persons, np.tile(np.arange(4), people), bins


def test_knowing_the_poses_finds_more_people_than_one_metric_and_one_metric_more_than_none():
    pool = fit_pool(*sightings(0))
    vectors, _, _, bins = sightings(1)
    first, second, unknown = vectors[::4], vectors[1::4], np.full(300, UNKNOWN)
    plain, general, posed = (
        np.mean(scores.argmax(axis=1) == np.arange(300))
        for scores in (
            -np.linalg.norm(first[:, None] - second, axis=2),
            pool.log_likelihood_ratios(first, unknown, second, unknown),
            pool.log_likelihood_ratios(first, bins[::4], second, bins[1::4]),
        )
    )
    assert plain < general < posed - 0.05


def test_three_bins_give_six_metrics_and_a_general_one():
    assert len(shipped_pool("histogram-256").matrices) == 6 + 1


def test_comparison_is_symmetric_and_unknown_poses_add_nothing():
    pool, (vectors, _, _, bins) = fit_pool(*sightings(0)), sightings(1, people=5)
    bins[:2] = UNKNOWN
    evidence = pool.pose_evidence(vectors, bins, vectors, bins)
    assert evidence == pytest.approx(evidence.T, abs=1e-3)
    assert evidence[:2, :2] == pytest.approx(0, abs=1e-4)


def test_too_few_people_are_refused():
    with pytest.raises(ReidstreamError, match="many people"):
        fit_pool(*sightings(0, people=3))
