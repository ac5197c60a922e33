"""Files give the same events whatever happens on the way."""

import numpy as np
import pytest

from reidstream.bus.keys import FIELD
from reidstream.codec import encode
from reidstream.messages import Result, Stamp
from reidstream.observations import Detections
from tests import faults
from tests.faults import Harm, Trial
from tests.sites import Deployment, wait_for

NO_HARM = Harm(0, 0, 0)


@pytest.fixture(scope="module")
def calm(videos, tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("calm")) as deployment:
        events = Trial(deployment, videos).finish()
    assert len(events) > 30
    return events


@pytest.fixture
def trial(deployment, videos):
    return Trial(deployment, videos, realtime=True)


def test_any_process_may_be_killed(trial, calm):
    faults.kill_at_random(trial, 4)
    assert trial.hurry().harm(calm) == NO_HARM


def test_a_frozen_leader_is_replaced_and_writes_nothing_when_it_wakes(trial, calm):
    faults.freeze_leader(trial, "tracker")
    faults.freeze_leader(trial, "linker")
    assert trial.hurry().harm(calm) == NO_HARM


def test_either_redis_may_restart_or_fill_up(trial, deployment, calm):
    for redis in (deployment.frames_redis, deployment.redis):
        faults.fill(trial, redis, 1)
        faults.restart(trial, redis)
    assert trial.hurry().harm(calm) == NO_HARM


def test_redis_may_stall_past_the_timeouts(trial, deployment, calm):
    faults.stall(trial, deployment.redis, 6)
    assert trial.hurry().harm(calm) == NO_HARM


def test_frames_that_redis_loses_are_sent_again(trial, deployment, calm):
    assert deployment.stop(trial.workers["embedder"]) == 0
    wait_for(lambda: deployment.client.status().backlog["frames"] > 3)
    deployment.frames_redis("FLUSHALL")
    trial.start("embedder")
    trial.recovery_s()
    assert trial.hurry().harm(calm) == NO_HARM


def test_rubbish_goes_to_the_dead_letters_without_its_content(trial, deployment, calm):
    faults.send_rubbish(trial)
    assert trial.hurry().harm(calm) == NO_HARM
    faults.broken_frame(deployment.site, "broken")
    wait_for(lambda: deployment.client.status().dead_letters == 13)
    assert b"secret" not in encode(deployment.redis("XRANGE", deployment.site.keys.dead, "-", "+"))
    assert all(worker.poll() is None for role, worker in trial.workers.items() if role != "decoder")


def test_a_message_that_breaks_the_tracker_is_set_aside_and_the_flow_goes_on(deployment):
    deployment.start("tracker"), deployment.start("linker")
    for seq in range(1, 20):
        vectors = np.eye(1, 8, dtype=np.float32)
        found = Detections(
            np.array([[10.0 + 4 * seq, 10, 50 + 4 * seq, 110]]), np.ones(1), vectors, np.ones(1)
        )
        result = Result(
            stamp=Stamp("a", 1, seq, True, 1e9 + seq / 5, seq, (640, 360)), kind="seen", detections=found
        )
        result.camera_motion = np.zeros(5) if seq == 6 else None
        deployment.redis("XADD", deployment.site.keys.detections, "*", FIELD, encode(result))
    wait_for(lambda: deployment.events(types="identity.created"))
    assert deployment.client.status().dead_letters == 1
    assert len(deployment.events(types="track.started")) == 1
