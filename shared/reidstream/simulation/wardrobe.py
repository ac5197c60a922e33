"""What each walker looks like."""

import numpy as np
from msgspec import Struct

Colour = tuple[int, int, int]

_TOPS: tuple[Colour, ...] = (
    (200, 38, 44), (40, 96, 196), (238, 196, 44), (42, 142, 78), (236, 234, 228), (34, 34, 40),
    (124, 62, 164), (236, 122, 36), (238, 146, 178), (122, 196, 224), (128, 130, 134),
)  # fmt: skip
_BOTTOMS: tuple[Colour, ...] = (
    (30, 31, 36), (186, 166, 126), (50, 74, 116), (214, 212, 204), (92, 62, 44), (104, 134, 172),
    (96, 98, 102),
)  # fmt: skip
_SKINS: tuple[Colour, ...] = ((232, 190, 162), (212, 162, 126), (172, 120, 86), (116, 78, 56))
_HAIRS: tuple[Colour, ...] = ((24, 20, 20), (44, 30, 24), (84, 54, 32), (168, 132, 76))
_SHOES: tuple[Colour, ...] = ((26, 24, 24), (228, 226, 222), (78, 52, 36))


class Outfit(Struct, frozen=True):
    top: Colour
    bottom: Colour
    shoes: Colour
    skin: Colour
    hair: Colour
    backpack: Colour | None
    long_hair: bool
    long_sleeves: bool
    shorts: bool
    striped: bool
    girth: float
    swing: float  # of the arms


def dress(walker: int, seed: int) -> Outfit:
    """The first 11 walkers differ in their tops, and the first 77 in their top or their trousers."""
    random = np.random.default_rng([seed, 2, walker])

    def one_of(colours: tuple[Colour, ...]) -> Colour:
        return colours[random.integers(len(colours))]

    return Outfit(
        top=_TOPS[(walker + 3 * seed) % len(_TOPS)],
        bottom=_BOTTOMS[(walker + seed) % len(_BOTTOMS)],
        shoes=one_of(_SHOES),
        skin=one_of(_SKINS),
        hair=one_of(_HAIRS),
        backpack=one_of(_BOTTOMS) if random.random() < 0.3 else None,
        long_hair=random.random() < 0.4,
        long_sleeves=random.random() < 0.5,
        shorts=random.random() < 0.2,
        striped=random.random() < 0.2,
        girth=random.uniform(1.05, 1.25),
        swing=random.uniform(0.6, 1.2),
    )
