"""Real Redis servers and real worker processes for tests."""

import os
import signal
import socket
import subprocess
import sys
import time

from reidstream import Client, Unavailable
from reidstream.bus.server import Server
from reidstream.bus.site import Site
from reidstream.config import PREFIX, Settings
from reidstream_services.launcher.servers import server_program

REIDSTREAM = [sys.executable, "-m", "reidstream_services"]
WEIGHTS_FREE = {"detector": "motion", "embedder": "histogram"}


def wait_for(condition, timeout_s=60, what="the condition"):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {timeout_s} s for {what}"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def as_environment(flags):
    return {PREFIX + name.upper(): str(value) for name, value in flags.items() if value is not None}


def reidstream(*arguments, environment=None, **options):
    """Run a command to its end."""
    command, environment = [*REIDSTREAM, *map(str, arguments)], os.environ | (environment or {})
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=170, **options)


class Redis:
    """A server on a loopback port. TEST_REDIS_SERVER names another program, such as valkey-server."""

    def __init__(self, folder, *options, persistent=False, password=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.command = [os.environ.get("TEST_REDIS_SERVER") or server_program(), "--bind", "127.0.0.1"]
        self.command += ["--port", str(self.port), "--dir", str(folder), "--save", "", *map(str, options)]
        self.command += ["--appendonly", "yes", "--aof-use-rdb-preamble", "no"] * persistent
        self.command += ["--requirepass", password] if password else []
        self.server = Server(self.url, password)
        self.start()

    def __call__(self, *command):
        return self.server(*command)

    def start(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL)
        wait_for(self._answers, what="Redis")

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.server.close()

    def _answers(self):
        assert self.process.poll() is None, "Redis did not start"
        try:
            return self("DBSIZE") is not None
        except Unavailable:
            return False


class Deployment:
    """Two servers, and workers that are started one by one, as a user deploys them."""

    def __init__(self, folder, **settings):
        self.folder = folder
        self.redis, self.frames_redis = Redis(folder / "redis", persistent=True), Redis(folder / "frames")
        self.flags = (
            {"redis": self.redis.url, "frames_redis": self.frames_redis.url} | WEIGHTS_FREE | settings
        )
        self.settings = Settings(**self.flags)
        self.site, self.client = Site(self.settings), Client.from_settings(self.settings)
        self.processes = []

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        for process in self.processes:
            process.kill()
            process.wait()
        self.redis.kill()
        self.frames_redis.kill()
        if failure:
            print(self.log)

    @property
    def log(self):
        path = self.folder / "workers.log"
        return path.read_text() if path.exists() else ""

    def start(self, *arguments, prefix=(), **flags):
        environment = os.environ | as_environment(self.flags | flags)
        with (self.folder / "workers.log").open("a") as log:
            command = [*prefix, *REIDSTREAM, *map(str, arguments)]
            self.processes.append(subprocess.Popen(command, env=environment, stdout=log, stderr=log))
        return self.processes[-1]

    def start_workers(self):
        return {role: self.start(role) for role in ("embedder", "tracker", "linker")}

    def command(self, *arguments):
        return reidstream(*arguments, environment=as_environment(self.flags))

    def process(self, videos):
        """Send these files through workers that are already running."""
        assert self.start("decoder", *videos).wait(170) == 0

    def events(self, **filters):
        return list(self.client.events(start="0", follow=False, **filters))

    def camera(self, name):
        return next((camera for camera in self.client.status().cameras if camera.name == name), None)

    def stop(self, process):
        process.send_signal(signal.SIGTERM)
        return process.wait(30)
