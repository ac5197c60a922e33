"""Make a stream for `reidstream link`: the walks of an NLPR_MCT network, worn by the people of a crop set.

python -m benchmarks.link_walks nlpr-mct/set3.csv CROPS_DIR OUT_DIR

CROPS_DIR is CUHK01's `campus`, VIPeR, or a folder of Market-1501.
"""

import csv
import re
import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

FPS = 20
LONGEST_GAP_S = 10
PERSON_AND_VIEW = (
    r"(?P<person>\d{4})00(?P<view>\d)\.png$",
    r"cam_(?P<view>[ab])/(?P<person>\d+)_\d+\.bmp$",
    r"/(?P<person>(?!0000)\d{4})_c(?P<view>\d)s",
)


def read_stays(walks: Path) -> list[tuple[float, float, int, int]]:
    """First second, last second, camera and person of every stay in a view."""
    rows = np.loadtxt(walks, delimiter=",", usecols=(0, 1, 2), dtype=int)
    stays = []
    for camera, person in np.unique(rows[:, [0, 2]], axis=0).tolist():
        times_s = np.sort(rows[(rows[:, 0] == camera) & (rows[:, 2] == person), 1]) / FPS
        for stay in np.split(times_s, np.flatnonzero(np.diff(times_s) > LONGEST_GAP_S) + 1):
            stays.append((float(stay[0]), float(stay[-1]), camera, person))
    return sorted(stays)


def read_people(crops: Path, cameras: int) -> list[list[list[Path]]]:
    """Each person's shots by view, for those whom the commonest views all saw."""
    shots = defaultdict(lambda: defaultdict(list))
    for path in sorted(crops.rglob("*")):
        for pattern in PERSON_AND_VIEW:
            if found := re.search(pattern, path.as_posix()):
                shots[found["person"]][found["view"]].append(path)
    names, counts = np.unique([view for views in shots.values() for view in views], return_counts=True)
    chosen = sorted(names[np.argsort(-counts, kind="stable")[:cameras]])
    chosen = chosen[::2] + chosen[1::2]  # CUHK01's neighbouring shots are from one camera
    chosen = chosen if len(chosen) > 2 else sorted(chosen)
    return [[views[view] for view in chosen] for views in shots.values() if set(chosen) <= set(views)]


def write_stream(walks: Path, crops: Path, out: Path, seed: int = 0) -> None:
    stays = read_stays(walks)
    people = read_people(crops, max(camera for _, _, camera, _ in stays))
    random = np.random.default_rng(seed)
    cast = random.permutation(len(people))
    (out / "crops").mkdir(parents=True, exist_ok=True)
    sightings, truth = [("camera", "track", "time", "image")], [("camera", "track", "identity")]
    for track, (first_s, last_s, camera, person) in enumerate(stays, 1):
        views = people[cast[person]]
        shots = views[(camera - 1) % len(views)]
        truth.append((f"c{camera}", track, person))
        for time_s in (first_s, last_s):
            name = f"crops/{len(sightings)}.png"
            cv2.imwrite(str(out / name), disturbed(cv2.imread(str(random.choice(shots))), random))
            sightings.append((f"c{camera}", track, time_s, name))
    for name, rows in (("sightings.csv", sightings), ("truth.csv", truth)):
        with (out / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)


def disturbed(picture: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Under another box and exposure, so that no two crops are equal."""
    height, width = picture.shape[:2]
    rows, columns = random.integers(height // 10, size=2), random.integers(width // 10, size=2)
    inner = picture[rows[0] : height - rows[1], columns[0] : width - columns[1]]
    return cv2.convertScaleAbs(inner, alpha=random.uniform(0.85, 1.15))


if __name__ == "__main__":
    write_stream(*map(Path, sys.argv[1:4]))
