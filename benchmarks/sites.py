"""`run` with default settings on labelled sites: its scores, and how much faster than real time it is.

python -m benchmarks.sites SITE_DIR...
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.report import print_table
from reidstream.evaluation.identity_score import score_site
from reidstream.results import final_tracks, read_events
from tests.sites import REIDSTREAM


def rows(sites: list[Path], out: Path) -> Iterator[list[object]]:
    for site in sites:
        described = json.loads((site / "site.json").read_text())
        videos = [path for path in sorted(site.iterdir()) if path.suffix in (".mp4", ".avi")]
        duration_s = max(camera["frames"] / camera["fps"] for camera in described["cameras"].values())
        started = time.monotonic()
        command = [*REIDSTREAM, "run", *videos, "--out", out / site.name, "--port", "0"]
        subprocess.run(command, check=True, capture_output=True)
        speed = duration_s / (time.monotonic() - started)
        score = score_site(site, out / site.name)
        people = len({track.identity for track in final_tracks(read_events(out / site.name))})
        yield [site.name, len(videos), f"{score.idf1:.1f}", people, f"{speed:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path, nargs="+")
    parser.add_argument("--out", type=Path, help="keep the results here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        header = ["Site", "Cameras", "Site IDF1", "Identities", "Times real time"]
        print_table(header, rows(options.sites, options.out or Path(folder)))


if __name__ == "__main__":
    main()
