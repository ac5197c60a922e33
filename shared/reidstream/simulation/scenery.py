"""Draws each camera's empty view: a furnished wall above a paved floor, in that camera's light."""

import cv2
import numpy as np

from reidstream.arrays import Floats, Pixels
from reidstream.simulation.walks import CAMERA_HEIGHT_M, FOCAL, HORIZON, PLACES, SIZE, WALL_M
from reidstream.simulation.wardrobe import Colour

_DETAIL = 2  # drawn at twice the size, for smooth edges
_WALL_BASE = round(HORIZON + FOCAL * CAMERA_HEIGHT_M / WALL_M)
_PER_M = _DETAIL * FOCAL / WALL_M
_LIGHTS = ((1.03, 0.98, 0.9), (1.04, 1.01, 0.97), (0.88, 0.94, 1.0), (0.99, 1.02, 0.95))
_ACCENTS: tuple[Colour, ...] = ((38, 92, 104), (150, 58, 48), (44, 70, 128), (58, 104, 72), (186, 132, 52))


class _Wall:
    """A canvas in metres, from the left edge and up from the floor."""

    def __init__(self, random: np.random.Generator) -> None:
        self.pixels = np.zeros((_WALL_BASE * _DETAIL, SIZE[0] * _DETAIL, 3), np.uint8)
        self.random = random

    def box(self, x: float, y: float, width: float, height: float, colour: Colour, fade: float = 1.0) -> None:
        """A rectangle whose brightness runs to `fade` times its own at the foot."""
        (left, top), (right, bottom) = self._at(x, y + height), self._at(x + width, y)
        area = self.pixels[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
        if area.size:
            column = np.minimum(np.linspace(1, fade, len(area))[:, None, None] * colour, 255).astype(np.uint8)
            area[:] = cv2.resize(column, area.shape[1::-1], interpolation=cv2.INTER_NEAREST)

    def courses(self, top: float, width: float, height: float, colour: Colour, joint: Colour) -> None:
        """Bricks or tiles, each of its own shade."""
        self.box(0, 0, 15, top, joint)
        for row, y in enumerate(np.arange(0, top - height / 2, height).tolist()):
            for x in np.arange(-width / 2 * (row % 2), 15, width).tolist():
                corners = self._at(x, y), self._at(x + width - 0.03, y + height - 0.03)
                cv2.rectangle(self.pixels, *corners, self._vary(colour, 0.05), cv2.FILLED)

    def glazing(self, x: float, y: float, width: float, height: float, panes: int, glass: Colour) -> None:
        self.box(x - 0.07, y - 0.07, width + 0.14, height + 0.14, (58, 60, 66))
        for left in np.linspace(x, x + width, panes, endpoint=False).tolist():
            self.box(left + 0.03, y, width / panes - 0.06, height, glass, 0.62)

    def sign(self, x: float, y: float, width: float, text: str, colour: Colour) -> None:
        self.box(x, y, width, 0.5, colour, 0.9)
        (text_width, text_height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.9, 2)
        centre_x, centre_y = self._at(x + width / 2, y + 0.27)
        origin = centre_x - text_width // 2, centre_y + text_height // 2 - 2
        cv2.putText(self.pixels, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.9, (245, 243, 236), 2, cv2.LINE_AA)

    def foliage(self, x: float, y: float, width: float, height: float) -> None:
        count = int(420 * width * height)
        angles, radii = self.random.uniform(0, 2 * np.pi, count), self.random.random(count) ** 0.45 / 2
        for across, up in zip(
            (radii * np.cos(angles)).tolist(), (radii * np.sin(angles)).tolist(), strict=True
        ):
            colour = self._vary((76, 118, 58), 0.16, 1 + 0.75 * up - 0.25 * across)
            cv2.circle(
                self.pixels, self._at(x + across * width, y + (up + 0.5) * height), 5, colour, cv2.FILLED
            )

    def planter(self, x: float, width: float) -> None:
        self.foliage(x + width / 2, 0.2, width, 0.8)
        self.box(x, 0, width, 0.45, (132, 130, 126), 0.75)

    def bench(self, x: float) -> None:
        for leg in (0.15, 1.75):
            self.box(x + leg, 0, 0.08, 0.9, (52, 52, 56))
        for y in (0.38, 0.58, 0.76):
            self.box(x, y, 2, 0.13, (164, 116, 70), 0.75)

    def _at(self, x: float, y: float) -> tuple[int, int]:
        return round(x * _PER_M), round(len(self.pixels) - y * _PER_M)

    def _vary(self, colour: Colour, spread: float, gain: float = 1.0) -> list[float]:
        gain += self.random.normal(0, spread)
        return [channel * gain for channel in colour]


def _lobby(wall: _Wall, accent: Colour, shift: float) -> None:
    wall.box(0, 0, 15, 5, (232, 226, 214), 0.9)
    for x in np.arange(4.6, 9.7, 0.17).tolist():
        wall.box(x + shift, 0, 0.17, 5, (104, 72, 48))
        wall.box(x + shift, 0, 0.13, 5, (182, 136, 92), 0.85)
    wall.box(0, 0, 15, 0.1, (96, 88, 82))
    wall.sign(5.7 + shift, 2.5, 3, "RECEPTION", accent)
    wall.box(5.3 + shift, 0, 3.8, 1.0, (236, 234, 228), 0.8)
    wall.box(5.2 + shift, 1.0, 4, 0.08, (70, 66, 64))
    wall.glazing(0.4 + shift, 0.5, 3.5, 3.1, 3, (204, 226, 242))
    wall.planter(1.0 + shift, 2.3)
    wall.glazing(11.0 + shift, 0.05, 2.1, 2.3, 2, (206, 210, 214))
    wall.sign(11.3 + shift, 2.65, 1.5, "LIFTS", (70, 72, 78))


def _street(wall: _Wall, accent: Colour, shift: float) -> None:
    wall.courses(5, 0.36, 0.14, (166, 98, 76), (176, 160, 146))
    for x, name, colour in ((0.7, "BAKERY", accent), (8.0, "BOOKS", (52, 60, 72))):
        wall.box(x + shift - 0.2, 0, 5.9, 3.3, colour, 0.8)
        wall.glazing(x + shift, 0.6, 5.5, 1.9, 4, (168, 192, 206))
        wall.sign(x + shift, 2.7, 5.5, name, colour)
        for window in (0.3, 2.2, 4.1):
            wall.glazing(x + shift + window, 3.9, 1.1, 1.2, 2, (150, 176, 198))
    wall.bench(1.4 + shift)
    wall.planter(10.4 + shift, 2.4)


def _platform(wall: _Wall, accent: Colour, shift: float) -> None:
    wall.courses(5, 0.5, 0.26, (226, 228, 226), (188, 192, 194))
    wall.box(0, 0, 15, 0.3, (74, 78, 84))
    wall.box(0, 2.9, 15, 0.5, accent, 0.9)
    wall.sign(5.6 + shift, 2.9, 3.2, "PLATFORM 2", accent)
    wall.box(0, 4.05, 15, 1, (62, 66, 74), 1.3)
    for x in (1.0, 5.9, 10.8):
        wall.box(x + shift, 4.12, 2.6, 0.1, (255, 255, 250))
        wall.glazing(x + shift, 1.2, 2.6, 1.3, 1, (214, 226, 232))
        for line, length in enumerate(wall.random.uniform(1.0, 2.2, 4).tolist()):
            wall.box(x + shift + 0.2, 1.4 + 0.26 * line, length, 0.1, _ACCENTS[line])
        wall.bench(x + shift + 0.3)


def _garden(wall: _Wall, accent: Colour, shift: float) -> None:
    wall.box(0, 0, 15, 5, (150, 192, 232), 1.4)
    for x in (1.2, 4.6, 9.6, 13.0):
        wall.box(x + shift - 0.12, 1, 0.24, 2, (92, 70, 52))
        wall.foliage(x + shift, 2.1, 3.3, 2.5)
    wall.courses(1.68, 0.62, 0.28, (196, 184, 162), (150, 142, 128))
    wall.box(0, 1.68, 15, 0.12, (214, 206, 190), 0.8)
    wall.sign(6.1 + shift, 0.95, 2.2, "GARDEN", accent)
    for x in (0.6, 11.4):
        wall.planter(x + shift, 2.4)
    for x in (3.6, 8.8):
        wall.bench(x + shift)


# The wall, the floor's colour and the side of its slabs in metres, in the order of PLACES.
_STYLES = (
    (_lobby, (204, 196, 184), 1.0),
    (_street, (158, 156, 154), 0.6),
    (_platform, (150, 152, 156), 0.8),
    (_garden, (190, 172, 148), 0.5),
)


def draw_scene(camera: int, seed: int) -> tuple[Pixels, Floats]:
    """The view, (H, W, 3), and the gain of red, green and blue on all that stands in it."""
    random = np.random.default_rng([seed, 3, camera])
    furnish, floor_colour, slab_m = _STYLES[camera % len(PLACES)]
    wall = _Wall(random)
    furnish(wall, _ACCENTS[(camera + seed) % len(_ACCENTS)], random.uniform(-0.3, 0.3))
    wall_rgb = cv2.resize(wall.pixels, (SIZE[0], _WALL_BASE), interpolation=cv2.INTER_AREA)
    view = np.vstack([wall_rgb, _floor(slab_m, random)[..., None] * floor_colour])
    light = (_LIGHTS[camera % len(PLACES)] * random.uniform(0.97, 1.03, 3)).astype(np.float32)
    down, across = np.linspace(-1, 1, SIZE[1])[:, None], np.linspace(-1, 1, SIZE[0])
    exposure = 1 - 0.11 * across**2 - 0.06 * down**2 + random.normal(0, 0.008, SIZE[::-1])
    return np.clip(view * exposure[..., None] * light, 0, 255).astype(np.uint8), light


def _floor(slab_m: float, random: np.random.Generator) -> Floats:
    """The brightness of slabs in perspective."""
    rows = np.arange(_WALL_BASE * _DETAIL, SIZE[1] * _DETAIL, dtype=np.float32)[:, None] / _DETAIL
    depth_m = FOCAL * CAMERA_HEIGHT_M / (rows - HORIZON)
    columns = np.arange(SIZE[0] * _DETAIL, dtype=np.float32) / _DETAIL - SIZE[0] * random.uniform(0.4, 0.6)
    across, deep = columns * depth_m / FOCAL / slab_m + 32, depth_m / slab_m
    column, row = across.astype(np.intp), deep.astype(np.intp)
    slabs = random.normal(1, 0.022, (64, 64)).astype(np.float32)[row, column]
    slabs[(across - column < 0.02 / slab_m) | (deep - row < 0.04 / slab_m)] = 0.84
    slabs *= 1 - 0.3 * np.exp((depth_m - WALL_M) / 0.7)  # the shade at the foot of the wall
    shrunk: Pixels = cv2.resize(slabs, (SIZE[0], SIZE[1] - _WALL_BASE), interpolation=cv2.INTER_AREA)
    return shrunk
