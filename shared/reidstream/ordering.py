"""Puts one camera's messages back in order, once each."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from reidstream.messages import Position

T = TypeVar("T")


class Reorder(Generic[T]):
    """It never gives up on a gap: the camera's decoder fills each one, or opens a new epoch."""

    def __init__(self, done: Position) -> None:
        self._done = done
        self._waiting: dict[int, T] = {}

    def add(self, position: Position, item: T) -> list[T]:
        """Returns the items that are of no more use: a repeat, or what a new epoch has overtaken."""
        if position.epoch > self._done.epoch:
            overtaken = list(self._waiting.values())
            self._done, self._waiting = Position(position.epoch, 0), {}
            return overtaken + self.add(position, item)
        if position <= self._done or position.seq in self._waiting:
            return [item]
        self._waiting[position.seq] = item
        return []

    def ready(self) -> Iterator[T]:
        while (seq := self._done.seq + 1) in self._waiting:
            self._done = Position(self._done.epoch, seq)
            yield self._waiting.pop(seq)
