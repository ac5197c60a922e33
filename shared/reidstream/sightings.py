"""Someone else's tracks, as a table of crops, put through the online linker."""

import csv
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct

from reidstream.appearance import Embedder
from reidstream.arrays import Floats
from reidstream.linking.linker import TICK_S, Linker
from reidstream.observations import TrackPoints
from reidstream.tables import read_table
from reidstream.video.pictures import read_picture

BATCH = 32
LATEST_S = 1e11  # the year 5000; a larger time is in milliseconds


class Sighting(Struct, frozen=True, order=True):
    time_s: float
    camera: str
    track: str
    image: Path


def read_sightings(path: Path) -> list[Sighting]:
    """The rows of a `camera,track,time,image` table in time order. Images are relative to the table."""
    table = read_table(path, ("camera", "track", "time", "image"))
    rows = zip(table.numbers("time").tolist(), *map(table.texts, ("camera", "track", "image")), strict=True)
    sightings = []
    for row, (time_s, camera, track, name) in enumerate(rows):
        if not abs(time_s) < LATEST_S:
            raise table.error(row, f"'time' is {time_s}, which is not a time in seconds.")
        image = path.parent / name
        if not _is_file(image) and not _is_file(image := path.parent / name.replace("\\", "/")):
            raise table.error(row, f"there is no image {image}. Paths start from the table's folder.")
        sightings.append(Sighting(time_s, camera, track, image))
    return sorted(set(sightings))


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def embed_sightings(sightings: Sequence[Sighting], embedder: Embedder) -> Iterator[Floats]:
    """One (D,) vector for each."""
    for first in range(0, len(sightings), BATCH):
        yield from embedder.embed([read_picture(row.image) for row in sightings[first : first + BATCH]])


def link_sightings(
    sightings: Sequence[Sighting], vectors: Iterable[Floats], linker: Linker
) -> dict[tuple[str, str], int]:
    """Each track's final identity. The linker hears of nothing before its time."""
    last_rows = {(row.camera, row.track): number for number, row in enumerate(sightings)}
    numbers = {key: number for number, key in enumerate(last_rows, 1)}
    time_s = 0.0
    for number, (row, vector) in enumerate(zip(sightings, vectors, strict=True)):
        time_s, key = row.time_s - sightings[0].time_s, (row.camera, row.track)
        time_s = round(time_s, 4)  # so that the clock's origin changes no result
        while (due_s := linker.next_due_s()) is not None and (tick_s := _tick_at(due_s)) < time_s:
            linker.decide(tick_s)
        linker.observe(row.camera, _point(numbers[key], time_s, vector))
        if number == last_rows[key]:
            linker.end(row.camera, numbers[key])
    linker.finish(_tick_at(time_s))
    found = {key: linker.identity_of(key[0], number) for key, number in numbers.items()}
    return {key: identity for key, identity in found.items() if identity is not None}


def _tick_at(time_s: float) -> float:
    return math.ceil(time_s / TICK_S) * TICK_S


def _point(track: int, time_s: float, vector: Floats) -> TrackPoints:
    return TrackPoints(
        tracks=np.array([track]),
        times_s=np.array([time_s]),
        frames=np.zeros(1, int),
        boxes_xyxy=np.full((1, 4), np.nan),
        scores=np.ones(1),
        vectors=vector[None],
        qualities=np.array([float(vector.any())]),
        poses_deg=np.full(1, np.nan),
        detections=np.full(1, -1),
    )


def write_identities(path: Path, identities: Mapping[tuple[str, str], int]) -> None:
    rows = [(*key, identity) for key, identity in identities.items()]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("camera", "track", "identity"), *rows])
