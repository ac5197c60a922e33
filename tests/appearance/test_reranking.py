import numpy as np
import pytest

from reidstream.appearance.reranking import expand_queries, rerank
from reidstream.arrays import unit_length


def crowd(people=12, each=8, noise=1.0):
    random = np.random.default_rng(0)
    persons = np.tile(np.arange(people), each)
    vectors = random.normal(size=(people, 24))[persons] + noise * random.normal(size=(len(persons), 24))
    return unit_length(vectors[:people]), unit_length(vectors[people:]), persons[people:]


def as_in_the_paper(query, gallery, k1, k2, share):
    vectors = np.concatenate([query, gallery])
    distances = 2 - 2 * vectors @ vectors.T
    distances /= distances.max(axis=1, keepdims=True)
    ranks = distances.argsort(axis=1)

    def mutual(row, k):
        return {other for other in ranks[row, : k + 1] if row in ranks[other, : k + 1]}

    codes = np.zeros_like(distances)
    for row in range(len(vectors)):
        near = mutual(row, k1)
        circles = [mutual(other, round(k1 / 2)) for other in near]
        members = list(near.union(*(one for one in circles if len(one & near) > 2 / 3 * len(one))))
        codes[row, members] = np.exp(-distances[row, members]) / np.exp(-distances[row, members]).sum()
    codes = codes[ranks[:, :k2]].mean(axis=1)
    jaccard = 1 - np.minimum(codes[:, None], codes).sum(2) / np.maximum(codes[:, None], codes).sum(2)
    return ((1 - share) * jaccard + share * distances)[: len(query), len(query) :]


def test_sparse_reranking_equals_the_papers_formulas():
    query, gallery, _ = crowd()
    assert 1 - rerank(query, gallery) == pytest.approx(as_in_the_paper(query, gallery, 20, 6, 0.3), abs=1e-5)


@pytest.mark.parametrize(
    "improve", [lambda q, g: rerank(q, g, k1=8, k2=3), lambda q, g: expand_queries(q, g) @ g.T]
)
def test_neighbourhoods_bring_more_matches_to_the_top(improve):
    query, gallery, persons = crowd()

    def found(scores):
        return (persons[np.argsort(-scores)[:, :7]] == np.arange(len(query))[:, None]).sum()

    assert found(improve(query, gallery)) > found(query @ gallery.T)


@pytest.mark.parametrize("size", [0, 1, 3, 30])
def test_tiny_or_uniform_gallery_gets_finite_scores(size):
    scores = rerank(np.eye(4)[:1], np.tile(np.eye(4)[0], (size, 1)))
    assert scores.shape == (1, size)
    assert np.isfinite(scores).all()
