"""Re-identification data sets, as their publishers lay them out. A folder is known by what it holds."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np

from reidstream.errors import ReidstreamError
from reidstream.video.pictures import SUFFIXES

T = TypeVar("T")

SPLITS = 10
JUNK = "-1"  # Market-1501's and MARS's name for a box that counts neither way


@dataclass(frozen=True)
class Tracklet:
    """Pictures of one person on one camera; in most sets a single one."""

    paths: tuple[Path, ...]
    person: str
    camera: str  # empty if unknown


@dataclass(frozen=True)
class Dataset:
    """Small sets are tested on several random halves of their people, and train on the first's other half."""

    train: list[Tracklet]
    query: list[Tracklet]
    gallery: list[Tracklet]
    splits: list[frozenset[str]] = field(default_factory=list)  # the people tested; empty means all, once


def load_dataset(folder: Path) -> Dataset:
    if not folder.is_dir():
        raise ReidstreamError(f"{folder}: no such folder")
    for mark, load in _LAYOUTS.items():
        if any(folder.glob(mark)):
            return load(folder)
    raise ReidstreamError(
        f"{folder}: expected train/, query/ and gallery/, or Market-1501, MARS, PRID, LPW, VIPeR or CUHK01"
    )


def load_test_set(folder: Path) -> Dataset:
    dataset = load_dataset(folder)
    if not dataset.query or not dataset.gallery:
        raise ReidstreamError(f"{folder}: needs pictures in both query/ and gallery/")
    return dataset


def spread(items: Sequence[T], most: int) -> list[T]:
    """At most so many, evenly spaced."""
    count = min(most, len(items))
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]


def list_pictures(folder: Path) -> list[Path]:
    """Every picture under the folder, in order of name, less hidden files."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [(parent, name) for name in names if not name.startswith(".")]
    return [path for place in sorted(found) if (path := Path(*place)).suffix.lower() in SUFFIXES]


def _named_pictures(folder: Path) -> list[Tracklet]:
    """`PERSON_cCAMERA*.jpg`, or `PERSON/*.jpg`, or a tracklet as `PERSON/CAMERA/TRACKLET/*.jpg`."""
    groups = defaultdict(list)
    for path in list_pictures(folder):
        *parents, name = path.parts[len(folder.parts) :]
        named = re.match(r"(.+?)_c(\d+)", name)
        if not parents and not named:
            raise ReidstreamError(f"{path}: name it like 0001_c1_x.jpg, or put it in its identity's folder")
        person = parents[0] if parents else named[1] if named else ""
        camera = parents[1] if len(parents) > 1 else str(int(named[2])) if named else ""
        groups[person, camera, path.parent if len(parents) > 2 else path].append(path)
    return [
        Tracklet(tuple(paths), person, camera)
        for (person, camera, _), paths in groups.items()
        if person != JUNK
    ]


def _folders(folder: Path, parts: tuple[str, str, str] = ("train", "query", "gallery")) -> Dataset:
    train, query, gallery = (_named_pictures(folder / part) for part in parts)
    return Dataset(train, query, gallery)


def _market(folder: Path) -> Dataset:
    return _folders(folder, ("bounding_box_train", "query", "bounding_box_test"))


def _mars(folder: Path) -> Dataset:
    from scipy.io import loadmat

    def tracklets(part: str) -> list[Tracklet]:
        names = (folder / "info" / f"{part}_name.txt").read_text().split()
        rows = loadmat(folder / "info" / f"tracks_{part}_info.mat")[f"track_{part}_info"].astype(int)
        paths = [folder / f"bbox_{part}" / name[:4] / name for name in names]
        return [
            Tracklet(tuple(paths[first - 1 : last]), str(person), str(camera))
            for first, last, person, camera in rows
        ]

    try:
        train, test = tracklets("train"), tracklets("test")
        asked = loadmat(folder / "info" / "query_IDX.mat")["query_IDX"].ravel().astype(int) - 1
    except OSError as error:
        raise ReidstreamError(
            f"{folder}: MARS needs the info/ folder of its evaluation kit ({error})"
        ) from None
    # As in the evaluation kit, the queries stay in the gallery.
    return Dataset(train, [test[row] for row in asked], [one for one in test if one.person != JUNK])


def _prid(folder: Path) -> Dataset:
    """The video protocol (Wang et al. 2014): of the 200 people in both views, those with over 21 frames."""
    pairs = [
        [
            Tracklet(tuple(list_pictures(folder / "multi_shot" / camera / person)), person, camera)
            for camera in ("cam_a", "cam_b")
        ]
        for person in (f"person_{number:04}" for number in range(1, 201))
    ]
    long = [pair for pair in pairs if all(len(tracklet.paths) > 21 for tracklet in pair)]
    return _halved([first for first, _ in long], [second for _, second in long])


def _lpw(folder: Path) -> Dataset:
    """Scenes 2 and 3 train; in scene 1, view 2 asks and the other views answer (Song et al. 2018)."""
    found = Dataset([], [], [])
    for place in sorted(folder.glob("*scene[123]/view*/*/")):
        scene, view = place.parts[-3][-1], place.parts[-2]
        part = found.train if scene != "1" else found.query if view == "view2" else found.gallery
        if paths := list_pictures(place):
            part.append(Tracklet(tuple(paths), f"{scene}/{place.name}", f"{scene}/{view}"))
    return found


def _viper(folder: Path) -> Dataset:
    """The two views' files pair up in order of name; their numbers do not always agree."""
    first, second = (
        [Tracklet((path,), str(row), camera) for row, path in enumerate(list_pictures(folder / camera))]
        for camera in ("cam_a", "cam_b")
    )
    return _halved(first, second)


def _cuhk01(folder: Path) -> Dataset:
    """`0001003.png` is person 1's third picture; the first two are of one view, the last two of the other."""
    views: tuple[list[Tracklet], list[Tracklet]] = ([], [])
    for path in list_pictures(folder):
        if re.fullmatch(r"\d{7}", path.stem):
            view = int(path.stem[4:]) > 2
            views[view].append(Tracklet((path,), path.stem[:4], "ab"[view]))
    return _halved(*views)


def _halved(query: Sequence[Tracklet], gallery: Sequence[Tracklet]) -> Dataset:
    people = sorted({tracklet.person for tracklet in query})
    splits = [
        frozenset(np.random.default_rng(seed).permutation(people)[len(people) // 2 :].tolist())
        for seed in range(SPLITS)
    ]
    train = [tracklet for tracklet in (*query, *gallery) if tracklet.person not in splits[0]]
    return Dataset(train, list(query), list(gallery), splits)


_LAYOUTS: dict[str, Callable[[Path], Dataset]] = {
    "bounding_box_t*": _market,
    "bbox_t*": _mars,
    "multi_shot": _prid,
    "*scene1": _lpw,
    "cam_a": _viper,
    "train": _folders,
    "query": _folders,
    "0001001.png": _cuhk01,
    "campus": _cuhk01,
}
