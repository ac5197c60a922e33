"""Weight files, read without running any code that they may hold."""

import pickle
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from reidstream.errors import ReidstreamError
from reidstream.inference.hub import hub_file


def read_weights(source: str | Path) -> dict[str, Any]:
    """A `.safetensors` or torch file, or the `model.safetensors` of the hub's `owner/name`."""
    path = Path(source)
    if not path.is_file():
        if path.suffix in (".safetensors", ".pt", ".pth") or len(path.parts) != 2:
            raise ReidstreamError(f"{source}: no such weights file")
        path = hub_file(str(source), "model.safetensors")
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        weights: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
    except (SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError, KeyError, IndexError):
        raise ReidstreamError(f"{source}: not a file of plain weights") from None
    return weights
