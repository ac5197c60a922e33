"""A short ResNet under a feature pyramid, of plain convolutions, which run fastest in 8 bits."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from reidstream.detection.grid import STRIDES
from reidstream.errors import ReidstreamError
from reidstream.training.folding import load_onnx
from reidstream.training.resnet import ResNet, resize_blocks
from reidstream.training.weights import read_weights

# The first stage is the dearest for what it learns, and the last the cheapest.
BLOCKS = (1, 2, 2, 2)
WIDTHS = (32, 128, 256, 256)
PYRAMID_WIDTHS = (64, 128, 128)

Guesses = tuple[Tensor, Tensor, Tensor]


def _layer(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class PersonNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = ResNet(BLOCKS, widths=WIDTHS)
        widths = PYRAMID_WIDTHS
        self.lateral = nn.ModuleList(map(_layer, WIDTHS[1:], widths, (1, 1, 1)))
        self.downward = nn.ModuleList(map(_layer, widths[1:], widths, (1, 1)))
        self.mix = nn.ModuleList(_layer(width, width, 3) for width in widths)
        self.head = nn.ModuleList(_layer(width, width, 3) for width in widths)
        answers = [nn.Conv2d(width, 5, 1) for width in widths]
        for answer in answers:
            assert answer.bias is not None
            nn.init.normal_(answer.weight, std=0.01)
            # A cell starts out saying "probably nobody, else about 3 cells wide and 6 high".
            answer.bias.data = torch.tensor([0, 0, 1.1, 1.8, -5])
        self.answer = nn.ModuleList(answers)

    def answers(self, stages: list[Tensor]) -> Tensor:
        """The backbone's maps to (N, 5, A): each cell's shift, log size and logit, the finest level first."""
        answers: list[Tensor] = []
        coarser = None
        for level in reversed(range(len(STRIDES))):
            maps = self.lateral[level](stages[level + 1])
            if coarser is not None:
                maps = maps + functional.interpolate(self.downward[level](coarser), scale_factor=2.0)
            coarser = self.mix[level](maps)
            answers.insert(0, self.answer[level](self.head[level](coarser)).flatten(2))
        return torch.cat(answers, 2)

    def forward(self, images: Tensor) -> Tensor:
        """Normalised (N, 3, H, W), in multiples of 32."""
        return self.answers(self.backbone(images))


def load_person_network(path: Path) -> PersonNetwork:
    """What `train` or `export` wrote, ready for use."""
    network = PersonNetwork()
    if path.suffix == ".onnx":
        load_onnx(network, path)
    else:
        saved = read_weights(path)
        if saved.get("kind") != "detector":
            raise ReidstreamError(f"{path}: not a detector that `reidstream train` wrote")
        resize_blocks(network, saved["weights"])
        network.load_state_dict(saved["weights"])
    return network.eval()


def guesses(answers: Tensor, cells: Tensor) -> Guesses:
    """Each cell's box (N, A, 4), logit (N, A) and place (A, 2), in pixels, as `PersonDetector` reads them."""
    shift, log_size, logits = answers.float().mT.split([2, 2, 1], -1)  # type: ignore[no-untyped-call]
    places, strides = (cells[:, :2] + 0.5) * cells[:, 2:], cells[:, 2:]
    centres, halves = places + 2 * shift * strides, log_size.clamp(max=5).exp() * strides / 2
    return torch.cat([centres - halves, centres + halves], -1), logits[..., 0], places
