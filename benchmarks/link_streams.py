"""The linker on timed streams of crops, beside the fixed threshold that other systems use.

python -m benchmarks.link_streams STREAM_DIR... [--embedder E] [--ideas] [--reliability] [--first N]

A stream is a folder with sightings.csv and truth.csv (camera,track,identity). Vectors are kept beside them.
"""

import argparse
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.link_ideas import IDEAS
from benchmarks.link_threshold import THRESHOLDS, link_by_threshold
from reidstream.appearance import Embedder, load_embedder
from reidstream.linking.linker import Linker
from reidstream.sightings import Sighting, embed_sightings, link_sightings, read_sightings
from reidstream.tables import read_table

Key = tuple[str, str]
BANDS = (0, 0.5, 0.7, 0.9, 0.99, 1.01)


class Stream(NamedTuple):
    sightings: list[Sighting]
    vectors: np.ndarray
    truth: dict[Key, str]


def load_stream(folder: Path, embedder: Embedder, first: int | None = None) -> Stream:
    sightings, kept = read_sightings(folder / "sightings.csv"), folder / f"{embedder.fingerprint}.npy"
    if not kept.exists():
        np.save(kept, np.array(list(embed_sightings(sightings, embedder))))
    columns = ("camera", "track", "identity")
    rows = zip(*map(read_table(folder / "truth.csv", columns).texts, columns), strict=True)
    seen = {(sighting.camera, sighting.track) for sighting in sightings[:first]}
    truth = {(camera, track): person for camera, track, person in rows if (camera, track) in seen}
    return Stream(sightings[:first], np.load(kept)[:first], truth)


def pair_scores(truth: Mapping[Key, str], found: Mapping[Key, int]) -> tuple[float, float, float]:
    """F1, precision and recall of the pairs of tracks, from two cameras, that share an identity."""

    def pairs(labels: Iterable[Hashable]) -> int:
        seen = list(zip(labels, (camera for camera, _ in truth), strict=True))
        everywhere, in_one_camera = Counter(label for label, _ in seen), Counter(seen)
        return sum(n * n for n in everywhere.values()) - sum(n * n for n in in_one_camera.values())

    true, made = pairs(truth.values()), pairs(found[key] for key in truth)
    right = pairs((person, found[key]) for key, person in truth.items())
    return 200 * right / max(true + made, 1), 100 * right / max(made, 1), 100 * right / max(true, 1)


class Witness(Linker):
    """Notes each stated probability, and the earlier track that it was about."""

    claims: list[tuple[float, int, int]]

    def decide(self, time_s):
        decisions = super().decide(time_s)
        for decision in decisions:
            if decision.probability is not None:
                visits = self.visits_of(decision.identity)
                before = visits[: [visit.track for visit in visits].index(decision.track)]
                if previous := max(before, key=lambda visit: visit.end_s, default=None):
                    self.claims.append((decision.probability, decision.track, previous.track))
        return decisions


def print_reliability(claims: list[tuple[float, bool]]) -> None:
    stated, right = np.array(claims).T
    for low, high in pairwise(BANDS):
        if (band := (low <= stated) & (stated < high)).any():
            print(
                f"  from {low:.2f}: {band.sum():5} links,",
                f"stated {stated[band].mean():.3f}, right {right[band].mean():.3f}",
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streams", type=Path, nargs="+")
    parser.add_argument("--embedder", default="default")
    parser.add_argument("--uncalibrated", action="store_true", help="withhold the embedder's calibration")
    parser.add_argument("--ideas", action="store_true", help="also without each idea in turn")
    parser.add_argument("--reliability", action="store_true", help="how often stated probabilities come true")
    parser.add_argument("--first", type=int, metavar="N", help="only the first N sightings")
    options = parser.parse_args()
    embedder = load_embedder(options.embedder)
    calibration = None if options.uncalibrated else embedder.calibration
    for folder in options.streams:
        sightings, vectors, truth = load_stream(folder, embedder, options.first)
        linker = Witness(calibration)
        linker.claims = []
        found = link_sightings(sightings, vectors, linker)
        fixed = max((pair_scores(truth, link_by_threshold(sightings, vectors, t))[0], t) for t in THRESHOLDS)
        print(
            "{}: pair F1 {:.1f} (precision {:.1f}, recall {:.1f}),".format(
                folder.name, *pair_scores(truth, found)
            ),
            f"{len(set(found.values()))} identities of {len(set(truth.values()))} people;",
            "best fixed threshold {:.1f} at {:.3f}".format(*fixed),
            flush=True,
        )
        if options.reliability:
            persons = [None, *(truth[key] for key in found)]  # the linker's tracks are numbered in this order
            print_reliability(
                [(stated, persons[one] == persons[other]) for stated, one, other in linker.claims]
            )
        for idea, without in IDEAS.items() if options.ideas else ():
            with without():
                found = link_sightings(sightings, vectors, Linker(calibration))
            print(f"  without {idea}: {pair_scores(truth, found)[0]:.1f}", flush=True)


if __name__ == "__main__":
    main()
