"""Child processes that are started again when they die, and that end when their parent does."""

import gc
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Self

from reidstream.errors import ReidstreamError

# Leads the children's process group. Its input closes when the parent dies, however that happens.
_JANITOR = "trap '' TERM INT HUP; read _; kill -TERM 0; sleep 1; rm -rf -- \"$0\"; sleep 1; kill -KILL 0"
# A fork spares each worker half a second of imports, but macOS's libraries do not survive one.
_PROCESSES = (
    multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
)
_LAST_WORDS = "\0"  # marks the line of a refusal, which the parent raises as its own
MAX_QUICK_FAILURES = 10
QUICK_S = 10.0
GRACE_S = 15.0


class Child:
    """Calls `job` in a process of its own. A `server` is stopped last, and its chatter is not shown."""

    def __init__(self, name: str, job: Callable[[], object], group: int, *, server: bool) -> None:
        self.name, self.server, self._job, self._group = name, server, job, group
        self.quick_failures = 0
        self.start()

    def start(self) -> None:
        self._output, theirs = _PROCESSES.Pipe(duplex=False)
        self.process = _PROCESSES.Process(target=_enter, args=(self._job, self._group, theirs))
        self.process.start()
        theirs.close()
        os.set_blocking(self._output.fileno(), False)
        self.started, self.last_line, self._unfinished_line = time.monotonic(), "", b""

    def new_lines(self) -> list[str]:
        with suppress(BlockingIOError):
            self._unfinished_line += os.read(self._output.fileno(), 2**16)
        *whole, self._unfinished_line = self._unfinished_line.split(b"\n")
        lines = [line.decode(errors="replace") for line in whole]
        self.last_line = lines[-1] if lines else self.last_line
        return [] if self.server else lines


def _enter(job: Callable[[], object], group: int, output: Connection) -> None:
    gc.freeze()  # what came with the fork stays shared, and none of the parent's files is finalised here
    os.setpgid(0, group)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)
    os.dup2(output.fileno(), 1)
    os.dup2(output.fileno(), 2)
    sys.stdout = sys.stderr = open(2, "w", buffering=1, errors="replace", closefd=False)  # noqa: SIM115
    try:
        job()
    except ReidstreamError as error:
        print(f"{_LAST_WORDS}{error}")
        sys.exit(error.exit_code)


class Children:
    """`scratch` is a private folder that goes when the children do."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._children: list[Child] = []

    def __enter__(self) -> Self:
        # Not under TMPDIR, which may be too long for the path of a unix socket.
        self.scratch = Path(tempfile.mkdtemp(prefix="reidstream-", dir="/tmp"))
        self._janitor = subprocess.Popen(
            ["sh", "-c", _JANITOR, str(self.scratch)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        assert self._janitor.stdin
        os.register_at_fork(after_in_child=self._janitor.stdin.close)
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            self._say = lambda _: None  # the failure's own line is the one to read
        self.stop(child for child in self._children if not child.server)
        self.stop(self._children)
        shutil.rmtree(self.scratch, ignore_errors=True)
        self._janitor.kill()
        self._janitor.communicate()

    def start(self, name: str, job: Callable[[], object], *, server: bool = False) -> Child:
        self._children.append(Child(name, job, self._janitor.pid, server=server))
        return self._children[-1]

    def watch(self) -> None:
        """Pass on what the children say, and start the dead again. A refusal by one of them is raised."""
        for child in self._children:
            code = child.process.exitcode
            self._relay(child)
            if code is None:
                continue
            last_words = child.last_line.removeprefix(_LAST_WORDS)
            if code == ReidstreamError.exit_code:
                raise ReidstreamError(last_words)
            quick = code > 0 and time.monotonic() - child.started < QUICK_S
            child.quick_failures = child.quick_failures + 1 if quick else 0
            if child.quick_failures >= MAX_QUICK_FAILURES:
                raise ReidstreamError(f"the {child.name} keeps failing: {last_words}")
            self._say(
                f"The {child.name} ended ({f'signal {-code}' if code < 0 else code}); starting it again."
            )
            child.start()

    def stop(self, children: Iterable[Child]) -> None:
        leaving, deadline = list(children), time.monotonic() + GRACE_S
        for child in leaving:
            child.process.terminate()
        for child in leaving:
            while child.process.is_alive() and time.monotonic() < deadline:
                time.sleep(0.005)
            child.process.kill()
            child.process.join()
            self._relay(child)
            self._children.remove(child)

    def _relay(self, child: Child) -> None:
        for line in child.new_lines():
            if not line.startswith(_LAST_WORDS):
                self._say(line)
