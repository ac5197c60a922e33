"""What is slow to make from a model is kept in the user's cache. All of it may be deleted at any time."""

import gzip
import hashlib
import io
import os
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from reidstream.outputs import replacing


def kept_path(filename: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "reidstream", filename)


def compile_once(core: Any, build: Callable[[], Any], settings: Mapping[str, object], name: str) -> Any:
    """OpenVINO loads a compiled model in a quarter of the time that it takes to compile one.

    Its own cache writes in place and takes damaged weights as they are. The gzip is for its checksum.
    """
    processor = core.get_property("CPU", "FULL_DEVICE_NAME"), os.environ.get("ONEDNN_MAX_CPU_ISA")
    recipe = name, settings, processor, core.get_versions("CPU")["CPU"].build_number
    filename = f"{hashlib.sha256(repr(recipe).encode()).hexdigest()[:32]}.gz"
    with suppress(OSError, RuntimeError, EOFError, zlib.error):  # not made yet, or damaged
        saved = gzip.decompress(kept_path(filename).read_bytes())
        return core.import_model(io.BytesIO(saved), "CPU", settings)
    compiled = core.compile_model(build(), "CPU", settings)
    with suppress(OSError, RuntimeError), replacing(kept_path(filename)) as draft:  # a home may be read-only
        draft.write_bytes(gzip.compress(compiled.export_model().getvalue(), 0))
    return compiled
