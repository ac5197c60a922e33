"""A run's own tracks as a data set. The labels are the pipeline's, mistakes included."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from reidstream.appearance.describe import crop
from reidstream.appearance.quality import box_qualities
from reidstream.arrays import Floats, Pixels
from reidstream.errors import ReidstreamError
from reidstream.evaluation.identity_score import read_rows
from reidstream.video.pictures import encode_jpeg
from reidstream.video.reader import read_frames
from reidstream.video.source import Source, probe

RATE_HZ = 2.0
MAX_SIDE = 1920
MIN_QUALITY = 0.3
TESTED_EVERY = 4


def write_site_crops(result_dir: Path, sources: Sequence[Source], out: Path) -> dict[str, int]:
    """Write `PART/IDENTITY/CAMERA/FRAME.jpg` and count each part's pictures.

    A quarter of those whom several cameras saw are held out, with their first crop on each camera as a query.
    """
    if any(out.iterdir()):
        raise ReidstreamError(f"{out} is not an empty folder: name a new one")
    tracks = {}
    for source in sources:
        if source.live or source.name in tracks:
            raise ReidstreamError(
                f"{source.name}: give each camera's recording once, named as it was for `run`"
            )
        probe(source)
        tracks[source.name] = read_rows(result_dir / f"{source.name}.txt", 7)
    identities, cameras = np.unique(
        np.concatenate([np.unique(rows[:, 1]) for rows in tracks.values()]), return_counts=True
    )
    tested = set(identities[cameras > 1][1::TESTED_EVERY])
    counts = dict.fromkeys(("train", "query", "gallery"), 0)
    for source in sources:
        asked = set()
        for frame, identity, crop_rgb in _isolated_crops(source, tracks[source.name]):
            part = "train" if identity not in tested else "gallery" if identity in asked else "query"
            asked.add(identity)
            folder = out / part / f"{identity:04}" / source.name
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{frame:07}.jpg").write_bytes(encode_jpeg(crop_rgb, 95))
            counts[part] += 1
    return counts


def _isolated_crops(source: Source, rows: Floats) -> Iterator[tuple[int, int, Pixels]]:
    rows = rows[np.argsort(rows[:, 0], stable=True)]
    frames = rows[:, 0].copy()
    for picture in read_frames(source, rate_hz=RATE_HZ, max_side=MAX_SIDE):
        here = rows[slice(*frames.searchsorted([picture.number, picture.number + 1]))]
        usable = here[box_qualities(here[:, 2:6], here[:, 6], picture.source_size) >= MIN_QUALITY]
        if len(usable):
            frame_rgb, scale = picture.rgb(), picture.size[0] / picture.source_size[0]
            for row in usable:
                if (crop_rgb := crop(frame_rgb, row[2:6] * scale)).size:
                    yield picture.number, int(row[1]), crop_rgb
