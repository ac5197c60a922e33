"""What metrics and pose bins add on Market-1501, as rank-1. Distractors have no pose, and are left out.

python -m benchmarks.pose_metrics MARKET_DIR ORIENTATION.csv [--embedder E]
"""

import numpy as np
from scipy.sparse import csr_array

from benchmarks.pose_fit import Posed, embed_posed, market_arguments
from reidstream.appearance import load_embedder
from reidstream.appearance.metric import MetricPool, fit_pool
from reidstream.appearance.pose import UNKNOWN, pose_weights
from reidstream.arrays import Floats, Ints, unit_length
from reidstream.evaluation.datasets import load_dataset


def rank_one(scores: Floats, query: Posed, gallery: Posed) -> float:
    same = query.persons[:, None] == gallery.persons
    best = np.where(same & (query.cameras[:, None] == gallery.cameras), -np.inf, scores).argmax(axis=1)
    return 100 * float(np.mean(gallery.persons[best] == query.persons))


def without_poses(crops: Posed) -> Posed:
    return crops._replace(bins=np.full(len(crops.bins), UNKNOWN))


def ratios(pool: MetricPool, first: Posed, second: Posed) -> Floats:
    return pool.log_likelihood_ratios(first.vectors, first.bins, second.vectors, second.bins)


def grouped(crops: Posed) -> tuple[Posed, Ints]:
    """The mean vector of each person, camera and bin, and how many crops are behind it."""
    keys, group, counts = np.unique(
        np.column_stack(crops[1:]), axis=0, return_inverse=True, return_counts=True
    )
    sums = np.zeros((len(keys), crops.vectors.shape[1]), np.float32)
    np.add.at(sums, group, crops.vectors)
    return Posed(sums / counts[:, None], *keys.T), counts


def compare_crops(single: MetricPool, pool: MetricPool, query: Posed, gallery: Posed) -> dict[str, float]:
    distances = pool.distances(query.vectors, query.bins, gallery.vectors, gallery.bins)
    scores = {
        "cosine": query.vectors @ gallery.vectors.T,
        "one KISSME metric": ratios(single, without_poses(query), without_poses(gallery)),
        "the pool, raw distances": -distances,
        "the pool, log-likelihood ratios": ratios(pool, query, gallery),
    }
    return {name: rank_one(found, query, gallery) for name, found in scores.items()}


def compare_tracks(pool: MetricPool, gallery: Posed) -> dict[str, float]:
    """A track here is all of one person's crops on one camera."""
    (tracks, _), (clusters, counts) = grouped(without_poses(gallery)), grouped(gallery)
    owners = np.unique(np.column_stack(clusters[1:3]), axis=0, return_inverse=True)[1]
    shares = csr_array((counts, (owners, np.arange(len(owners)))))
    weights = pose_weights(clusters.bins, clusters.bins)

    def averaged(scores: Floats, weights: Floats) -> Floats:
        return shares @ (shares @ (scores * weights)).T / (shares @ (shares @ weights).T)

    lengths, general = np.linalg.norm(tracks.vectors, axis=1), ratios(pool, tracks, tracks)
    evidence = pool.pose_evidence(clusters.vectors, clusters.bins, clusters.vectors, clusters.bins)
    scores = {
        "cosine of means": unit_length(tracks.vectors) @ unit_length(tracks.vectors).T,
        "pose clusters, weighted": averaged(clusters.vectors @ clusters.vectors.T, weights)
        / np.outer(lengths, lengths),
        "one KISSME metric on means": general,
        "and the pool's evidence from the clusters": general + averaged(evidence, weights),
    }
    return {name: rank_one(found, tracks, tracks) for name, found in scores.items()}


def main() -> None:
    parser = market_arguments(__doc__)
    parser.add_argument("--embedder", default="histogram")
    options = parser.parse_args()
    market, embedder = load_dataset(options.market), load_embedder(options.embedder)
    train, query, gallery = (
        embed_posed(embedder, crops, options.orientations)
        for crops in (market.train, market.query, market.gallery)
    )
    single, pool = fit_pool(*without_poses(train)), fit_pool(*train)
    for unit, figures in (
        ("crops", compare_crops(single, pool, query, gallery)),
        ("tracks", compare_tracks(pool, gallery)),
    ):
        for name, figure in figures.items():
            print(f"{unit:7}{name:44}{figure:5.1f}")


if __name__ == "__main__":
    main()
