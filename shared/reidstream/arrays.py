"""Names for array types. Shapes are given where an array is used."""

from typing import Any, TypeAlias

import numpy as np

Floats: TypeAlias = np.ndarray[Any, np.dtype[np.floating[Any]]]
Ints: TypeAlias = np.ndarray[Any, np.dtype[np.integer[Any]]]
Mask: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]
# Uint8 in fact; OpenCV's own annotations promise no element type.
Pixels: TypeAlias = np.ndarray[Any, np.dtype[Any]]


def unit_length(vectors: Floats) -> Floats:
    """Scale along the last axis to length one. A zero vector stays zero."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled
