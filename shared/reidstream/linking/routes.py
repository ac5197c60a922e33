"""Where people go when they leave a camera, and how long it takes."""

from collections.abc import Mapping

from reidstream.linking.records import HandOver


def hand_overs(learned: Mapping[str, bytes]) -> list[HandOver]:
    return []
