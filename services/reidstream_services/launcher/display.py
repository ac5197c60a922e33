"""What a run shows: progress on standard error, and who went where on standard output."""

import sys
import time
from collections import defaultdict
from itertools import groupby

from reidstream.bus.status import CameraStatus, SiteStatus
from reidstream.results import Track

START_S = 60.0
PLAIN_EVERY_S = 5.0
PLAIN_LIVE_EVERY_S = 60.0
MOST_CAMERAS = 20
MOST_PEOPLE = 40
MOST_STOPS = 8


class Display:
    """A table that redraws itself on a terminal, and a line now and then anywhere else."""

    def __init__(self) -> None:
        self._live = None
        self._due = self._began = time.monotonic()
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live

            self._live = Live(console=Console(stderr=True), auto_refresh=False, transient=True)

    def say(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def show(self, status: SiteStatus) -> None:
        cameras, people = status.cameras[:MOST_CAMERAS], _count(status.identities)
        self._due = time.monotonic() + (0.25 if self._live else PLAIN_EVERY_S)
        if self._live is None:
            if all(camera.state == "waiting" for camera in cameras) and self._due - self._began < START_S:
                self._due -= PLAIN_EVERY_S - 0.5  # a refusal by a worker should stand alone
                return None
            if all(camera.live or camera.state == "finished" for camera in cameras):
                self._due += PLAIN_LIVE_EVERY_S - PLAIN_EVERY_S
            return self.say("; ".join([*(f"{one.name} {_state(one)}" for one in cameras), people]))
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        table = Table.grid(padding=(0, 2))
        for camera in cameras:
            bar = "" if camera.progress is None else ProgressBar(1, camera.progress, 30)
            table.add_row(Text(camera.name), bar, Text(_state(camera)), f"{camera.people} in view")
        table.add_row(people)
        self._live.start()
        return self._live.update(table, refresh=True)

    def close(self) -> None:
        if self._live:
            self._live.stop()


def summary(tracks: list[Track], origin_s: float) -> str:
    """`tracks` are in order of their start, which is shown as time since `origin_s`."""
    journeys: dict[int, list[Track]] = defaultdict(list)
    for track in tracks:
        journeys[track.identity or 0].append(track)
    crossing = sum(len({track.camera for track in journey}) > 1 for journey in journeys.values())
    lines = [
        f"{_count(len(journeys))}, {crossing} of them on more than one camera."
        if tracks
        else "Nobody was seen."
    ]
    for identity, journey in list(journeys.items())[:MOST_PEOPLE]:
        stays = [list(stay) for _, stay in groupby(journey, lambda track: track.camera)]
        stops = [
            f"{stay[0].camera} {_clock(stay[0].start_s - origin_s)}-{_clock(stay[-1].end_s - origin_s)}"
            for stay in stays
        ]
        more = [f"{len(stops) - MOST_STOPS} more"] * (len(stops) > MOST_STOPS)
        lines.append(f"{identity:>5}  {' > '.join(stops[:MOST_STOPS] + more)}")
    if len(journeys) > MOST_PEOPLE:
        lines.append(f"       and {len(journeys) - MOST_PEOPLE} more")
    return "\n".join(lines)


def _state(camera: CameraStatus) -> str:
    if camera.progress is not None:
        return f"{camera.progress:.0%}"
    return f"{camera.rate_hz:.1f}/s, {camera.dropped} dropped" if camera.state == "online" else camera.state


def _count(people: int) -> str:
    return "1 person" if people == 1 else f"{people} people"


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(max(0, round(seconds)), 60)
    return f"{minutes}:{seconds:02}"
