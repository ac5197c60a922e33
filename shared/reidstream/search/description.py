"""A description of clothing in English, as conditions on the traits that the text head reads."""

import re
from typing import NamedTuple

import numpy as np

from reidstream.arrays import Floats
from reidstream.errors import ReidstreamError
from reidstream.search.head import GROUPS, TRAITS

MAX_LENGTH = 500
EXAMPLE = '"red top, dark trousers, backpack"'

_SYNONYMS = {
    **dict.fromkeys(("gray", "silver", "charcoal"), "grey"),
    **dict.fromkeys(("navy", "denim"), "blue"),
    **dict.fromkeys(("beige", "khaki", "tan"), "brown"),
    **dict.fromkeys(("maroon", "burgundy"), "red"),
    **dict.fromkeys(("pale", "bright"), "light"),
    "violet": "purple",
    "olive": "green",
    "cream": "white",
}
# How far each word is true of each colour that the head knows.
_COLOURS = {colour: {colour: 1.0} for colour in {*GROUPS["top"], *GROUPS["bottom"]} - {"other"}}
_SHADES = {
    "dark": {"black": 1, "blue": 0.5, "grey": 0.4, "green": 0.3, "purple": 0.3, "brown": 0.2},
    "light": {"white": 1, "yellow": 0.8, "pink": 0.8, "grey": 0.3},
}
# Colours that Market-1501's labels lack. They must not pass for a missing colour.
_OTHER_COLOURS = ("orange", "gold", "turquoise", "teal")
# Each garment's colour group, and what else its name says.
_GARMENTS: dict[str, tuple[str, dict[str, str]]] = {
    **dict.fromkeys(("top", "shirt", "tshirt", "tee", "blouse", "polo", "vest", "upper"), ("top", {})),
    **dict.fromkeys(("jacket", "coat", "hoodie", "sweater", "jumper", "sweatshirt", "jersey"), ("top", {})),
    **dict.fromkeys(("bottom", "lower", "trouser", "pant", "jean", "legging", "slack"), ("bottom", {})),
    "shorts": ("bottom", {"legs": "short"}),
    "skirt": ("bottom", {"skirt": "yes"}),
    "dress": ("top", {"skirt": "yes"}),
}
_CARRIED = {
    **dict.fromkeys(("backpack", "rucksack"), ("backpack",)),
    **dict.fromkeys(("shoulderbag", "satchel", "handbag", "purse"), ("side bag",)),
    "bag": ("backpack", "side bag"),
}
_NEGATIONS = ("no", "not", "without")
_PERSONS = ("person", "people", "someone", "somebody", "anyone")
# The head cannot see these, but a colour before one still belongs to the garment after it.
_FABRICS = (
    *("striped", "checked", "plaid", "plain", "patterned", "hooded", "sleeveless", "puffer", "leather"),
    *("wool", "cotton", "rain", "winter", "sports", "track", "tank", "cargo", "suit"),
)
_WHOLE_OUTFIT = ("all", "clothes", "clothing", "outfit")
_FILLERS = (
    *(
        "a",
        "an",
        "the",
        "in",
        "on",
        "of",
        "or",
        "but",
        "is",
        "are",
        "was",
        "has",
        "had",
        "who",
        "that",
        "their",
    ),
    *("wearing", "wears", "wore", "dressed", "carrying", "carries", "holding", "find", "pair", "body"),
    *("colour", "color", "coloured", "colored"),
    *_WHOLE_OUTFIT,
)
_HUE = "|".join(sorted([*_COLOURS, *_SYNONYMS]))
_COMPOUNDS = {
    r"\w+n['\u2019]t\b": "not",
    r"\bt[- ]?shirt": "tshirt",
    r"\b(back|hand|shoulder)[- ](pack|bag)": r"\1\2",
    r"\b(long|short)[- ]sleeve[ds]?": r"\1sleeves",
    rf"\b({_HUE}) and (?=({_HUE})\b)": r"\1 or ",
}
_CLAUSE_BREAK = re.compile(r"[,;.+&/\n]|\band\b|\bwith\b|(?=\b(?:no|not|without)\b)")


class Term(NamedTuple):
    text: str
    weights: dict[tuple[str, str], float]  # by trait
    negated: bool = False

    def chance(self, traits: Floats) -> Floats:
        """(N, T) to (N,)."""
        total = sum(weight * traits[:, TRAITS.index(trait)] for trait, weight in self.weights.items())
        chance: Floats = np.minimum(total, 1)
        return 1 - chance if self.negated else chance


class Description(NamedTuple):
    terms: list[Term]
    not_understood: list[str]

    def chances(self, traits: Floats) -> Floats:
        """(N, T) to (terms, N)."""
        return np.array([term.chance(traits) for term in self.terms])


def parse_description(text: str) -> Description:
    if len(text) > MAX_LENGTH:
        raise ReidstreamError(f"a description has at most {MAX_LENGTH} characters.")
    text = text.casefold()
    for pattern, joined in _COMPOUNDS.items():
        text = re.sub(pattern, joined, text)
    found = Description([], [])
    for clause in _CLAUSE_BREAK.split(text):
        _Clause(found).read(re.findall(r"\w+", clause))
    unknown = list(dict.fromkeys(found.not_understood))
    if not found.terms:
        problem = (
            f"not understood: {', '.join(unknown)}" if unknown else "the description names no colour or bag"
        )
        raise ReidstreamError(f"{problem}. Describe clothing and bags, as in {EXAMPLE}.")
    return Description(list({term.text: term for term in found.terms}.values()), unknown)


def _meaning(word: str) -> str:
    return _SYNONYMS.get(word, word)


class _Clause:
    """Colours belong to the garment after them, or failing that to the one before, or else to the top."""

    def __init__(self, found: Description) -> None:
        self._terms, self._unknown = found
        self._waiting: list[str] = []  # colours, shades and lengths
        self._negated = False

    def read(self, words: list[str]) -> None:
        groups = ["top", "bottom"] if set(_WHOLE_OUTFIT) & set(words) else ["top"]
        for word in words:
            stem = word if word in _GARMENTS else word.removesuffix("s")
            if _meaning(word) in (*_COLOURS, *_SHADES, *_OTHER_COLOURS, "long", "short"):
                self._waiting.append(word)
            elif word in _NEGATIONS:
                self._negated = True
            elif word in ("longsleeves", "shortsleeves"):
                self._add(word.replace("sleeves", " sleeves"), {("sleeves", word.removesuffix("sleeves")): 1})
            elif stem in _GARMENTS:
                groups = [self._garment(word, stem)]
            elif stem in _CARRIED:
                self._pass_over()  # the head knows no bag's colour
                self._add(stem.replace("shoulder", "shoulder "), {(one, "yes"): 1 for one in _CARRIED[stem]})
                groups = ["top"]
            elif word in _PERSONS:
                self._pass_over()  # a colour of a person is not one of their clothes
            elif word not in _FILLERS:
                if word not in _FABRICS:
                    self._pass_over()  # "red shoes" is no red top
                self._unknown.append(word)
        for group in groups:
            self._colour(group, self._waiting)

    def _garment(self, word: str, stem: str) -> str:
        group, implied = _GARMENTS[stem]
        colours, self._waiting = self._waiting, []
        lengths = [one for one in colours if one in ("long", "short") and group == "bottom"]
        if stem == "jean" and colours == lengths:
            colours.append("blue")
        self._colour(group, [one for one in colours if one not in lengths])
        for length in lengths[:1]:
            self._add(f"{length} {word}", {("legs", length): 1})
        for trait in implied.items():
            self._add(word, {trait: 1})
        return group

    def _colour(self, group: str, words: list[str]) -> None:
        hues = [word for word in words if _meaning(word) in (*_COLOURS, *_OTHER_COLOURS)]
        weights: dict[tuple[str, str], float] = {}
        used = []
        for word in hues or words:  # beside a hue, "dark" adds nothing that the head could see
            shares = (_COLOURS | _SHADES).get(_meaning(word), {})
            if known := {(group, name): share for name, share in shares.items() if name in GROUPS[group]}:
                weights |= known
                used.append(word)
        self._unknown += [one for one in words if one not in used and _meaning(one) not in _SHADES]
        if used:
            self._add(f"{' or '.join(used)} {group}", weights)

    def _pass_over(self) -> None:
        self._unknown += self._waiting
        self._waiting = []

    def _add(self, text: str, weights: dict[tuple[str, str], float]) -> None:
        self._terms.append(Term(f"no {text}" if self._negated else text, weights, self._negated))
