"""An embedder's accuracy, on clean and on spoilt crops, and its time beside OSNet x0.25's.

python -m benchmarks.embedder [DATASETS [EMBEDDER]]

DATASETS holds market/, viper/ and cuhk01/. Without it, only the time is measured.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from reidstream.appearance import load_embedder
from reidstream.arrays import Pixels
from reidstream.evaluation.datasets import load_test_set
from reidstream.evaluation.embedding import embed_tracklets
from reidstream.evaluation.retrieval import METHODS, score_dataset
from reidstream.video.pictures import read_picture

SPOILERS: dict[str, Callable[[Pixels], Pixels]] = {
    "dark": lambda crop: crop // 4,
    "tinted": lambda crop: cv2.multiply(crop, (1.15, 1.0, 0.7, 0)),
    "grey": lambda crop: cv2.cvtColor(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB),
    "blurred": lambda crop: cv2.GaussianBlur(crop, (0, 0), len(crop) / 64),
    "32 pixels tall": lambda crop: cv2.resize(crop, (12, 32), interpolation=cv2.INTER_AREA),
    "upper half": lambda crop: crop[: len(crop) // 2],
}


def accuracy(datasets: Path, name: str) -> None:
    embedder = load_embedder(name)
    for folder in ("market", "cuhk01", "viper"):
        dataset = load_test_set(datasets / folder)
        vectors = embed_tracklets(embedder, dataset.query + dataset.gallery)
        for method in METHODS if folder == "market" else ["cosine"]:
            print(folder, method, score_dataset(dataset, vectors, method))
        print(folder, "camera means removed", score_dataset(dataset, vectors, centre=True))
    queries = [read_picture(tracklet.paths[0]) for tracklet in dataset.query]
    for damage, spoil in SPOILERS.items():
        vectors[: len(queries)] = embedder.embed([spoil(crop) for crop in queries])
        print(f"viper, one camera {damage}", score_dataset(dataset, vectors, centre=True))


def speed(name: str) -> None:
    import torch

    from reidstream.training.embedder.networks import build_network

    torch.set_num_threads(1)
    embedder, osnet = load_embedder(name), build_network("osnet-x0.25").eval()
    crops = list(np.random.default_rng(0).integers(0, 255, (8, 200, 80, 3), np.uint8))
    batch = torch.randn(8, 3, *osnet.size_hw)
    jobs = {
        f"{name}, resizing included": lambda: embedder.embed(crops),
        "OSNet x0.25 in torch, singly": lambda: [osnet(one[None]) for one in batch],
        "OSNet x0.25 in torch, 8 at once": lambda: osnet(batch),
    }
    with torch.inference_mode():
        rounds = [[cpu_seconds(job) for job in jobs.values()] for _ in range(30)]
    for label, seconds in zip(jobs, np.median(rounds, axis=0), strict=True):
        print(f"{label}: {1000 * seconds / len(crops):.2f} ms of CPU a crop")


def cpu_seconds(job: Callable[[], object]) -> float:
    started_s = time.process_time()
    job()
    return time.process_time() - started_s


if __name__ == "__main__":
    chosen = sys.argv[2] if len(sys.argv) > 2 else "default"
    speed(chosen)
    if len(sys.argv) > 1:
        accuracy(Path(sys.argv[1]), chosen)
