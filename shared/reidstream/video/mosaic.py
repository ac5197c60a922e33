"""All cameras side by side in one video, with each identity in its own colour."""

import colorsys
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from reidstream.arrays import Floats, Pixels
from reidstream.errors import ReidstreamError
from reidstream.tables import read_table
from reidstream.video.picture import Picture
from reidstream.video.reader import read_frames
from reidstream.video.source import Source
from reidstream.video.writer import write_video

RATE_HZ = 15
_MAX_SIZE = (1920, 1080)
_GAP = 2  # pixels around each tile
_INK, _PAPER = (18, 20, 24), (240, 240, 240)
_COLUMNS = ("frame", "id", "x", "y", "w", "h")
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def identity_colour(identity: int) -> tuple[int, ...]:
    """The golden angle keeps the hues of neighbouring numbers far apart."""
    return tuple(round(255 * part) for part in colorsys.hls_to_rgb(identity * 137.508 % 360 / 360, 0.6, 0.85))


def render_mosaic(sources: Sequence[Source], result_dir: Path, out_path: Path) -> None:
    """Draw each `<camera>.txt` on its file. All start together; live sources cannot be read again."""
    tiles = [_Tile(source, result_dir) for source in sources if not source.live]
    if not tiles:
        raise ReidstreamError("A mosaic needs at least one video file or folder of pictures.")
    columns, (width, height) = _layout([tile.source_size for tile in tiles])
    size = columns * width, math.ceil(len(tiles) / columns) * height

    def frames() -> Iterator[Pixels]:
        canvas = np.full((size[1], size[0], 3), _INK, np.uint8)
        for index, tile in enumerate(tiles):
            top, left = index // columns * height, index % columns * width
            tile.open(canvas[top + _GAP : top + height - _GAP, left + _GAP : left + width - _GAP])
        step = 0
        while any(tile.upcoming for tile in tiles):
            for tile in tiles:
                tile.show((step + 0.5) / RATE_HZ)
            yield canvas
            step += 1

    write_video(out_path, frames(), size, RATE_HZ)


def _layout(sizes: list[tuple[int, int]]) -> tuple[int, tuple[int, int]]:
    """The number of columns that makes the tiles largest, and their size."""
    aspect = max(width / height for width, height in sizes)

    def tile_height(columns: int) -> float:
        return min(_MAX_SIZE[0] / columns / aspect, _MAX_SIZE[1] / math.ceil(len(sizes) / columns))

    columns = max(range(1, len(sizes) + 1), key=tile_height)
    height = min(tile_height(columns), max(360, *(height for _, height in sizes)))
    return columns, (max(8, int(height * aspect) // 2 * 2), max(8, int(height) // 2 * 2))


class _Tile:
    def __init__(self, source: Source, result_dir: Path) -> None:
        self._source = source
        table = read_table(result_dir / f"{source.name}.txt", _COLUMNS, by_position=True)
        rows = np.column_stack([table.numbers(column) for column in _COLUMNS])
        self._rows = rows[np.argsort(rows[:, 0], kind="stable")]
        self.source_size = next(read_frames(source)).source_size

    def open(self, area: Pixels) -> None:
        self._area = area
        self._pictures = read_frames(self._source, rate_hz=2 * RATE_HZ, max_side=max(area.shape))
        self.upcoming: Picture | None = next(self._pictures)

    def show(self, time_s: float) -> None:
        """Bring the tile up to this time. A camera that has ended is dimmed."""
        picture = None
        if self.upcoming is None:
            np.minimum(self._area, 48, out=self._area)
        while self.upcoming and self.upcoming.time_s <= time_s:
            picture, self.upcoming = self.upcoming, next(self._pictures, None)
        if picture is None:
            return
        room = self._area.shape[1::-1]
        scale = min(np.divide(room, picture.source_size))
        width, height = (max(1, round(side * scale)) for side in picture.source_size)
        frame_rgb = cv2.resize(picture.rgb(), (width, height))
        for row in self._rows[slice(*self._rows[:, 0].searchsorted([picture.number, picture.number + 1]))]:
            _mark(frame_rgb, row[2:] * scale, int(row[1]))
        _label(frame_rgb, self._source.name, (8, 8), _INK, _PAPER)
        left, top = (room[0] - width) // 2, (room[1] - height) // 2
        self._area[:] = _INK
        self._area[top : top + height, left : left + width] = frame_rgb


def _mark(frame_rgb: Pixels, box_xywh: Floats, identity: int) -> None:
    left, top, width, height = (round(side) for side in box_xywh.tolist())
    cv2.rectangle(frame_rgb, (left, top, width, height), identity_colour(identity), 2)
    _label(frame_rgb, str(identity), (max(left - 1, 0), max(top - 20, 0)), identity_colour(identity), _INK)


def _label(
    frame_rgb: Pixels, text: str, corner: tuple[int, int], fill: Sequence[int], ink: Sequence[int]
) -> None:
    left, top = corner
    width = cv2.getTextSize(text, _FONT, 0.55, 2)[0][0]
    cv2.rectangle(frame_rgb, corner, (left + width + 10, top + 20), fill, cv2.FILLED)
    cv2.putText(frame_rgb, text, (left + 5, top + 16), _FONT, 0.55, ink, 2, cv2.LINE_AA)
