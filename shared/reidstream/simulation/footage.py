"""The simulated site as video files, with their truth."""

import json
import math
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from reidstream.arrays import Floats, Pixels
from reidstream.simulation.figure import SPRITE_BODY, SPRITE_FEET, SPRITE_SIZE, draw_figure
from reidstream.simulation.scenery import draw_scene
from reidstream.simulation.walks import SIZE, Crossing, camera_names, in_view, plan_walks
from reidstream.simulation.wardrobe import Outfit, dress
from reidstream.video.writer import write_video

_HEADINGS, _PHASES = 12, 12  # poses are drawn once and reused
# Somebody less visible than this is in the truth as a distractor, whom a result may find or miss.
_MIN_VISIBILITY = 0.6
# As in public truth, a box does not shrink to a sliver each time the legs pass. A share of the height.
_MIN_HALF_WIDTH = 0.16
_PERSON, _DISTRACTOR = 1, 8


def write_site(
    folder: Path,
    cameras: int = 3,
    walkers: int = 6,
    duration_s: float = 60,
    seed: int = 0,
    rate_hz: float = 10,
) -> list[Path]:
    """Write `<camera>.mp4`, `<camera>.gt.txt` (MOT17 form) and `site.json`. Returns the videos."""
    plan = plan_walks(cameras, walkers, duration_s, rate_hz, seed)
    outfits = [dress(walker, seed) for walker in range(walkers)]
    names, frames = camera_names(cameras), int(duration_s * rate_hz)
    folder.mkdir(parents=True, exist_ok=True)
    for camera, name in enumerate(names):
        truth: list[str] = []
        film = _film(*draw_scene(camera, seed), in_view(plan[camera], frames), outfits, truth)
        write_video(folder / f"{name}.mp4", film, SIZE, rate_hz)
        (folder / f"{name}.gt.txt").write_text("".join(truth))
    _sprite.cache_clear()
    view = {"fps": float(rate_hz), "width": SIZE[0], "height": SIZE[1], "frames": frames}
    site = {"shared_identities": True, "cameras": dict.fromkeys(names, view)}
    (folder / "site.json").write_text(json.dumps(site, indent=1) + "\n")
    return [folder / f"{name}.mp4" for name in names]


def _film(
    scene_rgb: Pixels,
    light: Floats,
    frames: Iterator[list[tuple[Crossing, int]]],
    outfits: list[Outfit],
    truth: list[str],
) -> Iterator[Pixels]:
    """Yields each frame, and appends its rows to `truth`."""
    for number, present in enumerate(frames, 1):
        frame_rgb = scene_rgb.copy()
        owners = np.zeros(SIZE[::-1], np.uint16)
        drawn = [
            _draw(frame_rgb, owners, crossing, row, outfits[crossing.walker], light)
            for crossing, row in present
        ]
        for (crossing, _), ((left, top, right, bottom), area) in zip(present, drawn, strict=True):
            if bottom > top:
                person = crossing.walker + 1
                visibility = min(1.0, np.count_nonzero(owners[top:bottom, left:right] == person) / area)
                kind = f"1,{_PERSON}" if visibility >= _MIN_VISIBILITY else f"0,{_DISTRACTOR}"
                truth.append(
                    f"{number},{person},{left},{top},{right - left},{bottom - top},{kind},{visibility:.2f}\n"
                )
        yield frame_rgb


def _draw(
    frame_rgb: Pixels, owners: Pixels, crossing: Crossing, row: int, outfit: Outfit, light: Floats
) -> tuple[tuple[int, int, int, int], float]:
    """Paint one walker. Returns their box within the frame, and their area were all of them in view."""
    heading = round(crossing.headings_rad[row] / (2 * math.pi) * _HEADINGS)
    phase = None if math.isnan(crossing.phases[row]) else int(crossing.phases[row] * _PHASES)
    colour, opacity, body_area = _sprite(outfit, heading, phase)
    scale = float(crossing.heights[row]) / SPRITE_BODY
    x, y = crossing.feet_xy[row] - np.multiply(SPRITE_FEET, scale)
    left, top = max(0, int(x)), max(0, int(y))
    window = np.s_[top : int(y + SPRITE_SIZE[1] * scale), left : max(0, int(x + SPRITE_SIZE[0] * scale))]
    behind = frame_rgb[window]
    if not behind.size:
        return (0, 0, 0, 0), 1.0
    placement = np.array([[scale, 0, x - left], [0, scale, y - top]])
    colour, opacity = (cv2.warpAffine(layer, placement, behind.shape[1::-1]) for layer in (colour, opacity))
    shaded = cv2.multiply(behind, cv2.cvtColor(255 - opacity, cv2.COLOR_GRAY2RGB), scale=1 / 255)
    behind[:] = cv2.add(shaded, cv2.transform(colour, np.diag(light)))
    body = opacity > 160  # darker than the shadow
    owners[window][body] = crossing.walker + 1
    box_x, box_y, width, height = cv2.boundingRect(body.view(np.uint8))
    centre, half = crossing.feet_xy[row, 0], _MIN_HALF_WIDTH * crossing.heights[row]
    box_left, box_right = (
        min(left + box_x, round(centre - half)),
        max(left + box_x + width, round(centre + half)),
    )
    box = max(box_left, 0), top + box_y, min(box_right, SIZE[0]), top + box_y + height
    return box, body_area * scale**2


@lru_cache(maxsize=1024)
def _sprite(outfit: Outfit, heading: int, phase: int | None) -> tuple[Pixels, Pixels, int]:
    """Colour already weighted by opacity, opacity with a shadow on the floor, and the body's area."""
    pose = 2 * math.pi * heading / _HEADINGS, None if phase is None else phase / _PHASES
    figure = cv2.GaussianBlur(draw_figure(outfit, *pose), (3, 3), 0.6)
    down, across = np.ogrid[: SPRITE_SIZE[1], : SPRITE_SIZE[0]]
    shadow = 0.42 * np.exp(
        -(((across - SPRITE_FEET[0] - 5) / 30) ** 2) - ((down - SPRITE_FEET[1] + 1) / 6) ** 2
    )
    opacity = (255 * (1 - (1 - figure[..., 3]) * (1 - shadow))).astype(np.uint8)
    return figure[..., :3].astype(np.uint8), opacity, int(np.count_nonzero(opacity > 160))
