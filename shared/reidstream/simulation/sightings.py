"""The simulated site without pixels: what the embedders would report, for loading the tracker and linker."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from reidstream.arrays import Ints, unit_length
from reidstream.boxes import ious
from reidstream.observations import Detections
from reidstream.simulation.walks import SIZE, camera_names, in_view, plan_walks

# Lengths beside a person's own unit vector. One person's crops then have a cosine near 0.85 within a
# visit and 0.6 across cameras, and strangers near 0.15.
_COMMON, _CAMERA, _VISIT, _CROP = 0.55, 0.5, 0.55, 0.55
_HALF_WIDTH = 0.19  # of the height


class SimulatedFrame(Struct):
    camera: str
    frame: int  # from 1
    time_s: float  # from 0
    size: tuple[int, int]
    detections: Detections
    persons: Ints  # (N,) the truth, from 1


def simulate_detections(
    cameras: int = 3,
    walkers: int = 6,
    duration_s: float = 60,
    seed: int = 0,
    rate_hz: float = 5,
    dimension: int = 512,
) -> Iterator[SimulatedFrame]:
    """Every frame of every camera in time order. The walks are those that `write_site` draws."""
    plan = plan_walks(cameras, walkers, duration_s, rate_hz, seed)
    random = np.random.default_rng([seed, 4])

    def directions(count: int, length: float = 1.0) -> np.ndarray:
        return length * unit_length(random.standard_normal((count, dimension), np.float32))

    looks = directions(walkers) + directions(1, _COMMON)
    lights = directions(cameras, _CAMERA)
    # Drawing fresh noise for every crop would cost more than the tracker that is being measured.
    visit_noise, crop_noise = directions(1021, _VISIT), directions(4096, _CROP)
    frames = int(duration_s * rate_hz)
    views = list(zip(camera_names(cameras), lights, (in_view(walks, frames) for walks in plan), strict=True))
    for frame in range(frames):
        for name, light, view in views:
            rows = [
                (crossing.walker, crossing.frames[0], *crossing.feet_xy[row], crossing.heights[row])
                for crossing, row in next(view)
                if 0 < crossing.feet_xy[row, 0] < SIZE[0]
            ]
            walker, entered, x, y, height = np.array(rows).reshape(-1, 5).T
            who, visit = walker.astype(np.int64), (31 * walker + entered).astype(np.int64) % len(visit_noise)
            boxes = np.stack([x - _HALF_WIDTH * height, y - height, x + _HALF_WIDTH * height, y], axis=1)
            boxes = (boxes + random.normal(0, 1.0, boxes.shape)).astype(np.float32)
            isolated = (ious(boxes, boxes) >= 0.25).sum(axis=1) == 1
            noise = visit_noise[visit] + crop_noise[random.integers(len(crop_noise), size=len(who))]
            vectors = unit_length(looks[who] + light + noise) * isolated[:, None]
            scores = random.uniform(0.7, 0.95, len(who)).astype(np.float32)
            detections = Detections(boxes, scores, vectors, scores * isolated)
            yield SimulatedFrame(name, frame + 1, frame / rate_hz, SIZE, detections, who + 1)
