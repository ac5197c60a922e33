"""Faults to inflict on a deployment while it processes files, shared by the tests and the benchmark."""

import random
import signal
import time
from collections import Counter
from typing import NamedTuple

import msgpack
import numpy as np
from msgspec.structs import replace

from reidstream.bus.cameras import read_cameras, read_linked
from reidstream.bus.frames import publish_frame
from reidstream.bus.keys import FIELD
from reidstream.messages import Frame, Stamp
from tests.sites import wait_for

ROLES = ("decoder", "embedder", "tracker", "linker")


class Harm(NamedTuple):
    frames_lost: int
    events_repeated: int
    events_changed: int  # missing, added or altered in any field, identities included


class Trial:
    """Files on their way through a deployment. `realtime` leaves time for faults on the way."""

    def __init__(self, deployment, videos, **decoder_flags):
        self.deployment, self.site = deployment, deployment.site
        self.videos, self._decoder_flags = videos, decoder_flags
        self.workers = {role: self.start(role) for role in ROLES}
        wait_for(lambda: self.linked() > 0, what="the first frames")

    def start(self, role, prefix=()):
        if role == "decoder":
            return self.deployment.start(role, "--stay", *self.videos, prefix=prefix, **self._decoder_flags)
        return self.deployment.start(role, prefix=prefix)

    def hurry(self):
        """Stop the decoder in good order, and let another read the rest at full speed."""
        assert self.deployment.stop(self.workers["decoder"]) == 0
        self.deployment.start("decoder", "--stay", *self.videos)
        return self

    def linked(self):
        return sum(state.stamp.seq for state in read_linked(self.site).values())

    def is_done(self):
        return sum(state.ended for state in read_linked(self.site).values()) == len(self.videos)

    def recovery_s(self):
        """From now until more has been linked than was already past the embedders."""
        started, goal = time.monotonic(), self.linked() + 8
        goal += sum(
            self.site.redis("XLEN", stream) for stream in (self.site.keys.detections, self.site.keys.tracks)
        )
        wait_for(lambda: self.linked() > goal or self.is_done(), what="the flow to resume")
        return time.monotonic() - started

    def finish(self):
        """Every event, without what depends on when it ran."""
        wait_for(self.is_done, 170, "the files to end")
        start_s = min(camera.start_s for camera in read_cameras(self.site).values())
        return [
            replace(
                event,
                id="",
                time=event.time - start_s,
                path=[point._replace(time=point.time - start_s) for point in event.path or ()],
            ).json()
            for event in self.deployment.events()
        ]

    def harm(self, calm_events):
        found, calm = Counter(self.finish()), Counter(calm_events)
        repeated = sum(count - calm[event] for event, count in found.items() if count > calm[event] > 0)
        lost = sum(state.dropped for state in read_linked(self.site).values())
        return Harm(lost, repeated, len(found.keys() ^ calm.keys()))


def kill(trial, role):
    trial.workers[role].kill()
    trial.workers[role].wait()
    trial.workers[role] = trial.start(role)
    return trial.recovery_s()


def kill_at_random(trial, times, seed=0):
    """Gives each kill's role and time to recover."""
    chance, recoveries = random.Random(seed), []
    for role in chance.sample(ROLES * -(-times // len(ROLES)), times):
        time.sleep(chance.uniform(0, 0.3))
        assert not trial.is_done(), "the files ended before the kills did"
        recoveries.append((role, kill(trial, role)))
    return recoveries


def freeze_leader(trial, role):
    """A standby takes over, and then the old leader wakes. Gives the time that the takeover took."""
    frozen, standby = trial.workers[role], trial.start(role)
    wait_for(lambda: any(w.pid == standby.pid for w in trial.deployment.client.status().workers))
    frozen.send_signal(signal.SIGSTOP)
    taken_s = trial.recovery_s()
    frozen.send_signal(signal.SIGCONT)
    trial.workers[role] = standby
    return taken_s


def restart(trial, redis):
    redis.kill()
    time.sleep(1)
    redis.start()
    return trial.recovery_s()


def stall(trial, redis, seconds=10):
    redis.process.send_signal(signal.SIGSTOP)
    time.sleep(seconds)
    redis.process.send_signal(signal.SIGCONT)
    return trial.recovery_s()


def fill(trial, redis, seconds=3):
    redis("CONFIG", "SET", "maxmemory", 1)
    time.sleep(seconds)
    redis("CONFIG", "SET", "maxmemory", 0)
    return trial.recovery_s()


def send_rubbish(trial):
    """Three messages to each of four streams. Each ends as a dead letter."""
    keys, deployment = trial.site.keys, trial.deployment
    streams = [(deployment.redis, key) for key in (keys.detections, keys.tracks, keys.commands)]
    for redis, stream in [*streams, (deployment.frames_redis, keys.frames)]:
        for field, data in ((FIELD, b"\xc1secret"), (FIELD, msgpack.packb({"version": 99})), ("other", b"")):
            redis("XADD", stream, "*", field, data)
    return trial.recovery_s()


def broken_frame(site, camera):
    stamp = Stamp(camera, 1, 1, True, time.time(), 1, (64, 64))
    publish_frame(site, Frame(stamp=stamp, jpeg=b"secret pixels", moving_xyxy=np.zeros((0, 4))))
