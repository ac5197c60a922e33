"""A short ResNet under a feature pyramid, of plain convolutions, which run fastest in 8 bits."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from reidstream.training.resnet import ResNet

STRIDES = (8, 16, 32)
# The first stage is the dearest for what it learns, and the last the cheapest.
BLOCKS = (1, 2, 2, 2)
WIDTHS = (32, 128, 256, 256)
PYRAMID_WIDTHS = (64, 128, 128)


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

    def load_backbone(self, resnet18: dict[str, Tensor]) -> None:
        """Start from a timm ResNet-18. Where this one is narrower, its strongest channels are kept."""

        def strongest(norm: str, width: int) -> Tensor:
            return resnet18[f"{norm}.weight"].abs().topk(width).indices

        trunk, inner = strongest("bn1", WIDTHS[0]), strongest("layer1.0.bn1", WIDTHS[0])
        for name, own in self.backbone.state_dict().items():
            if own.ndim and not name.startswith("layer4"):
                value, first_half = resnet18[name], name.startswith(("layer1.0.conv1", "layer1.0.bn1"))
                if len(value) > len(own):
                    value = value[inner if first_half else trunk]
                if value.shape != own.shape:
                    value = value[:, inner if name.startswith("layer1.0.conv2") else trunk]
                own.copy_(value)

    def guess(self, stages: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """The backbone's maps to each cell's box (N, A, 4), logit (N, A) and place (A, 2), in pixels."""
        boxes, logits, places = [], [], []
        coarser = None
        for level in reversed(range(len(STRIDES))):
            maps = self.lateral[level](stages[level + 1])
            if coarser is not None:
                maps = maps + functional.interpolate(self.downward[level](coarser), scale_factor=2.0)
            coarser = self.mix[level](maps)
            answer = self.answer[level](self.head[level](coarser)).float()
            rows, columns = (torch.arange(side, device=answer.device) + 0.5 for side in answer.shape[2:])
            cells = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1).reshape(-1, 2)
            shift, log_size, logit = answer.flatten(2).transpose(1, 2).split([2, 2, 1], -1)
            centre, half = cells + 2 * shift, log_size.clamp(max=5).exp() / 2
            boxes.append(STRIDES[level] * torch.cat([centre - half, centre + half], -1))
            logits.append(logit[..., 0])
            places.append(STRIDES[level] * cells)
        return torch.cat(boxes, 1), torch.cat(logits, 1), torch.cat(places)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Normalised (N, 3, H, W), in multiples of 32, to corners (N, A, 4) and scores (N, A, 1)."""
        boxes_xyxy, logits, _ = self.guess(self.backbone(images))
        return boxes_xyxy, logits.sigmoid()[..., None]
