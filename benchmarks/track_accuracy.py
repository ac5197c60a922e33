"""Every tracker's accuracy on sites of given boxes (*.det.txt), and on videos cached by benchmarks.replay.

python -m benchmarks.track_accuracy SITE_DIR... [--cache CACHE] [--tracker T]...
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.replay import load_site, track_site, write_site
from benchmarks.track_scores import Scores, ceiling, compare_site, score
from reidstream.motchallenge import read_detections, write_steps
from reidstream.tracking import METHODS, create_tracker
from reidstream.tracking.offline import track_boxes


def score_boxes(site: Path, tracker: str, rate_hz: float | None, out: Path) -> Scores:
    """As `reidstream track` does, on every frame or at about `rate_hz`."""
    for camera, video in json.loads((site / "site.json").read_text())["cameras"].items():
        fps, size = video["fps"], (video["width"], video["height"])
        every = round(fps / rate_hz) if rate_hz else 1
        steps = track_boxes(
            create_tracker(tracker), *read_detections(site / f"{camera}.det.txt"), fps, size, every
        )
        write_steps(out / f"{camera}.txt", steps, fps)
    return score(compare_site(site, out))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path, nargs="+")
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--tracker", action="append")
    options = parser.parse_args()
    for site in options.sites:
        for tracker in options.tracker or METHODS:
            with TemporaryDirectory() as folder:
                if any(site.glob("*.det.txt")):
                    for label, rate_hz in ("every frame", None), ("5 a second", 5):
                        print(
                            f"{site.name:11}{tracker:9}{score_boxes(site, tracker, rate_hz, Path(folder))}  {label}"
                        )
                elif options.cache:
                    footage = load_site(options.cache / site.name)
                    write_site(Path(folder), footage, track_site(footage, tracker))
                    cameras = compare_site(site, Path(folder))
                    print(f"{site.name:11}{tracker:9}{score(cameras)}  ceiling {ceiling(cameras):4.1f}")
                else:
                    parser.error(f"{site} holds videos, so it needs --cache")


if __name__ == "__main__":
    main()
