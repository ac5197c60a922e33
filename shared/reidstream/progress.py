"""A progress bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, TextColumn

LINE_EVERY_S = 15.0


@contextmanager
def progress_bar(title: str, total: float) -> Iterator[Callable[[float, str], None]]:
    """Yields `report(done, remark)`."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[remark]}", markup=False))
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=total, remark="")
        written_s = time.monotonic()

        def report(done: float, remark: str) -> None:
            nonlocal written_s
            bar.update(task, completed=done, remark=remark)
            if not console.is_terminal and time.monotonic() - written_s > LINE_EVERY_S:
                console.print(f"{title} {done / total:.0%} {remark}", markup=False)
                written_s = time.monotonic()

        yield report
