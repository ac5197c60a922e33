"""All training pictures in one tensor on the device, so that a batch is drawn with no help from the host."""

from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from reidstream.evaluation.boxed_pictures import BoxedPicture

LEVELS = 3  # each picture is kept whole, halved and quartered, so that shrinking it does not alias
MOST_BOXES = 48


class Atlas:
    """`boxes` is (N, MOST_BOXES, 5): corners, then 1 for a person or 0 to ignore, people first."""

    def __init__(self, pictures: Sequence[BoxedPicture], device: torch.device) -> None:
        copies = Counter(pictures)
        pictures = list(copies)
        sizes = np.array([picture.picture_rgb.shape[1::-1] for picture in pictures])
        level_sizes = np.maximum(sizes[:, None] >> np.arange(LEVELS)[:, None], 2)
        ends = level_sizes.prod(-1).cumsum().reshape(-1, LEVELS)
        starts = ends - level_sizes.prod(-1)
        self._pixels = torch.empty(int(ends.max()), dtype=torch.int32, device=device)
        boxes = np.zeros((len(pictures), MOST_BOXES, 5), np.float32)
        for number, picture in enumerate(pictures):
            rgba = cv2.cvtColor(picture.picture_rgb, cv2.COLOR_RGB2RGBA)
            if picture.mask is not None:
                rgba[..., 3] = cv2.blur(picture.mask, (3, 3))
            levels = [rgba := cv2.resize(rgba, size) for size in level_sizes[number].tolist()]
            packed = np.concatenate([level.ravel() for level in levels]).view(np.int32)
            self._pixels[starts[number, 0] : ends[number, -1]] = torch.from_numpy(packed)
            rows = _box_rows(picture)
            boxes[number, : len(rows)] = rows
        self._starts = torch.from_numpy(starts).to(device)
        self._level_sizes = torch.from_numpy(level_sizes).to(device).float()
        self.sizes = self._level_sizes[:, 0]
        self.boxes = torch.from_numpy(boxes).to(device)
        self.people = self.boxes[..., 4].sum(1)
        # A group is worth two empty pictures.
        worth = (1 + self.people.clamp(max=3)).sqrt() * torch.tensor(list(copies.values()), device=device)
        self._cumulative = worth.cumsum(0)

    def draw(self, *shape: int) -> Tensor:
        """Random picture numbers."""
        chances = torch.rand(shape, device=self.boxes.device) * self._cumulative[-1]
        return torch.searchsorted(self._cumulative, chances).clamp(max=len(self.boxes) - 1)

    def paint(self, numbers: Tensor, scales: Tensor, to_picture: Tensor, tile_of: Tensor) -> Tensor:
        """Bilinear RGBA, (B, S, S, 4) and transparent off the pictures.

        Each canvas has T tiles: `numbers` and `scales` are (B, T), `to_picture` (B, T, 2, 3) maps the
        canvas's pixels to shares of the picture, and `tile_of` (B, S, S) says whose each pixel is.
        """
        levels = (-scales.log2() + 0.25).floor().clamp(0, LEVELS - 1).long()
        sizes, starts = self._level_sizes[numbers, levels], self._starts[numbers, levels]
        sample = self._warp if tile_of.is_cpu else self._gather
        return sample(starts, sizes, to_picture * sizes[..., None], tile_of)

    def _gather(self, starts: Tensor, sizes: Tensor, to_pixels: Tensor, tile_of: Tensor) -> Tensor:
        """Every pixel at once, as suits a GPU."""

        def spread(values: Tensor) -> Tensor:
            return values.gather(1, tile_of.flatten(1)).view_as(tile_of)

        steps = torch.arange(tile_of.shape[1], device=tile_of.device) + 0.5
        places, fractions, inside = [], [], torch.ones_like(tile_of, dtype=torch.bool)
        for axis in (0, 1):
            across, down, shift = map(spread, to_pixels[:, :, axis].unbind(-1))
            place, side = across * steps + down * steps[:, None] + shift, spread(sizes[..., axis])
            inside &= (place >= 0) & (place <= side)
            place = torch.minimum((place - 0.5).clamp(min=0), side - 1.001)
            places.append(place.long())
            fractions.append(place.frac()[..., None])
        width = spread(sizes[..., 0].long())
        first = spread(starts) + places[1] * width + places[0]

        def row(index: Tensor) -> Tensor:
            left, right = (pixels.take(index)[..., None] for pixels in (self._pixels, self._pixels[1:]))
            return left.view(torch.uint8).float().lerp(right.view(torch.uint8).float(), fractions[0])

        return row(first).lerp(row(first + width), fractions[1]) * inside[..., None]

    def _warp(self, starts: Tensor, sizes: Tensor, to_pixels: Tensor, tile_of: Tensor) -> Tensor:
        """Tile by tile, which on a processor is several times as quick."""
        canvases = np.zeros((*tile_of.shape, 4), np.uint8)
        for number, (canvas, tiles) in enumerate(zip(canvases, tile_of.byte().numpy(), strict=True)):
            for tile in np.flatnonzero(np.bincount(tiles[::8, ::8].ravel())):
                start, (width, height) = starts[number, tile], sizes[number, tile].long().tolist()
                rgba = self._pixels[start : start + width * height].numpy().view(np.uint8)
                left, top, *size = cv2.boundingRect((tiles == tile).view(np.uint8))
                matrix = to_pixels[number, tile].double().numpy()
                matrix[:, 2] += matrix[:, :2] @ (left + 0.5, top + 0.5) - 0.5
                canvas[top : top + size[1], left : left + size[0]] = cv2.warpAffine(
                    rgba.reshape(height, width, 4),
                    matrix,
                    size,
                    flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                )
        return torch.from_numpy(canvases).float()


def _box_rows(picture: BoxedPicture) -> np.ndarray[tuple[int, ...], np.dtype[np.float64]]:
    people, ignored = picture.truth.boxes_xyxy, picture.truth.ignored_xyxy
    rows = np.vstack([np.insert(people, 4, 1, 1), np.insert(ignored, 4, 0, 1)]).astype(np.float64)
    rows = rows[np.lexsort((rows[:, 1] - rows[:, 3], -rows[:, 4]))]
    if len(rows) > MOST_BOXES:  # one ignored region covers those that find no room
        rest = rows[MOST_BOXES - 1 :]
        rows = np.vstack([rows[: MOST_BOXES - 1], [*rest[:, :2].min(0), *rest[:, 2:4].max(0), 0]])
    return rows
