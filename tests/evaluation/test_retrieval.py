import numpy as np
import pytest

from reidstream.arrays import unit_length
from reidstream.errors import ReidstreamError
from reidstream.evaluation.datasets import Dataset, Tracklet
from reidstream.evaluation.retrieval import retrieval_figures, score_dataset


def seen(*labels):
    return [Tracklet((), label[0], label[1:]) for label in labels]


def test_own_camera_and_unanswerable_queries_do_not_count():
    scores = np.tile([0.9, 0.8, 0.7, 0.6, 0.5], (2, 1))
    figures = retrieval_figures(scores, seen("a1", "z1"), seen("a1", "b1", "a2", "c2", "a3"))
    assert figures == {"rank1": 0, "rank5": 100, "rank10": 100, "mAP": 50}


def test_without_cameras_every_match_counts():
    assert retrieval_figures(np.array([[0.9, 0.1]]), seen("a"), seen("a", "b"))["rank1"] == 100


def test_set_with_no_answers_is_refused():
    with pytest.raises(ReidstreamError, match="another camera"):
        retrieval_figures(np.ones((1, 1)), seen("a1"), seen("a1"))


def test_removing_camera_means_undoes_a_cameras_light():
    people = unit_length(np.random.default_rng(0).normal(size=(6, 16)))
    vectors = unit_length(np.concatenate([people + 3 * people[0], people]))
    dataset = Dataset([], *(seen(*(person + camera for person in "abcdef")) for camera in "12"))
    assert score_dataset(dataset, vectors)["rank1"] < 50
    assert score_dataset(dataset, vectors, centre=True)["rank1"] == 100
