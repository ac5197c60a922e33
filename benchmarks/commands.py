"""Wall time of the commands that no other benchmark covers, on small and larger inputs.

python -m benchmarks.commands DATA
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.report import print_table
from reidstream.bus.gallery import written_tracks
from reidstream.simulation import write_site
from tests.sites import Deployment


def rows(data: Path, folder: Path) -> Iterator[list[object]]:
    with Deployment(folder, detector="default", embedder="default") as deployment:

        def timed(title: str, *arguments: object, rounds: int = 3) -> list[object]:
            times_s = []
            for _ in range(rounds):
                started = time.monotonic()
                done = deployment.command(*arguments)
                times_s.append(time.monotonic() - started)
                assert done.returncode == 0, done.stderr
            return [title, statistics.median(times_s)]

        deployment.start_workers()
        deployment.process(write_site(folder / "site", cameras=2, duration_s=30))
        client, tracks = deployment.client, written_tracks(deployment.site)
        first, events = client.identities().items[0], len(deployment.events())
        visit = client.journey(first.identity).visits[0]
        crops = folder / "crops"
        crops.mkdir()
        (crops / "0.jpg").write_bytes(client.thumbnail(visit.camera, visit.track))
        yield timed("`--help`", "--help")
        yield timed("`status`", "status")
        yield timed(f"`events`, {events} of them", "events")
        yield timed("`journeys`", "journeys")
        yield timed("`search` by a crop", "search", crops / "0.jpg")
        yield timed(f"`backup`, {len(tracks)} visits", "backup", folder / "backup.zip")
        yield timed("`restore`", "restore", folder / "backup.zip", "--site", "new", rounds=1)
        yield timed("`forget`", "forget", first.identity, rounds=1)
        for count in (100, 1000):
            lines = ["camera,track,time,image"]
            for number in range(count):
                (crops / f"{number}.jpg").write_bytes((crops / "0.jpg").read_bytes())
                lines.append(f"c{number % 3},{number // 3},{number * 5},crops/{number}.jpg")
            (folder / "sightings.csv").write_text("\n".join(lines))
            yield timed(f"`embed`, {count} crops", "embed", crops, "--out", folder / "vectors.npz", rounds=1)
            linking = "link", folder / "sightings.csv", "--out", folder / "links.csv"
            yield timed(f"`link`, {count} tracks, all alike", *linking, rounds=1)
        for name in ("mot17-09", "mot17-04"):
            boxes = data / "mot17-val" / f"{name}.det.txt"
            tracking = "track", boxes, "--fps", 30, "--size", "1920x1080", "--out", folder / "tracks.txt"
            yield timed(f"`track`, {len(boxes.read_text().split())} boxes", *tracking)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Command", "Seconds"], rows(parser.parse_args().data, Path(folder)))


if __name__ == "__main__":
    main()
