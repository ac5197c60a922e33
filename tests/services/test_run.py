"""`reidstream run`, as a user types it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest

from reidstream import Client
from reidstream.evaluation.identity_score import score_site
from tests.sites import REIDSTREAM, free_port, reidstream, wait_for

QUICK = ["--detector", "motion", "--embedder", "histogram", "--port", "0"]


def camera_files(folder):
    return {path.name: path.read_text() for path in folder.glob("*.txt")}


@pytest.fixture(scope="module")
def calm(videos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calm")
    done = reidstream("run", *videos, "--out", folder / "out", "--state", folder / "state", *QUICK)
    assert done.returncode == 0, done.stderr
    return folder, done.stdout


@pytest.fixture
def start(tmp_path):
    """Starts a run, and gives it with its client and its first lines once people are being followed."""
    started = []

    def start(*arguments):
        command = [*REIDSTREAM, "run", *map(str, arguments), "--out", tmp_path / "out", *QUICK]
        started.append(run := subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        greeting = "".join(run.stdout.readline() for _ in range(3))
        client = Client(re.search(r"--redis (\S+)", greeting)[1])
        wait_for(lambda: client.status().identities)
        return run, client, greeting

    yield start
    for run in started:
        run.kill()
        run.communicate()


def are_gone(processes):
    return not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in processes)


def test_cameras_in_identities_and_events_out(calm, videos):
    folder, printed = calm
    assert re.search(r"\d+ people, [1-9]\d* of them on more than one camera", printed)
    assert score_site(videos[0].parent, folder / "out").idf1 > 50
    for video in videos:
        rows = np.loadtxt(folder / "out" / f"{video.stem}.txt", delimiter=",")
        assert rows.shape[1] == 10
        assert len(np.unique(rows[:, :2], axis=0)) == len(rows)
    events = [json.loads(line) for line in (folder / "out/events.jsonl").read_text().splitlines()]
    assert all({"id", "version", "type", "time", "camera", "track", "identity"} <= set(e) for e in events)
    started, ended = (
        sorted((e["camera"], e["track"]) for e in events if e["type"] == kind)
        for kind in ("track.started", "track.ended")
    )
    assert started == ended


def test_three_embedders_give_the_same_files_as_one(calm, videos, tmp_path):
    assert reidstream("run", *videos, "--out", tmp_path, "--embedders", 3, *QUICK).returncode == 0
    assert camera_files(tmp_path) == camera_files(calm[0] / "out")


def test_a_finished_file_is_refused_and_a_later_one_joins_the_gallery(calm, videos, tmp_path):
    state = shutil.copytree(calm[0] / "state", tmp_path / "state")
    again = reidstream("run", videos[0], "--state", state, *QUICK)
    assert again.returncode == 2
    assert "already finished this file" in again.stderr
    other = reidstream("run", f"x={videos[1]}", "--state", state, *QUICK, "--embedder", "histogram-128")
    assert other.returncode == 2
    assert "Use that embedder" in other.stderr.splitlines()[-1]
    assert (
        reidstream("run", f"later={videos[0]}", "--state", state, "--out", tmp_path, *QUICK).returncode == 0
    )
    before, after = (
        set(np.loadtxt(path, delimiter=",")[:, 1])
        for path in (calm[0] / "out" / f"{videos[0].stem}.txt", tmp_path / "later.txt")
    )
    assert before & after


def test_ctrl_c_stops_everything_and_a_run_with_state_resumes(calm, videos, start, tmp_path):
    run, _, _ = start(*videos, "--realtime", "--state", tmp_path / "state")
    children = psutil.Process(run.pid).children()
    run.send_signal(signal.SIGINT)
    assert run.wait(30) == 130
    assert are_gone(children)
    assert (
        reidstream(
            "run", *videos, "--state", tmp_path / "state", "--out", tmp_path / "out", *QUICK
        ).returncode
        == 0
    )
    assert camera_files(tmp_path / "out") == camera_files(calm[0] / "out")


def test_an_embedder_started_by_hand_takes_a_share_and_a_dead_child_is_replaced(
    calm, videos, start, tmp_path
):
    run, client, greeting = start(*videos, "--realtime")
    by_hand = subprocess.Popen([*REIDSTREAM, *re.search(r"reidstream (embedder .*)", greeting)[1].split()])
    try:
        wait_for(lambda: any(w.pid == by_hand.pid and w.handled > 3 for w in client.status().workers))
        os.kill(next(w.pid for w in client.status().workers if w.role == "decoder"), signal.SIGKILL)
        assert run.wait(120) == 0
    finally:
        by_hand.kill()
        by_hand.wait()
    assert camera_files(tmp_path / "out") == camera_files(calm[0] / "out")


def test_children_end_when_the_run_is_killed(videos, start):
    run, _, greeting = start(*videos, "--realtime")
    children = psutil.Process(run.pid).children()
    assert len(children) >= 6
    run.kill()
    wait_for(lambda: are_gone(children), 10)
    assert not os.path.exists(re.search(r"unix://(\S+)/", greeting)[1])  # noqa: PTH110


def test_each_mistake_gives_one_clear_line(videos, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    (tmp_path / "site.toml").write_text("embeders = 2")
    for arguments, cause in [
        ([tmp_path / "absent.mp4"], "absent.mp4"),
        ([tmp_path / "notes.mp4"], "notes.mp4"),
        ([f"a={videos[0]}", f"a={videos[1]}"], "two sources are called a"),
        ([videos[0], "--config", tmp_path / "site.toml"], "Did you mean embedders"),
        ([videos[0], "--embeders", 2], "--embeders"),
        ([videos[0], "--redis", f"redis://127.0.0.1:{free_port()}"], "cannot reach Redis"),
        ([videos[0], "--out", tmp_path / "notes.mp4"], f"cannot write {tmp_path / 'notes.mp4'}"),
        ([videos[0], "--tracker", "best"], "no tracker called 'best'"),
        ([videos[0], "--embedder", "histogram-64", "--embedders", 2], "64"),
        ([videos[0], "--host", "0.0.0.0"], "needs a token"),
    ]:
        done = reidstream("run", *QUICK, *arguments)
        assert done.returncode != 0
        assert len(done.stderr.splitlines()) == 1, done.stderr
        assert cause in done.stderr


def test_a_missing_redis_server_is_named_with_its_install_line(videos):
    done = reidstream("run", videos[0], environment={"PATH": os.path.dirname(sys.executable)})  # noqa: PTH120
    assert re.search(r"(apt-get|brew) install redis", done.stderr)
