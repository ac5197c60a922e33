"""The linker on real video, from the detections that `benchmarks.replay` keeps.

python -m benchmarks.link_sites CACHE SITE_DIR... [--embedder E] [--ideas]
"""

import argparse
import json
import math
import tempfile
from pathlib import Path

from benchmarks.link_ideas import VIDEO_IDEAS
from benchmarks.replay import Footage, Steps, load_site, track_site, write_site
from reidstream.appearance import load_embedder
from reidstream.evaluation.identity_score import score_site
from reidstream.linking.linker import TICK_S, Linker


def link_steps(steps: Steps, linker: Linker) -> dict[tuple[str, int], int]:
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


def describe(folder: Path, site: dict[str, Footage], steps: Steps, found: dict[tuple[str, int], int]) -> str:
    text = f"{len(found)} tracks, {len(set(found.values()))} identities"
    if not json.loads((folder / "site.json").read_text())["shared_identities"]:
        views = {(identity, camera) for (camera, _), identity in found.items()}
        return f"{text}, {len(views) - len(set(found.values()))} false merges across unrelated cameras"
    with tempfile.TemporaryDirectory() as out:
        write_site(Path(out), site, steps, found)
        score = score_site(folder, Path(out))
    return f"{text}; labelled cameras: site IDF1 {score.idf1:.1f}, {score.found_ids} identities of {score.true_ids} people"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("sites", type=Path, nargs="+")
    parser.add_argument("--embedder", default="default", help="the one that the cache was made with")
    parser.add_argument("--ideas", action="store_true", help="also without each idea in turn")
    options = parser.parse_args()
    calibration = load_embedder(options.embedder).calibration
    for folder in options.sites:
        site = load_site(options.cache / folder.name)
        steps = track_site(site)
        print(
            f"{folder.name}: {describe(folder, site, steps, link_steps(steps, Linker(calibration)))}",
            flush=True,
        )
        for idea, without in VIDEO_IDEAS.items() if options.ideas else ():
            with without():
                print(
                    f"  without {idea}: {describe(folder, site, steps, link_steps(steps, Linker(calibration)))}"
                )


if __name__ == "__main__":
    main()
