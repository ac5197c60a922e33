"""Who is where and when. Cameras stand in a ring, with an unseen corridor between each and the next."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from reidstream.arrays import Floats, Ints
from reidstream.errors import ReidstreamError

# Every camera looks level at a wall from above head height. Lengths are in metres, or in pixels of SIZE.
SIZE = (640, 360)
FOCAL = 560.0
HORIZON = 62.0
CAMERA_HEIGHT_M = 3.2
WALL_M = 12.5
PLACES = ("lobby", "street", "platform", "garden")
_DEPTHS_M = (6.3, 10.4)
_STEP_S = 0.05


class Crossing(Struct):
    """One walker's way through one view, at M consecutive frames."""

    walker: int  # from 0
    frames: Ints  # (M,) from 0
    feet_xy: Floats  # (M, 2) in pixels
    heights: Floats  # (M,) in pixels
    headings_rad: Floats  # (M,) 0 faces the camera, and a quarter turn faces right
    phases: Floats  # (M,) of the stride, in [0, 1); NaN while standing


def camera_names(cameras: int) -> list[str]:
    names = [(PLACES[index % len(PLACES)], index // len(PLACES)) for index in range(cameras)]
    return [f"{place}-{lap + 1}" if lap else place for place, lap in names]


def plan_walks(
    cameras: int, walkers: int, duration_s: float, rate_hz: float, seed: int
) -> list[list[Crossing]]:
    """Each camera's crossings."""
    if cameras < 1 or walkers < 0 or seed < 0 or not duration_s * rate_hz >= 1:
        raise ReidstreamError("A simulated site needs a camera, a frame's time, and no negative number.")
    corridors_m = np.random.default_rng([seed, 0]).uniform(3.5, 7.5, cameras)
    plan: list[list[Crossing]] = [[] for _ in range(cameras)]
    for walker in range(walkers):
        # The golden ratio spreads any number of starts evenly.
        start_s = 0.5 + (walker * 0.618 % 1) * min(0.2 * duration_s, 10.0)
        random = np.random.default_rng([seed, 1, walker])
        for camera, crossing in _walk(walker, start_s, duration_s, rate_hz, corridors_m, random):
            plan[camera].append(crossing)
    return plan


def in_view(crossings: list[Crossing], frames: int) -> Iterator[list[tuple[Crossing, int]]]:
    """For each frame, the crossings under way and their row, from the farthest to the nearest."""
    waiting = sorted(crossings, key=lambda crossing: -crossing.frames[0])
    present: list[Crossing] = []
    for frame in range(frames):
        while waiting and waiting[-1].frames[0] <= frame:
            present.append(waiting.pop())
        present = [crossing for crossing in present if crossing.frames[-1] >= frame]
        rows = [(crossing, int(frame - crossing.frames[0])) for crossing in present]
        yield sorted(rows, key=lambda row: row[0].feet_xy[row[1], 1])


def _walk(
    walker: int, time_s: float, end_s: float, rate_hz: float, corridors_m: Floats, random: np.random.Generator
) -> Iterator[tuple[int, Crossing]]:
    cameras = len(corridors_m)
    camera, direction = walker % cameras, 1 if (walker + walker // cameras * (cameras + 1)) % 2 == 0 else -1
    height_m, speed_m_s = random.uniform(1.6, 1.9), random.uniform(1.15, 1.55)
    while time_s < end_s:
        route = _route(direction, random)
        along_m = np.r_[0, np.hypot(*np.diff(route, axis=0).T).cumsum()]
        walked_m = _progress(along_m[-1], speed_m_s, random)
        times_s = time_s + _STEP_S * np.arange(len(walked_m))
        frames = np.arange(int(np.ceil(time_s * rate_hz)), int(min(times_s[-1], end_s) * rate_hz))
        if len(frames):
            at_m = np.interp(frames / rate_hz, times_s, walked_m)
            speeds = np.interp(frames / rate_hz, times_s, np.gradient(walked_m, _STEP_S))
            across_m, depth_m = (np.interp(at_m, along_m, axis) for axis in route.T)
            right, away = (np.interp(at_m, along_m, axis) for axis in np.gradient(route, axis=0).T)
            scale = FOCAL / depth_m
            feet_xy = np.c_[SIZE[0] / 2 + across_m * scale, HORIZON + CAMERA_HEIGHT_M * scale]
            phases = np.where(speeds > 0.3, at_m / (0.84 * height_m) % 1, np.nan)
            yield (
                camera,
                Crossing(walker, frames, feet_xy, height_m * scale, np.arctan2(right, -away), phases),
            )
        corridor_m = corridors_m[camera if direction > 0 else camera - 1]
        time_s = times_s[-1] + corridor_m / speed_m_s * random.lognormal(0, 0.12)
        if random.random() < 0.12:  # turns back in the corridor
            direction = -direction
        else:
            camera = (camera + direction) % cameras


def _route(direction: int, random: np.random.Generator) -> Floats:
    """(40, 2) points across and deep, on a curve from beyond one edge of the view to beyond the other."""
    depths_m = random.uniform(*_DEPTHS_M, 3)
    edges_m = depths_m * SIZE[0] / 2 / FOCAL + 0.6
    corners = np.c_[direction * edges_m * [-1, random.uniform(-0.4, 0.4), 1], depths_m]
    share: Floats = np.linspace(0, 1, 40)[:, None]
    weights = np.hstack([(1 - share) ** 2, 2 * share * (1 - share), share**2])
    curve: Floats = weights @ corners
    return curve


def _progress(length_m: float, speed_m_s: float, random: np.random.Generator) -> Floats:
    """Metres walked at every step of time. One crossing in five has a pause."""
    speeds = np.full(int(length_m / speed_m_s / _STEP_S) + 1, speed_m_s)
    if random.random() < 0.2:
        ease = np.linspace(speed_m_s, 0, 10)
        pause = np.r_[ease, np.zeros(int(random.uniform(1.5, 4.0) / _STEP_S)), ease[::-1]]
        at = int(len(speeds) * random.uniform(0.3, 0.7))
        speeds = np.r_[speeds[:at], pause, speeds[at + len(ease) :]]
    return np.cumsum(speeds * _STEP_S)
