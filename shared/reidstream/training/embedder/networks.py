"""The architectures by name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from reidstream.errors import ReidstreamError
from reidstream.training.embedder.base import ReidNetwork
from reidstream.training.embedder.compact import CompactNetwork
from reidstream.training.embedder.mlfn import MLFN
from reidstream.training.embedder.mudeep import MuDeep
from reidstream.training.embedder.osnet import OSNet
from reidstream.training.embedder.transformer import TransformerNetwork
from reidstream.training.folding import load_onnx
from reidstream.training.resnet import resize_blocks
from reidstream.training.weights import read_weights

ARCHITECTURES: dict[str, Callable[[], ReidNetwork]] = {
    "compact": CompactNetwork,
    "dinov2": TransformerNetwork,
    **{
        f"osnet{variant}-x{width}": partial(OSNet, width, variant.lstrip("-"))
        for variant in ("", "-ibn", "-ain")
        for width in (0.25, 0.5, 0.75, 1.0)
    },
    "mlfn": MLFN,
    "mudeep": MuDeep,
}


def build_network(architecture: str) -> ReidNetwork:
    if architecture not in ARCHITECTURES:
        raise ReidstreamError(f"unknown architecture {architecture!r}: choose {', '.join(ARCHITECTURES)}")
    return ARCHITECTURES[architecture]()


def load_checkpoint(path: Path) -> ReidNetwork:
    """The network that `train` wrote, or a compact one that `export` wrote, ready for use."""
    if path.suffix == ".onnx":
        load_onnx(network := build_network("compact"), path)
        return network
    saved = read_weights(path)
    if saved.get("kind") != "embedder":
        raise ReidstreamError(f"{path}: not an embedder that `reidstream train` wrote")
    network = build_network(saved["architecture"])
    network.size_hw = saved.get("size_hw", network.size_hw)
    resize_blocks(network, saved["weights"])
    network.load_state_dict(saved["weights"])
    return network.eval()
