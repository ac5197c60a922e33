"""Fit a text head to an embedder, on the attributes that Lin et al. (2019) gave Market-1501's people."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError
from scipy.optimize import minimize

from reidstream.appearance import Embedder
from reidstream.arrays import Floats, unit_length
from reidstream.codec import encode
from reidstream.errors import ReidstreamError
from reidstream.evaluation.datasets import Tracklet, load_dataset, spread
from reidstream.evaluation.embedding import embed_tracklets
from reidstream.outputs import writing
from reidstream.search.head import GROUPS, TRAITS, TextHead, chances_of, head_path

CROPS_PER_VISIT = 3
FOLDS = 4
PENALTIES = (0.003, 0.01, 0.03, 0.1, 0.3)

_COLOUR_FIELDS = {"top": "up", "bottom": "down"}
# The fields of each two-valued group, and their code for the group's first value.
_FIELDS = {
    "sleeves": (["up"], 1),
    "legs": (["down"], 1),
    "skirt": (["clothes"], 1),
    "backpack": (["backpack"], 2),
    "side bag": (["bag", "handbag"], 2),
}


def read_attributes(path: Path, part: str) -> dict[str, Floats]:
    """The (T,) true traits of each person of `train` or `test`. Age, gender and hair are left unread."""
    try:
        table = loadmat(str(path), simplify_cells=True, appendmat=False)["market_attribute"][part]
    except (OSError, KeyError, ValueError, IndexError, MatReadError):
        raise ReidstreamError(f"{path}: cannot read it as Market-1501's market_attribute.mat.") from None
    columns = []
    for group, values in GROUPS.items():
        if group in _FIELDS:
            fields, first = _FIELDS[group]
            known = [np.any([table[field] == first for field in fields], axis=0)]
        else:
            known = [table[_COLOUR_FIELDS[group] + name.replace("grey", "gray")] == 2 for name in values[:-1]]
        chosen = np.array([*known, ~np.any(known, axis=0)], np.float32)
        columns.append(chosen / chosen.sum(axis=0))
    return dict(zip(table["image_index"], np.concatenate(columns).T, strict=True))


def as_visits(pictures: Sequence[Tracklet]) -> list[Tracklet]:
    """A few pictures of each person on each camera, as a stored visit has."""
    paths = defaultdict[tuple[str, str], list[Path]](list)
    for picture in pictures:
        paths[picture.person, picture.camera] += picture.paths
    whole = (Tracklet(tuple(some), *key) for key, some in paths.items())
    return [Tracklet(tuple(spread(one.paths, CROPS_PER_VISIT)), one.person, one.camera) for one in whole]


def fit_on_market(embedder: Embedder, market: Path, attributes: Path) -> TextHead:
    truth = read_attributes(attributes, "train")
    visits = [visit for visit in as_visits(load_dataset(market).train) if visit.person in truth]
    if len({visit.person for visit in visits}) < 10 * FOLDS:
        raise ReidstreamError(f"{market} does not hold Market-1501's training people.")
    traits = np.array([truth[visit.person] for visit in visits])
    persons = [visit.person for visit in visits]
    return TextHead(embedder.fingerprint, *fit_linear(embed_tracklets(embedder, visits), traits, persons))


def fit_linear(vectors: Floats, traits: Floats, persons: Sequence[str]) -> tuple[Floats, Floats]:
    """Weights (D, T) and biases (T,). Each group takes the penalty that does best on people left out."""
    vectors = unit_length(vectors)
    mean = vectors.mean(axis=0)
    scale = float((vectors - mean).std())
    inputs = np.column_stack([(vectors - mean) / scale, np.ones(len(vectors))]).astype(np.float32)
    folds = np.unique(persons, return_inverse=True)[1] % FOLDS
    groups = np.array([list(GROUPS).index(group) for group, _ in TRAITS])
    losses = np.zeros((len(PENALTIES), len(GROUPS)))
    for row, penalty in enumerate(PENALTIES):
        for out in (folds == fold for fold in range(FOLDS)):
            chances = chances_of(inputs[out] @ _regress(inputs[~out], traits[~out], penalty))
            losses[row] -= np.bincount(groups, (traits[out] * np.log(chances)).sum(axis=0))
    fitted = _regress(inputs, traits, np.array(PENALTIES)[losses.argmin(axis=0)][groups])
    weights = (fitted[:-1] / scale).astype(np.float16)
    return weights, (fitted[-1] - mean @ weights).astype(np.float32)


def save_head(head: TextHead, embedder: str) -> Path:
    path = head_path(embedder)
    with writing(path):
        path.write_bytes(encode(head))
    return path


def _regress(inputs: Floats, traits: Floats, penalty: Floats | float) -> Floats:
    """Softmax regression. The last input is the constant, whose weights go free."""
    shape = inputs.shape[1], traits.shape[1]
    penalties = np.ones(shape) * penalty
    penalties[-1] = 1e-5

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(shape)
        chances = chances_of(inputs @ weights.astype(np.float32))
        misfit = -np.sum(traits * np.log(chances), dtype=np.float64) / len(inputs)
        slope = inputs.T @ (chances - traits) / len(inputs) + penalties * weights
        return float(misfit + (penalties * weights**2).sum() / 2), slope.ravel()

    start = np.zeros(shape)
    start[-1] = np.log(traits.mean(axis=0) + 1e-4)
    found: Floats = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 80}).x
    return found.reshape(shape)
