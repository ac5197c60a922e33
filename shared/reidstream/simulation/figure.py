"""Draws a walker: a jointed body of rounded limbs, lit from above."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reidstream.arrays import Floats
from reidstream.simulation.wardrobe import Colour, Outfit

# A sprite's size, the place of the feet in it, and the height of the body, in pixels.
SPRITE_SIZE = (112, 176)
SPRITE_FEET = (56, 165)
SPRITE_BODY = 160
_TILT = 0.26  # radians by which the camera looks down on a walker
_LIGHT = (-0.45, -0.55, 0.70)  # right, down, towards the camera

Point = tuple[float, float, float]  # to the side, up and forwards, in body heights


class Limb(NamedTuple):
    start: Point
    end: Point
    start_radius: float
    end_radius: float
    colour: Colour


def draw_figure(outfit: Outfit, heading_rad: float, phase: float | None) -> Floats:
    """(H, W, 4) colour from 0 to 255 and opacity of 0 or 1. Without a phase, the walker stands."""
    width, height = SPRITE_SIZE
    sin, cos = math.sin(heading_rad), math.cos(heading_rad)
    view = SPRITE_BODY * np.array([[cos, 0, sin], [-sin * _TILT, -1, cos * _TILT], [-sin, _TILT, cos]])
    limbs = list(_body(outfit, phase))
    joints = np.array([limb[:2] for limb in limbs]) @ view.T + (*SPRITE_FEET, 0)
    # For each pixel, the nearest surface: its depth, its limb, and its offset from that limb's axis.
    nearest = np.full((height, width), -np.inf, np.float32)
    owner = np.zeros((height, width), np.intp)
    offsets = np.zeros((3, height, width), np.float32)
    rows, columns = np.arange(height, dtype=np.float32)[:, None], np.arange(width, dtype=np.float32)
    for index, (limb, ((x0, y0, z0), (x1, y1, z1))) in enumerate(zip(limbs, joints.tolist(), strict=True)):
        r0, r1 = limb.start_radius * SPRITE_BODY, limb.end_radius * SPRITE_BODY
        down = slice(max(0, int(min(y0 - r0, y1 - r1))), int(max(y0 + r0, y1 + r1)) + 2)
        across = slice(max(0, int(min(x0 - r0, x1 - r1))), int(max(x0 + r0, x1 + r1)) + 2)
        x, y, dx, dy = columns[across] - x0, rows[down] - y0, x1 - x0, y1 - y0
        along = np.minimum(np.maximum((x * dx + y * dy) / (dx * dx + dy * dy + 1e-6), 0), 1)
        x, y = x - along * dx, y - along * dy
        bulge = np.sqrt(np.maximum((r0 + along * (r1 - r0)) ** 2 - x * x - y * y, 0))
        depth = z0 + along * (z1 - z0) + bulge
        front = (bulge > 0) & (depth > nearest[down, across])
        np.copyto(nearest[down, across], depth, where=front)
        np.copyto(owner[down, across], index, where=front)
        np.copyto(offsets[:, down, across], (x, y, bulge), where=front)

    ys, xs = np.nonzero(np.isfinite(nearest))
    normals = offsets[:, ys, xs] / np.linalg.norm(offsets[:, ys, xs], axis=0)
    colours = np.array([limb.colour for limb in limbs], np.float32)[owner[ys, xs]]
    if outfit.striped:
        stripes = (colours == outfit.top).all(axis=1) & (ys % 9 < 3)
        colours[stripes] = 60 if sum(outfit.top) > 500 else 225
    folds = 0.025 * np.sin(0.8 * ys + 2.2 * np.sin(0.35 * xs + 0.11 * ys)) * (ys > 30)
    light = 0.48 + 0.6 * np.maximum(np.dot(_LIGHT, normals), 0) + folds
    sprite = np.zeros((height, width, 4), np.float32)
    sprite[ys, xs] = np.c_[
        np.minimum(colours * light[:, None] + 9 * light[:, None] ** 3, 255), np.ones(len(ys))
    ]
    return sprite


def _body(outfit: Outfit, phase: float | None) -> Iterator[Limb]:
    girth, skin, top, hair = outfit.girth, outfit.skin, outfit.top, outfit.hair
    for side in (-1, 1):
        cycle = 2 * math.pi * (phase or 0) + math.pi * (side > 0)
        pace = phase is not None
        thigh = 0.08 + 0.33 * math.sin(cycle) if pace else 0.06 * side
        shin = thigh - 0.1 - pace * 0.85 * max(0.0, math.cos(cycle + 0.55)) ** 2
        hip = (side * 0.046 * girth, 0.515, 0.0)
        knee = _reach(hip, 0.24, thigh)
        ankle = _reach(knee, 0.245, shin)
        yield Limb(hip, knee, 0.055 * girth, 0.039 * girth, outfit.bottom)
        yield Limb(knee, ankle, *((0.032, 0.02, skin) if outfit.shorts else (0.038, 0.027, outfit.bottom)))
        heel = _reach(ankle, 0.018, shin)
        yield Limb(heel, _reach(heel, 0.085, 1.5 + 0.7 * shin), 0.025, 0.019, outfit.shoes)

        arm = -0.04 - pace * 0.36 * outfit.swing * math.sin(cycle)
        shoulder = (side * 0.098 * girth, 0.79, 0.005)
        elbow = _reach(shoulder, 0.165, arm, side * 0.018)
        wrist = _reach(elbow, 0.14, 1.4 * arm + 0.36)
        yield Limb(shoulder, elbow, 0.035 * girth, 0.028 * girth, top)
        yield Limb(elbow, wrist, *((0.028, 0.022, top) if outfit.long_sleeves else (0.023, 0.017, skin)))
        yield Limb(wrist, _reach(wrist, 0.04, 1.4 * arm + 0.4), 0.018, 0.018, skin)

        yield Limb((side * 0.04, 0.765, 0.005), (side * 0.033, 0.565, 0.0), 0.068 * girth, 0.064 * girth, top)
        yield Limb((0, 0.815, 0), shoulder, 0.034, 0.032, top)
        yield Limb((side * 0.02, 0.934, 0.058), (side * 0.026, 0.934, 0.054), 0.006, 0.005, (40, 30, 28))
        if outfit.backpack:
            yield Limb((side * 0.028, 0.75, -0.09), (side * 0.03, 0.63, -0.095), 0.05, 0.056, outfit.backpack)
            yield Limb((side * 0.06, 0.8, 0.055), (side * 0.07, 0.67, 0.06), 0.012, 0.01, outfit.backpack)
    yield Limb((0, 0.76, 0.005), (0, 0.56, 0.0), 0.071 * girth, 0.068 * girth, top)
    yield Limb((0, 0.83, 0.004), (0, 0.89, 0.01), 0.027, 0.026, skin)
    yield Limb((0, 0.937, 0.014), (0, 0.898, 0.026), 0.048, 0.035, skin)
    yield Limb((0, 0.926, 0.06), (0, 0.912, 0.066), 0.006, 0.008, skin)
    yield Limb((0, 0.953, 0.008), (0, 0.928, -0.012), 0.051, 0.044, hair)
    if outfit.long_hair:
        yield Limb((0, 0.93, -0.016), (0, 0.82, -0.045), 0.05, 0.04, hair)


def _reach(joint: Point, length: float, angle_rad: float, outwards: float = 0.0) -> Point:
    """The far end of a bone that hangs from `joint`, swung forwards by the angle."""
    return (
        joint[0] + outwards,
        joint[1] - length * math.cos(angle_rad),
        joint[2] + length * math.sin(angle_rad),
    )
