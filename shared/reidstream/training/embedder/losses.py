"""Losses on a batch of (N, D) vectors and their (N,) persons."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional


class SoftmaxLoss(nn.Module):
    """Name the person, with smoothed labels (Szegedy et al. 2016)."""

    def __init__(self, dimension: int, people: int) -> None:
        super().__init__()
        self.classifier = nn.Linear(dimension, people, bias=False)
        nn.init.normal_(self.classifier.weight, std=0.01)

    def forward(self, vectors: Tensor, persons: Tensor) -> Tensor:
        return functional.cross_entropy(self.classifier(vectors), persons, label_smoothing=0.1)


class NeighbourLoss(nn.Module):
    """Pick each crop's matches out of the whole batch (Khosla et al. 2020). It teaches at once."""

    def forward(self, vectors: Tensor, persons: Tensor) -> Tensor:
        units, itself = functional.normalize(vectors), torch.eye(len(vectors), device=vectors.device)
        chances = (10 * units @ units.T - 100 * itself).log_softmax(1)
        matches = (persons[:, None] == persons).float() - itself
        return -(chances * matches).sum() / matches.sum().clamp(min=1)


class TripletLoss(nn.Module):
    """Each crop's farthest match must be nearer than its nearest stranger (Hermans et al. 2017)."""

    margin = 0.3

    def forward(self, vectors: Tensor, persons: Tensor) -> Tensor:
        distances, same = _distances(vectors), persons[:, None] == persons
        farthest = distances.masked_fill(~same, 0).amax(1)
        nearest = distances.masked_fill(same, torch.inf).amin(1)
        return (farthest - nearest + self.margin).relu().mean()


class ContrastiveLoss(nn.Module):
    """Pull matches together, and push strangers out to a margin (Hadsell et al. 2006)."""

    margin = 1.2

    def forward(self, vectors: Tensor, persons: Tensor) -> Tensor:
        distances = _distances(vectors)
        return _balanced_mean(distances.square(), (self.margin - distances).relu().square(), persons)


class VerificationLoss(nn.Module):
    """MuDeep's second head: say from two vectors' squared difference whether they show one person."""

    def __init__(self, dimension: int) -> None:
        super().__init__()
        self.judge = nn.Sequential(nn.Linear(dimension, 512), nn.ReLU(), nn.Linear(512, 1))

    def forward(self, vectors: Tensor, persons: Tensor) -> Tensor:
        # Each crop meets its neighbour, mostly a match under the identity sampler, and a far one.
        shifts = (1, len(vectors) // 2)
        differences = torch.cat([(vectors - vectors.roll(shift, 0)).square() for shift in shifts])
        same = torch.cat([persons == persons.roll(shift) for shift in shifts])
        return functional.binary_cross_entropy_with_logits(self.judge(differences)[:, 0], same.float())


def distillation_loss(vectors: Tensor, taught: Tensor) -> Tensor:
    """Point where the teacher points, and rank the rest of the batch as it does."""
    vectors, taught = functional.normalize(vectors), functional.normalize(taught)
    others = -100 * torch.eye(len(vectors), device=vectors.device)
    ranking, wanted = ((10 * rows @ taught.T + others).log_softmax(1) for rows in (vectors, taught))
    disorder = functional.kl_div(ranking, wanted, reduction="batchmean", log_target=True)
    return 4 * (1 - (vectors * taught).sum(1)).mean() + 2 * disorder


def _distances(vectors: Tensor) -> Tensor:
    units = functional.normalize(vectors)
    return (2 - 2 * units @ units.T).clamp(min=1e-6).sqrt()


def _balanced_mean(if_same: Tensor, if_different: Tensor, persons: Tensor) -> Tensor:
    different = persons[:, None] != persons
    same = ~different & ~torch.eye(len(persons), dtype=torch.bool, device=persons.device)
    pull = (if_same * same).sum() / same.sum().clamp(min=1)
    return pull + (if_different * different).sum() / different.sum().clamp(min=1)


LOSSES: dict[str, Callable[[int, int], nn.Module]] = {
    "softmax": SoftmaxLoss,
    "neighbours": lambda dimension, people: NeighbourLoss(),
    "triplet": lambda dimension, people: TripletLoss(),
    "contrastive": lambda dimension, people: ContrastiveLoss(),
    "verification": lambda dimension, people: VerificationLoss(dimension),
}
