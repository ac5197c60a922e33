"""An operator's word to the linker, and its answer."""

import os
import time
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from reidstream.bus.keys import FIELD
from reidstream.bus.site import Site
from reidstream.bus.step import Step
from reidstream.bus.workers import is_led
from reidstream.codec import decode, encode
from reidstream.errors import NotFound, ReidstreamError, Unavailable
from reidstream.events import Event

WAIT_S = 30
MAX_LABEL_LENGTH = 2000

# Past maxmemory too, as forgetting frees memory.
_SEND = "#!lua flags=allow-oom\nredis.call('XADD', KEYS[1], '*', ARGV[1], ARGV[2])"


class Order(Struct, kw_only=True):
    version: Literal[1] = 1
    action: Literal["merge", "split", "forget", "label"]
    identities: Annotated[list[Annotated[int, Meta(ge=1, lt=2**53)]], Meta(min_length=1, max_length=1000)]
    tracks: list[tuple[str, int]] = []
    labels: dict[Literal["name", "note"], Annotated[str, Meta(max_length=MAX_LABEL_LENGTH)]] = {}
    token: str = msgspec.field(default_factory=lambda: os.urandom(12).hex())


class Answer(Struct):
    events: list[Event] = []
    error: str = ""
    not_found: bool = False


def send(site: Site, order: Order) -> list[Event]:
    """Returns the events that the order caused, once they are stored."""
    try:
        msgspec.convert(msgspec.to_builtins(order), Order)
    except msgspec.ValidationError as error:
        raise ReidstreamError(f"cannot {order.action}: {str(error).replace('$.', '')}.") from None
    if not is_led(site, "linker"):
        raise Unavailable(f"site {site.name} has no linker running. Start `reidstream linker`.")
    site.redis.script(_SEND, [site.keys.commands], FIELD, encode(order))
    deadline = time.monotonic() + WAIT_S
    while not (reply := site.redis("BLPOP", site.keys.reply(order.token), 1)):
        if time.monotonic() > deadline:
            raise Unavailable(f"the linker did not answer in {WAIT_S} s. It will {order.action} when it can.")
    answer = decode(reply[1], Answer)
    if answer.error:
        raise (NotFound if answer.not_found else ReidstreamError)(answer.error)
    return answer.events


def answer(step: Step, order: Order, outcome: Answer) -> None:
    key = step.site.keys.reply(order.token)
    step.write("RPUSH", key, encode(outcome))
    step.write("EXPIRE", key, 2 * WAIT_S)
