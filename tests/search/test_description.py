import pytest

from reidstream import ReidstreamError
from reidstream.search.description import parse_description


@pytest.mark.parametrize(
    ("text", "understood", "left_out"),
    [
        ("red top, dark trousers, backpack", ["red top", "dark bottom", "backpack"], []),
        (
            "A person in a White T-Shirt and jeans with a hand bag",
            ["white top", "blue bottom", "handbag"],
            [],
        ),
        ("red shirt black shorts", ["red top", "black bottom", "shorts"], []),
        ("dark blue jacket, light jeans", ["blue top", "light bottom"], []),
        ("trousers are gray; wearing yellow", ["gray bottom", "yellow top"], []),
        ("top: green, pants: white", ["green top", "white bottom"], []),
        ("all in black", ["black top", "black bottom"], []),
        ("black and white long-sleeved top", ["long sleeves", "black or white top"], []),
        ("long pink skirt without a bag", ["pink bottom", "long skirt", "skirt", "no bag"], []),
        ("red top, no backpack or purse", ["red top", "no backpack", "no purse"], []),
        ("red top but not black trousers", ["red top", "no black bottom"], []),
        ("red top isn't carrying a backpack", ["red top", "no backpack"], []),
        ("blue striped shirt", ["blue top"], ["striped"]),
        ("young woman in red", ["red top"], ["young", "woman"]),
        ("red backpack, white shoes", ["backpack"], ["red", "white", "shoes"]),
        ("white shoes red shirt", ["red top"], ["white", "shoes"]),
        ("black hair blue coat", ["blue top"], ["black", "hair"]),
        ("orange jacket, red trousers, a cap, bags", ["bag"], ["orange", "red", "cap"]),
        ("green top, chapéu", ["green top"], ["chapéu"]),
    ],
)
def test_a_description_is_read_and_its_other_words_are_named(text, understood, left_out):
    description = parse_description(text)
    assert ([term.text for term in description.terms], description.not_understood) == (understood, left_out)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("tall man", "not understood: tall, man"),
        ("black woman", "not understood: black, woman"),
        ("a white person", "not understood: white"),
        ("", "names no colour"),
        ("red " * 200, "at most"),
    ],
)
def test_a_description_of_no_clothing_is_refused(text, hint):
    with pytest.raises(ReidstreamError, match=hint):
        parse_description(text)
