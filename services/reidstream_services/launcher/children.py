"""Child processes that are started again when they die, and that end when their parent does."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from reidstream.errors import ReidstreamError

# Leads the children's process group. Its input closes when the parent dies, however that happens.
_JANITOR = "trap '' TERM INT HUP; read _; kill -TERM 0; sleep 1; rm -rf -- \"$0\"; sleep 1; kill -KILL 0"
MAX_QUICK_FAILURES = 10
QUICK_S = 10.0
GRACE_S = 15.0


@dataclass
class Child:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str] | None = None
    pass_fds: Sequence[int] = ()
    process: "subprocess.Popen[bytes] | None" = None
    started: float = 0.0
    quick_failures: int = 0
    unfinished_line: bytes = field(default=b"", repr=False)
    last_line: str = ""


class Children:
    """`scratch` is a private folder that goes when the children do."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._children: list[Child] = []

    def __enter__(self) -> Self:
        # Not under TMPDIR, which may be too long for the path of a unix socket.
        self.scratch = Path(tempfile.mkdtemp(prefix="reidstream-", dir="/tmp"))
        janitor = ["sh", "-c", _JANITOR, str(self.scratch)]
        self._janitor = subprocess.Popen(
            janitor,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            self._say = lambda _: None  # the failure's own line is the one to read
        self.stop(child for child in self._children if "redis" not in child.name)
        self.stop(self._children)
        shutil.rmtree(self.scratch, ignore_errors=True)
        self._janitor.kill()
        self._janitor.communicate()

    def start(self, child: Child) -> Child:
        if child not in self._children:
            self._children.append(child)
        child.started, child.last_line = time.monotonic(), ""
        child.process = subprocess.Popen(
            child.command,
            env=child.environment,
            pass_fds=child.pass_fds,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=self._janitor.pid,
        )
        assert child.process.stdout
        os.set_blocking(child.process.stdout.fileno(), False)
        return child

    def watch(self) -> None:
        """Pass on what the children say, and start the dead again. A refusal by one of them is raised."""
        for child in self._children:
            assert child.process
            code = child.process.poll()
            self._relay(child)
            if code is None:
                continue
            if code == ReidstreamError.exit_code:
                raise ReidstreamError(child.last_line.removeprefix("reidstream: "))
            quick = code > 0 and time.monotonic() - child.started < QUICK_S
            child.quick_failures = child.quick_failures + 1 if quick else 0
            if child.quick_failures >= MAX_QUICK_FAILURES:
                raise ReidstreamError(f"the {child.name} keeps failing: {child.last_line}")
            self._say(
                f"The {child.name} ended ({f'signal {-code}' if code < 0 else code}); starting it again."
            )
            child.process.communicate()
            self.start(child)

    def stop(self, children: Iterable[Child]) -> None:
        leaving = [(child, child.process) for child in children if child.process]
        for _, process in leaving:
            process.terminate()
        deadline = time.monotonic() + GRACE_S
        for child, process in leaving:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0.0, deadline - time.monotonic()))
            process.kill()
            self._relay(child)
            process.communicate()
            self._children.remove(child)

    def _relay(self, child: Child) -> None:
        assert child.process and child.process.stdout
        *lines, child.unfinished_line = (child.unfinished_line + (child.process.stdout.read() or b"")).split(
            b"\n"
        )
        for line in lines:
            child.last_line = line.decode(errors="replace")
            # A child's last words are raised instead, and Redis has much to say about kernel settings.
            if not child.last_line.startswith("reidstream: ") and "redis" not in child.name:
                self._say(child.last_line)
