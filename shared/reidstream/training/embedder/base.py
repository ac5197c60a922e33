"""What the workshop needs of a re-identification network."""

from pathlib import Path

from torch import Tensor, nn

from reidstream.errors import ReidstreamError
from reidstream.training.resnet import resize_blocks
from reidstream.training.weights import read_weights


class ReidNetwork(nn.Module):
    """Normalised (N, 3, H, W) crops to (N, D) vectors, not yet of unit length."""

    size_hw: tuple[int, int]
    dimension: int
    pretrained: str | None = None  # the hub model to start from unless told otherwise
    losses: tuple[str, ...] = ("softmax", "triplet", "neighbours")

    def look(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The vectors, and the last maps that still have a place in the picture: (N, C, h, w)."""
        raise NotImplementedError

    def forward(self, images: Tensor) -> Tensor:
        return self.look(images)[0]

    def rate_share(self, parameter: str) -> float:
        """How much of the learning rate a parameter gets."""
        return 1.0

    def renamed(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        """Published weights under this network's names."""
        return weights

    def load_pretrained(self, source: str | Path) -> None:
        """Take what fits from published weights, a Torchreid checkpoint or one of our own."""
        saved = read_weights(source)
        published = {
            name.removeprefix("module."): value for name, value in saved.get("state_dict", saved).items()
        }
        weights = saved.get("weights") or self.renamed(published)
        resize_blocks(self, weights)
        own = self.state_dict()
        fitting = {name: weights[name] for name in own if name in weights}
        fitting = {name: value for name, value in fitting.items() if value.shape == own[name].shape}
        if 3 * len(fitting) < len(own):
            raise ReidstreamError(f"{source} holds another network's weights: check --arch")
        self.load_state_dict(fitting, strict=False)
