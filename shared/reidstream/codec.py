"""Typed values to and from msgpack. An array is a map of `dtype`, `shape` and little-endian `data`."""

from functools import cache
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def _pack_array(array: Any) -> dict[str, Any]:
    little = array.astype(array.dtype.newbyteorder("<"), copy=False)
    return {"dtype": little.dtype.str, "shape": little.shape, "data": little.tobytes()}


def _unpack_array(_: type, packed: Any) -> Any:
    import numpy as np  # a subscriber meets no array, and starts faster without it

    try:
        return np.frombuffer(packed["data"], packed["dtype"]).reshape(packed["shape"]).copy()
    except KeyError as error:
        raise ValueError(f"an array lacks its {error}") from None


@cache
def _decoder(kind: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind, dec_hook=_unpack_array)


encode = msgspec.msgpack.Encoder(enc_hook=_pack_array).encode


def decode(data: bytes, kind: type[T]) -> T:
    """Raises `msgspec.DecodeError`, with the path of the field at fault, unless `data` is a `kind`."""
    value: T = _decoder(kind).decode(data)  # type: ignore[arg-type]
    return value
