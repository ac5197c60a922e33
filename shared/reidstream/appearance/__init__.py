"""How people look, as vectors that can be compared."""

from pathlib import Path

from reidstream.appearance.base import Embedder
from reidstream.errors import ReidstreamError

__all__ = ["Embedder", "load_embedder"]


def load_embedder(name: str = "default", *, device: str = "cpu", threads: int = 1) -> Embedder:
    """`default`, `histogram[-128|-256|-512|-pose]`, `osnet`, or the path of an ONNX file."""
    if name.lower().endswith(".onnx"):
        path = Path(name).expanduser()
    elif name == "default":
        from reidstream.inference.runtime import SHIPPED_MODELS

        path = SHIPPED_MODELS / "embedder.onnx"
    elif name == "osnet":
        from reidstream.appearance.published import osnet_file

        path = osnet_file()
    else:
        kind, _, size = name.partition("-")
        if kind != "histogram" or not (size.isdecimal() or size == "pose" or name == kind):
            raise ReidstreamError(
                f"unknown embedder {name!r}: use default, histogram[-128|-256|-512|-pose], osnet or FILE.onnx"
            )
        from reidstream.appearance.histogram import HistogramEmbedder

        return HistogramEmbedder(int(size) if size.isdecimal() else 256, by_pose=size == "pose")
    from reidstream.appearance.network import NetworkEmbedder

    return NetworkEmbedder(path, name=Path(name).name, device=device, threads=threads)
