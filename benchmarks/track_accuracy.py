"""Every tracker's accuracy on sites of given boxes (*.det.txt), and on videos cached by benchmarks.replay.

python -m benchmarks.track_accuracy SITE_DIR... [--cache CACHE] [--tracker T]...
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.replay import load_site, track_site, write_site
from reidstream.evaluation.tracking_scores import Compared, compare_site, tracking_figures
from reidstream.motchallenge import read_detections, write_steps
from reidstream.tracking import METHODS, create_tracker
from reidstream.tracking.offline import track_boxes


def ceiling(cameras: Iterable[Compared]) -> float:
    """IDF1 if a perfect linker gave each track to the person whom it shows most."""
    right = boxes = 0
    for frames in cameras:
        hits = [
            [(true[a], found[b]) for a, b in np.argwhere(overlap >= 0.5)] for true, found, overlap in frames
        ]
        counts = Counter(pair for pairs in hits for pair in pairs)
        owners = {track: person for (person, track), _ in reversed(counts.most_common())}
        right += sum(len({person for person, track in pairs if owners[track] == person}) for pairs in hits)
        boxes += sum(len(true) + len(found) for true, found, _ in frames)
    return 200 * right / max(boxes, 1)


def track_given_boxes(site: Path, tracker: str, rate_hz: float | None, out: Path) -> None:
    """As `reidstream track` does, on every frame or at about `rate_hz`."""
    for camera, video in json.loads((site / "site.json").read_text())["cameras"].items():
        fps, size = video["fps"], (video["width"], video["height"])
        every = round(fps / rate_hz) if rate_hz else 1
        boxes = read_detections(site / f"{camera}.det.txt")
        write_steps(
            out / f"{camera}.txt", track_boxes(create_tracker(tracker), *boxes, fps, size, every), fps
        )


def report(site: Path, out: Path, label: str) -> None:
    cameras = compare_site(site, out)
    figures = tracking_figures(cameras)
    shown = "  ".join(f"{name} {figures[name]:4}" for name in ("HOTA", "IDF1", "switches", "found_ids"))
    print(f"{site.name:11}{label:22}{shown}  ceiling {ceiling(cameras):4.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path, nargs="+")
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--tracker", action="append")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        out = Path(folder)
        for site, tracker in product(options.sites, options.tracker or METHODS):
            if any(site.glob("*.det.txt")):
                for label, rate_hz in ("every frame", None), ("5 a second", 5):
                    track_given_boxes(site, tracker, rate_hz, out)
                    report(site, out, f"{tracker}, {label}")
            elif options.cache:
                footage = load_site(options.cache / site.name)
                write_site(out, footage, track_site(footage, tracker))
                report(site, out, tracker)
            else:
                parser.error(f"{site} holds videos, so it needs --cache")


if __name__ == "__main__":
    main()
