"""What each fault costs, on real processes. Files are compared, event by event, with a calm run.

python -m benchmarks.faults [--kills 100]
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.report import print_table
from reidstream.simulation import write_site
from tests import faults
from tests.faults import Trial
from tests.sites import Deployment, wait_for

NAMESPACE, NEAR, FAR = "reidstream-test", "10.213.0.1", "10.213.0.2"


@contextmanager
def other_host() -> Iterator[list[str]]:
    """A network namespace, joined to this one by a cable of its own. Yields the prefix that runs in it."""
    inside = ["ip", "netns", "exec", NAMESPACE]
    try:
        for line in (
            f"ip netns add {NAMESPACE}",
            f"ip link add reid0 type veth peer name reid1 netns {NAMESPACE}",
            f"ip address add {NEAR}/30 dev reid0",
            "ip link set reid0 up",
            f"ip -n {NAMESPACE} address add {FAR}/30 dev reid1",
            f"ip -n {NAMESPACE} link set reid1 up",
        ):
            subprocess.run(line.split(), check=True)
        yield inside
    finally:
        subprocess.run(["ip", "netns", "delete", NAMESPACE], check=False)
        subprocess.run(["ip", "link", "delete", "reid0"], check=False, capture_output=True)


def cut_off(trial: Trial) -> float:
    """All four workers move to another host, whose cable is then pulled for 10 s."""
    deployment, urls = trial.deployment, {}
    with other_host() as inside:
        for name in ("redis", "frames_redis"):
            server = getattr(deployment, name)
            server("CONFIG", "SET", "protected-mode", "no", "bind", f"127.0.0.1 {NEAR}")
            urls[name] = f"redis://{NEAR}:{server.port}"
        for worker in trial.workers.values():
            deployment.stop(worker)
        deployment.flags |= urls
        trial.workers = {role: trial.start(role, inside) for role in faults.ROLES}
        trial.recovery_s()
        subprocess.run(["ip", "link", "set", "reid0", "down"], check=True)
        time.sleep(10)
        subprocess.run(["ip", "link", "set", "reid0", "up"], check=True)
        recovery_s = trial.recovery_s()
        wait_for(trial.is_done)
    return recovery_s


def calm(folder: Path, duration_s: float) -> tuple[list[Path], list[str]]:
    videos = write_site(folder / "videos", cameras=2, walkers=5, duration_s=duration_s, seed=2, rate_hz=5)
    with Deployment(folder) as deployment:
        return videos, Trial(deployment, videos).finish()


def rows(folder: Path) -> Iterator[list[object]]:
    videos, expected = calm(folder / "short", 25)
    scenarios = {
        "Tracker frozen; a standby takes over; it wakes": lambda trial: faults.freeze_leader(
            trial, "tracker"
        ),
        "Linker frozen; a standby takes over; it wakes": lambda trial: faults.freeze_leader(trial, "linker"),
        "Corrupt and unknown-version messages in every stream": faults.send_rubbish,
    }
    for name, title in (("redis", "Redis"), ("frames_redis", "Frames Redis")):
        for fault, what in (
            (faults.restart, "killed and restarted"),
            (faults.stall, "stalled for 10 s"),
            (faults.fill, "at maxmemory"),
        ):
            scenarios[f"{title} {what}"] = lambda trial, fault=fault, name=name: fault(
                trial, getattr(trial.deployment, name)
            )
    if os.geteuid() == 0 and shutil.which("ip"):
        scenarios["Workers on another host cut off for 10 s"] = cut_off
    for number, (title, fault) in enumerate(scenarios.items()):
        with Deployment(folder / str(number)) as deployment:
            trial = Trial(deployment, videos, realtime=True)
            time.sleep(3)
            recovery_s = fault(trial)
            yield [title, *trial.hurry().harm(expected), f"{recovery_s:.1f}"]


def kill_rows(folder: Path, kills: int) -> Iterator[list[object]]:
    videos, expected = calm(folder / "long", 5 * kills + 10)
    with Deployment(folder / "kills") as deployment:
        trial = Trial(deployment, videos, realtime=True)
        recoveries = faults.kill_at_random(trial, kills)
        harm = trial.hurry().harm(expected)
    for role in faults.ROLES:
        times_s = sorted(seconds for killed, seconds in recoveries if killed == role)
        spread = f"{times_s[len(times_s) // 2]:.1f}, at worst {times_s[-1]:.1f}"
        yield [f"`kill -9` of the {role}, {len(times_s)} times", *harm, spread]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--kills", type=int, help="a multiple of 4: kill processes instead of the other faults"
    )
    kills = parser.parse_args().kills
    with tempfile.TemporaryDirectory() as folder:
        header = ["Fault", "Frames lost", "Events repeated", "Events or ids changed", "Recovery, s"]
        print_table(header, kill_rows(Path(folder), kills) if kills else rows(Path(folder)))


if __name__ == "__main__":
    main()
