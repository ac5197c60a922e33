"""Reads just enough of a packet to tell whether it can be left undecoded, and where it is shown.

A frame that is never decoded must still be counted. Timestamps do not always give its place: AVI and raw
streams have them in decoding order or not at all. H.264's picture order count does (section 8.2.1).
"""

from collections.abc import Iterator
from typing import NamedTuple

import av

_START_CODE = b"\0\0\1"
_HIGH_PROFILES = (44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244)


class Role(NamedTuple):
    order: int  # rises in display order between two key frames
    disposable: bool  # no other frame is predicted from it
    follows_loss: bool = False  # a frame that others are predicted from went missing before it


class _Bits:
    def __init__(self, unit: bytes) -> None:
        payload = unit.replace(b"\0\0\3", b"\0\0")
        self._value, self._left = int.from_bytes(payload), 8 * len(payload)

    def read(self, count: int) -> int:
        """Raises ValueError past the end."""
        self._left -= count
        field = self._value >> self._left
        self._value -= field << self._left
        return field

    def golomb(self) -> int:
        return self.read(2 * (self._left - self._value.bit_length()) + 1) - 1


class Inspector:
    """Shown every packet of one stream, in decoding order."""

    def __init__(self, codec: av.VideoCodecContext) -> None:
        self._codec = codec
        self._name = codec.name
        self._intra_only = codec.codec.intra_only
        self._order = 0
        self._widths: tuple[int, int] | None = None  # bits of a slice's frame number and order count
        self._reference_number: int | None = None
        self._top_layer = 0
        extradata = codec.extradata or b""
        self._length_bytes = 0
        if extradata[:1] == b"\1" and len(extradata) > 22:
            self._length_bytes = 1 + (extradata[4 if self._name == "h264" else 21] & 3)
            extradata = _START_CODE + extradata[8:]
        if self._name == "h264":
            for unit in extradata.split(_START_CODE)[1:]:
                if unit and unit[0] & 31 == 7:
                    self._widths = _slice_field_widths(unit)

    def inspect(self, packet: "av.Packet[av.VideoStream]") -> Role | None:
        """None for a packet that is not understood, which is then simply decoded."""
        try:
            if self._name == "h264":
                return self._h264(list(self._units(bytes(packet))), packet.is_keyframe)
            if self._name == "hevc" and packet.pts is not None:
                return self._hevc(list(self._units(bytes(packet))), packet.pts, packet.is_keyframe)
        except (ValueError, IndexError):
            return None
        self._order += 1
        return Role(self._order, True) if self._intra_only else None

    def _units(self, data: bytes) -> Iterator[bytes]:
        if not self._length_bytes:
            yield from data.split(_START_CODE)[1:]
            return
        end = 0
        while end < len(data):
            start = end + self._length_bytes
            end = start + int.from_bytes(data[end:start])
            if not start < end <= len(data):
                raise ValueError("damaged packet")
            yield data[start:end]

    def _h264(self, units: list[bytes], key: bool) -> Role | None:
        for unit in units:
            if unit[0] & 31 == 7:
                self._widths = _slice_field_widths(unit)
        slices = [unit for unit in units if unit[0] & 31 in (1, 5)]
        if not slices or self._widths is None:
            return None
        frame_bits, order_bits = self._widths
        bits = _Bits(slices[0][1:32])
        for _ in ("first macroblock", "slice type", "parameter set"):
            bits.golomb()
        number, previous = bits.read(frame_bits), self._reference_number
        follows_loss = not key and previous is not None and (number - previous) % (1 << frame_bits) > 1
        if slices[0][0] & 0x60:
            self._reference_number = number
        if order_bits:
            if slices[0][0] & 31 == 5:
                bits.golomb()
            half = 1 << order_bits - 1
            self._order += (bits.read(order_bits) - self._order + half) % (2 * half) - half
        else:
            self._order += 1
        return Role(self._order, all(unit[0] & 0xE0 == 0 for unit in units), follows_loss)

    def _hevc(self, units: list[bytes], pts: int, key: bool) -> Role:
        layer = max(unit[1] & 7 for unit in units)
        self._top_layer = max(self._top_layer, layer)
        # Timestamps that step back are in display order; ones that only rise may be made up.
        placed = pts < self._order or not self._codec.has_b_frames
        self._order = pts if key else max(pts, self._order)
        kinds = {unit[0] >> 1 for unit in units} - {35, 38, 39, 40}  # less delimiters, filler and notes
        return Role(pts, placed and layer == self._top_layer and kinds in ({0}, {2}, {4}))


def _slice_field_widths(parameter_set: bytes) -> tuple[int, int] | None:
    """From a sequence parameter set. None for the rare kinds of stream, such as interlaced ones."""
    try:
        bits = _Bits(parameter_set[1:512])
        profile = bits.read(24) >> 16
        bits.golomb()
        if profile in _HIGH_PROFILES:
            if bits.golomb() == 3 and bits.read(1):  # separate colour planes
                return None
            bits.golomb(), bits.golomb(), bits.read(1)
            if bits.read(1):  # scaling matrices
                return None
        frame_bits = bits.golomb() + 4
        order_type = bits.golomb()
        order_bits = bits.golomb() + 4 if order_type == 0 else 0
        bits.golomb()
        gaps_allowed = bits.read(1)
        bits.golomb(), bits.golomb()
        plain = bits.read(1) and not gaps_allowed  # the bit says that no frame is coded as two fields
    except ValueError:
        return None
    return (frame_bits, order_bits) if plain and order_type != 1 and order_bits <= 16 else None
