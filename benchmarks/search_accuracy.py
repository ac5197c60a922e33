"""How well search finds people whom no model was trained on, and says so when they are not there.

python -m benchmarks.search_accuracy MARKET market_attribute.mat [OTHER_SET...] [--embedder E] [--cache DIR]
"""

import argparse
from collections import defaultdict
from itertools import pairwise, product
from pathlib import Path

import numpy as np

from reidstream.appearance import load_embedder
from reidstream.evaluation.datasets import load_dataset
from reidstream.evaluation.embedding import embed_pictures
from reidstream.linking.comparison import Comparison
from reidstream.linking.linker import Linker
from reidstream.linking.records import Origin, Visit
from reidstream.scope import Scope
from reidstream.search.description import parse_description
from reidstream.search.fitting import as_visits, read_attributes
from reidstream.search.head import GROUPS, find_head
from reidstream.search.index import Index
from reidstream.search.ranking import Query, rank_by_description, rank_by_likeness

QUERIES = 400
TOPS, BOTTOMS = (
    [f"{colour} {group}" for colour in GROUPS[group] if colour != "other"] for group in ("top", "bottom")
)
DESCRIPTIONS = {
    "top and bottom colour": [", ".join(pair) for pair in product(TOPS, BOTTOMS)],
    "top colour": TOPS,
    "bottom colour": BOTTOMS,
    **{text: [text] for text in ("backpack", "handbag", "shorts", "long sleeves", "skirt")},
}


def load_people(embedder, folder, cache):
    """Each test person's vectors, by camera."""
    dataset = load_dataset(folder)
    visits = [visit for visit in as_visits(dataset.query + dataset.gallery) if visit.person != "0000"]
    saved = cache and cache / f"search-{folder.name}-{embedder.fingerprint}.npy"
    if saved and saved.exists():
        vectors = np.load(saved)
    else:
        vectors = embed_pictures(embedder, [path for visit in visits for path in visit.paths])
        if saved:
            np.save(saved, vectors)
    people, ends = defaultdict(dict), np.cumsum([len(visit.paths) for visit in visits])
    for visit, some in zip(visits, np.split(vectors, ends[:-1]), strict=True):
        people[visit.person][visit.camera] = some
    return dict(people)


def index_of(embedder, people, head=None):
    """Person n of the list is identity n + 1. The comparison is adapted to them as a linker would."""
    seen = [(n, *one) for n, cameras in enumerate([*people, people[0]], 1) for one in cameras.items()]
    visits = [
        Visit(camera, row, 60 * row, 60 * row + 5, some, [1.0] * len(some), [np.nan] * len(some), identity=n)
        for row, (n, camera, some) in enumerate(seen)
    ]
    for before, visit in pairwise(visits):
        if before.identity == visit.identity:
            visit.origins = (Origin(before.camera, before.track, 55.0, 1.0),)
    linker = Linker(embedder.calibration, visits=visits)
    linker.forget(len(people) + 1)  # which makes it fit all anew
    learned = {name: record for name, record in linker.take_changes().learned.items() if record}
    comparison = Comparison(embedder.calibration, learned)
    index = Index(embedder.dimension, comparison, head)
    index.put([(f"{one.camera}:{one.track}".encode(), 1, one) for one in visits[: -len(people[0])]])
    return index, comparison


def trials(embedder, people, size):
    """Galleries that lack one camera of each person, and one crop from it: of members and of strangers."""
    random = np.random.default_rng(size)
    people = [cameras for cameras in people.values() if len(cameras) > 1]
    each = min(size, len(people) - size, QUERIES // 4)
    for _ in range(QUERIES // each):
        chosen = [dict(people[row]) for row in random.permutation(len(people))[: size + each]]
        crops = [cameras.pop(random.choice(list(cameras)))[:1] for cameras in chosen]
        queries = [(n + 1, crops[n]) for n in range(each)] + [(None, crop) for crop in crops[size:]]
        yield *index_of(embedder, chosen[:size]), queries


def report_pictures(embedder, name, people):
    for size in (2, 20, 100, len(people) - QUERIES // 4 - 1):
        counts = defaultdict(list)
        for index, comparison, queries in trials(embedder, people, size):
            for identity, crop in queries:
                plain, reranked = (
                    rank_by_likeness(index, comparison, Query(crop[0]), Scope(), 10, rerank)
                    for rerank in (False, True)
                )
                matches = [one for one in plain if one.is_match]
                counts["right"] += [one.identity == identity for one in matches]
                counts["said"] += [one.probability for one in matches]
                if identity is None:
                    counts["nobody"].append(not matches)
                else:
                    counts["first"].append(plain[0].identity == identity)
                    counts["reranked"].append(reranked[0].identity == identity)
                    counts["found"].append(identity in [one.identity for one in matches])
        columns = ("first", "reranked", "found", "nobody", "right", "said")
        print(
            f"| {name} | {size} |",
            " | ".join(f"{np.mean(counts[one] or [np.nan]):.0%}" for one in columns),
            "|",
        )


def report_text(embedder, head, people, truth):
    traits = np.array([truth[person] for person in people])
    everybody = list(people.values())
    index, _ = index_of(embedder, everybody, head)

    def fits(text):
        return parse_description(text).chances(traits).min(axis=0) > 0

    def search(index, text):
        return rank_by_description(index, parse_description(text), Scope(), 10)

    print("| Description | Queries | Top-10 precision | Chance |")
    for kind, texts in DESCRIPTIONS.items():
        common = [text for text in texts if fits(text).sum() >= 10]
        precision = np.mean([fits(text)[one.identity - 1] for text in common for one in search(index, text)])
        print(f"| {kind} | {len(common)} | {precision:.0%} | {np.mean([*map(fits, common)]):.1%} |")
    print("| People | Nobody fits: says nobody | Somebody fits: returns one who does |")
    for size in (5, 50, len(everybody)):
        outcomes = defaultdict(list)
        for first in range(0, len(everybody) - size + 1, size)[:20]:
            index, _ = index_of(embedder, everybody[first : first + size], head)
            for text in DESCRIPTIONS["top and bottom colour"]:
                true = fits(text)[first : first + size]
                matches = [true[one.identity - 1] for one in search(index, text) if one.is_match]
                outcomes[bool(true.any())].append(any(matches) if true.any() else not matches)
        print(f"| {size} | {np.mean(outcomes[False]):.0%} | {np.mean(outcomes[True]):.0%} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("market", type=Path)
    parser.add_argument("attributes", type=Path)
    parser.add_argument("others", type=Path, nargs="*")
    parser.add_argument("--embedder", default="default")
    parser.add_argument("--cache", type=Path)
    given = parser.parse_args()
    embedder = load_embedder(given.embedder)
    sets = {path.name: load_people(embedder, path, given.cache) for path in [given.market, *given.others]}
    if head := find_head(embedder.fingerprint, given.embedder):
        report_text(embedder, head, sets[given.market.name], read_attributes(given.attributes, "test"))
    print("| Set | People | First | Re-ranked | Matched | Stranger: nobody | Matches right | Said |")
    for name, people in sets.items():
        report_pictures(embedder, name, people)


if __name__ == "__main__":
    main()
