"""The files that commands write."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reidstream.errors import ReidstreamError


@contextmanager
def writing(path: Path, *, folder: bool = False) -> Iterator[None]:
    """Finds out before the work whether `path` can be written, and words the disk's refusals."""
    try:
        if not folder and path.is_dir():
            raise ReidstreamError(f"{path} is a folder: name a file")
        if folder or not path.exists():  # one that exists may be a device, such as /dev/stdout
            parent = path if folder else path.parent
            parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=parent).close()
        yield
    except OSError as error:
        raise ReidstreamError(f"cannot write {path} ({error})") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write, which then takes the place of `path`. A reader never meets half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f"{path.name}.partial-", dir=path.parent) as folder:
        yield (draft := Path(folder, path.name))
        draft.replace(path)
