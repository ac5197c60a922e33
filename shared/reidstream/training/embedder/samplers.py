"""Which crops make a batch. A sampler lives on the device of its `persons` and returns row numbers."""

from collections.abc import Callable

import torch
from torch import Tensor

CROPS_PER_PERSON = 4


def random_sampler(persons: Tensor, batch: int) -> Callable[[], Tensor]:
    return lambda: torch.randint(len(persons), (batch,), device=persons.device)


def identity_sampler(persons: Tensor, batch: int) -> Callable[[], Tensor]:
    """Different people, all equally likely, with four crops each. `persons` counts from 0 without gaps."""
    counts = persons.bincount()
    rows, starts = persons.argsort(stable=True), counts.cumsum(0) - counts
    people = min(batch // CROPS_PER_PERSON, len(counts))
    quarters = torch.arange(CROPS_PER_PERSON, device=persons.device)

    def draw() -> Tensor:
        chosen = torch.rand(len(counts), device=persons.device).topk(people).indices[:, None]
        # One crop from each quarter of a person's pictures, which are in order of camera and time.
        places = (quarters + torch.rand(people, CROPS_PER_PERSON, device=persons.device)) / CROPS_PER_PERSON
        offsets = (places * counts[chosen]).long().minimum(counts[chosen] - 1)
        return rows[starts[chosen] + offsets].flatten()

    return draw


SAMPLERS = {"identity": identity_sampler, "random": random_sampler}
