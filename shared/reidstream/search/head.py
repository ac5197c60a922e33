"""What somebody wears and carries, read from their vector by a small linear model."""

from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from reidstream.arrays import Floats, unit_length
from reidstream.codec import decode
from reidstream.errors import ReidstreamError

SHIPPED_HEADS = Path(__file__).parent / "heads"
SUFFIX = ".text-head"

# Exactly one value of each group is true of a person. Nothing here is about the person's body.
GROUPS = {
    "top": ("black", "white", "red", "purple", "yellow", "grey", "blue", "green", "other"),
    "bottom": ("black", "white", "pink", "purple", "yellow", "grey", "blue", "green", "brown", "other"),
    "sleeves": ("long", "short"),
    "legs": ("long", "short"),
    "skirt": ("yes", "no"),
    "backpack": ("yes", "no"),
    "side bag": ("yes", "no"),  # on the shoulder or in the hand, which the vectors do not tell apart
}
TRAITS = [(group, value) for group, values in GROUPS.items() for value in values]
_SIZES = [len(values) for values in GROUPS.values()]


class TextHead(Struct):
    fingerprint: str  # of the embedder that it was fitted on
    weights: Floats  # (D, T)
    biases: Floats  # (T,)

    def chances(self, vectors: Floats) -> Floats:
        """(N, D) to the (N, T) probabilities of `TRAITS`."""
        return chances_of(unit_length(vectors.astype(np.float32)) @ self.weights + self.biases)


def chances_of(logits: Floats) -> Floats:
    """A softmax within each group."""
    odds = np.exp(np.clip(logits, -30, 30))
    totals = np.add.reduceat(odds, np.cumsum([0, *_SIZES[:-1]]), axis=1)
    chances: Floats = odds / np.repeat(totals, _SIZES, axis=1)
    return chances


def head_path(embedder: str) -> Path:
    """Beside a user's own model, and otherwise in the package."""
    return (
        Path(embedder + SUFFIX) if embedder.lower().endswith(".onnx") else SHIPPED_HEADS / (embedder + SUFFIX)
    )


def find_head(fingerprint: str, embedder: str) -> TextHead | None:
    for path in [head_path(embedder), *sorted(SHIPPED_HEADS.glob(f"*{SUFFIX}"))]:
        try:
            if path.is_file() and (head := decode(path.read_bytes(), TextHead)).fingerprint == fingerprint:
                return head
        except msgspec.DecodeError:
            raise ReidstreamError(f"{path} is damaged. Make it again with `reidstream fit-text`.") from None
    return None
