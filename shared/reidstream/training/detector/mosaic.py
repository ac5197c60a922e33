"""Training canvases: up to nine pictures at random scales, with people pasted on top."""

import math

import torch
from torch import Tensor

from reidstream.training.detector.atlas import Atlas
from reidstream.training.detector.geometry import area, intersection

SIDE = 256
HEIGHTS = (20, 300)  # of the person around whom a tile is cut
MOST_BOXES = 80
PASTED_SHARE = 0.15  # of tiles


def draw_mosaics(pictures: Atlas, cut_outs: Atlas | None, count: int) -> tuple[Tensor, Tensor]:
    """RGB (B, 3, SIDE, SIDE) from 0 to 255, and boxes (B, MOST_BOXES, 5) as the atlas has them."""
    rgba, boxes = _tiles(pictures, count, pasted=False)
    canvas = rgba[..., :3] + (255 - rgba[..., 3:]) * torch.rand(count, 1, 1, 1, device=rgba.device)
    if cut_outs:
        rgba, pasted = _tiles(cut_outs, count, pasted=True)
        canvas = canvas.lerp(rgba[..., :3], rgba[..., 3:] / 255)
        covered = intersection(boxes[:, :, None], pasted[:, None]).amax(2) > 0.7 * area(boxes)
        boxes[..., 4] *= ~covered
        boxes = torch.cat([boxes, pasted], 1)
    # A recorded CUDA graph needs one shape; a processor is spared the padding.
    most = int((area(boxes) > 0).sum(1).max().clamp(1, MOST_BOXES)) if boxes.is_cpu else MOST_BOXES
    largest = area(boxes).topk(most).indices
    return canvas.permute(0, 3, 1, 2), boxes.take_along_dim(largest[..., None], 1)


def _tiles(atlas: Atlas, count: int, *, pasted: bool) -> tuple[Tensor, Tensor]:
    low, high, tile_of = _grid(count, atlas.boxes.device)
    numbers = atlas.draw(count, 9)

    def uniform(least: float, most: float) -> Tensor:
        return torch.empty_like(low[..., 0]).uniform_(least, most)

    sizes, boxes, people = atlas.sizes[numbers], atlas.boxes[numbers], atlas.people[numbers]
    chosen = atlas.boxes[numbers, (uniform(0, 0.999) * people).long()]
    nobody = (people == 0)[..., None]
    corner = torch.where(nobody, 0, chosen[..., :2])
    extent = torch.where(nobody, sizes, chosen[..., 2:4] - corner).clamp(min=1)
    scale = uniform(*map(math.log, HEIGHTS)).exp() / torch.where(people > 0, extent[..., 1], 100)
    if pasted:
        scale = torch.minimum(scale, 1.1 * ((high - low) / sizes).amin(-1)).clamp(0.1, 1.3)
    else:
        filling = ((high - low) / sizes).amax(-1)
        scale = torch.maximum(torch.minimum(scale, uniform(1.1, 1.8)), filling * uniform(0.7, 1.1))
    scale = scale.clamp(min=0.1)
    stretch = uniform(-0.16, 0.2).exp()
    scales = torch.stack([scale * stretch, scale / stretch], -1)

    # The tile's centre lies near the person, and as far inside the picture as it can.
    window = (high - low) / scales
    focus = corner + extent * torch.rand_like(extent) + window * (torch.rand_like(window) - 0.5) * 0.8
    bounds = torch.stack([window / 2, sizes - window / 2])
    focus = focus.clamp(bounds.amin(0), bounds.amax(0))
    if pasted:
        focus = focus + 1e4 * (uniform(0, 1) > PASTED_SHARE)[..., None]

    # Wide lenses that look down make people lean.
    angle = uniform(-0.3, 0.3) * uniform(-1, 1).clamp(min=0)
    turn = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], -1).view(count, 9, 2, 2)
    scales[..., 0] *= torch.where(uniform(0, 1) < 0.5, -1, 1)
    to_canvas, middle = turn * scales[..., None, :], (low + high) / 2
    back = turn.mT / scales[..., None]
    shift = focus - (back * middle[..., None, :]).sum(-1)
    to_picture = torch.cat([back, shift[..., None]], -1) / sizes[..., None]
    moved = _moved_boxes(boxes, focus, to_canvas, middle)
    return atlas.paint(numbers, scale, to_picture, tile_of), _clipped(moved, low, high).flatten(1, 2)


def _grid(count: int, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """The corners (B, 9, 2) of 3×3 tiles, of which most are empty, and each pixel's tile (B, S, S)."""
    cuts = torch.empty(count, 2, 2, device=device).uniform_(-0.3, 1.3)
    whole = torch.rand(count, 1, 1, device=device) < 0.25
    cuts = (SIDE * torch.where(whole | (cuts < 0.15) | (cuts > 0.85), 1, cuts)).round().sort(1).values
    edges = torch.cat([torch.zeros_like(cuts[:, :1]), cuts, torch.full_like(cuts[:, :1], SIDE)], 1)
    low, high = (
        torch.stack([part[..., 0].repeat(1, 3), part[:, :, None, 1].expand(-1, -1, 3).flatten(1)], -1)
        for part in (edges[:, :3], edges[:, 1:])
    )
    band = (torch.arange(SIDE, device=device) >= cuts[..., None]).sum(1)
    return low, high, band[:, 0, None] + 3 * band[:, 1, :, None]


def _moved_boxes(boxes: Tensor, focus: Tensor, to_canvas: Tensor, middle: Tensor) -> Tensor:
    """A turned box bounds the ellipse inside it, which is nearer a person's shape than its corners are."""
    matrix = to_canvas[:, :, None]
    centre = (boxes[..., :2] + boxes[..., 2:4]) / 2 - focus[:, :, None]
    centre = (matrix * centre[..., None, :]).sum(-1) + middle[:, :, None]
    half = (matrix * (boxes[..., None, 2:4] - boxes[..., None, :2]) / 2).square().sum(-1).sqrt()
    return torch.cat([centre - half, centre + half, boxes[..., 4:]], -1)


def _clipped(boxes: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """A sliver or a speck of a person is ignored."""
    corners = boxes[..., :4].clamp(low.repeat(1, 1, 2)[:, :, None], high.repeat(1, 1, 2)[:, :, None])
    sides = corners[..., 2:] - corners[..., :2]
    least_share = torch.where(sides.amin(-1) > 32, 0.15, 0.3)
    whole = (area(corners) > least_share * area(boxes)) & (sides.amin(-1) > 4) & (sides.amax(-1) > 12)
    return torch.cat([corners, boxes[..., 4:] * whole[..., None]], -1)
