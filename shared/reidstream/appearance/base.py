"""What every embedder offers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from reidstream.arrays import Floats, Pixels

if TYPE_CHECKING:
    from reidstream.linking.calibration import Calibration


class Embedder(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def fingerprint(self) -> str:
        """Equal for two embedders only if their vectors can be compared."""

    @property
    def dimension(self) -> int: ...

    @property
    def calibration(self) -> "Calibration | None": ...

    def embed(self, crops_rgb: Sequence[Pixels]) -> Floats:
        """N crops of any size to (N, D) rows of unit length. A row of zeros means no vector."""
