"""The linker on real video, from the detections that `benchmarks.replay` keeps.

python -m benchmarks.link_sites CACHE SITE_DIR... [--embedder E] [--ideas] [--same A=B ...]
"""

import argparse
import json
import math
import tempfile
from contextlib import nullcontext
from pathlib import Path

from benchmarks.link_ideas import VIDEO_IDEAS
from benchmarks.replay import Footage, Steps, load_site, track_site, write_site
from reidstream.appearance import load_embedder
from reidstream.evaluation.identity_score import score_site
from reidstream.linking.linker import TICK_S, Linker

Identities = dict[tuple[str, int], int]


def link_steps(steps: Steps, linker: Linker) -> Identities:
    """Tick as the linker's service does."""
    tracks, ticks = set(), 0
    for time_s, camera, step in steps:
        while ticks < math.floor(time_s / TICK_S):
            ticks += 1
            linker.decide(ticks * TICK_S)
        linker.observe(camera, step.points)
        tracks.update((camera, track) for track in step.points.tracks.tolist())
        for track in step.ended:
            linker.end(camera, track)
    linker.finish(steps[-1][0])
    return {key: linker.identity_of(*key) for key in sorted(tracks)}


def join_labels(folder: Path, people: list[str], out: Path) -> None:
    """Copy the truth, with each `A=B=...` under the label A."""
    names = {label: labels[0] for labels in (person.split("=") for person in people) for label in labels}
    for truth in folder.glob("*.gt.txt"):
        rows = (line.split(",", 2) for line in truth.read_text().split())
        (out / truth.name).write_text(
            "".join(f"{frame},{names.get(one, one)},{rest}\n" for frame, one, rest in rows)
        )


def describe(folder: Path, site: dict[str, Footage], steps: Steps, found: Identities, same: list[str]) -> str:
    text = f"{len(found)} tracks, {len(set(found.values()))} identities"
    if not json.loads((folder / "site.json").read_text())["shared_identities"]:
        views = {(identity, camera) for (camera, _), identity in found.items()}
        return f"{text}, {len(views) - len(set(found.values()))} false merges across unrelated cameras"
    with tempfile.TemporaryDirectory() as name:
        write_site(out := Path(name), site, steps, found)
        join_labels(folder, same, out)
        score = score_site(out, out)
    return f"{text}; site IDF1 {score.idf1:.1f}, {score.found_ids} ids for {score.true_ids} labels"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("sites", type=Path, nargs="+")
    parser.add_argument("--embedder", default="default", help="the one that the cache was made with")
    parser.add_argument("--ideas", action="store_true", help="also without each idea in turn")
    parser.add_argument("--same", nargs="+", default=[], metavar="A=B", help="labels that are one person")
    options = parser.parse_args()
    calibration = load_embedder(options.embedder).calibration
    ideas = {f"  without {idea}": change for idea, change in VIDEO_IDEAS.items() if options.ideas}
    for folder in options.sites:
        site = load_site(options.cache / folder.name)
        steps = track_site(site)
        for title, change in ({folder.name: nullcontext} | ideas).items():
            with change():
                found = link_steps(steps, Linker(calibration))
            print(f"{title}: {describe(folder, site, steps, found, options.same)}", flush=True)


if __name__ == "__main__":
    main()
