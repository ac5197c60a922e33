"""A vision transformer that starts from DINOv2 (Oquab et al. 2023): slow, but a good teacher."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from reidstream.training.embedder.base import ReidNetwork

WIDTH, HEADS, DEPTH, PATCH = 384, 6, 12, 14
GRID_HW = (16, 8)
DROPPED_PATHS = 0.1

_RENAMED = {
    "embeddings.patch_embeddings.projection": "patches",
    "embeddings.cls_token": "summary",
    "encoder.layer": "blocks",
    "attention.attention.": "",
    "attention.output.dense": "mix",
    "mlp.": "",
    "layer_scale1.lambda1": "gain1",
    "layer_scale2.lambda1": "gain2",
    "layernorm": "norm",
}


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, 1e-6), nn.LayerNorm(WIDTH, 1e-6)
        self.query, self.key, self.value, self.mix = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.fc1, self.fc2 = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.gain1, self.gain2 = (nn.Parameter(torch.ones(WIDTH)) for _ in range(2))

    def forward(self, tokens: Tensor) -> Tensor:
        normal = self.norm1(tokens)
        query, key, value = (
            layer(normal).reshape(-1, tokens.shape[1], HEADS, WIDTH // HEADS).transpose(1, 2)
            for layer in (self.query, self.key, self.value)
        )
        attended = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        tokens = self._add(tokens, self.mix(attended), self.gain1)
        return self._add(tokens, self.fc2(functional.gelu(self.fc1(self.norm2(tokens)))), self.gain2)

    def _add(self, tokens: Tensor, branch: Tensor, gain: Tensor) -> Tensor:
        if self.training:
            gain = gain * functional.dropout(torch.ones_like(tokens[:, :1, :1]), DROPPED_PATHS)
        return torch.addcmul(tokens, branch, gain)


class TransformerNetwork(ReidNetwork):
    size_hw = (128, 64)
    dimension = 256
    pretrained = "facebook/dinov2-small"

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, WIDTH, PATCH, PATCH)
        self.summary = nn.Parameter(torch.zeros(1, 1, WIDTH))
        self.places = nn.Parameter(0.02 * torch.randn(1, 1 + GRID_HW[0] * GRID_HW[1], WIDTH))
        self.blocks = nn.Sequential(*(Block() for _ in range(DEPTH)))
        self.norm = nn.LayerNorm(WIDTH, 1e-6)
        self.neck = nn.Sequential(
            nn.BatchNorm1d(2 * WIDTH),
            nn.Linear(2 * WIDTH, self.dimension, bias=False),
            nn.BatchNorm1d(self.dimension, affine=False),
        )

    def look(self, images: Tensor) -> tuple[Tensor, Tensor]:
        enlarged = functional.interpolate(images, [PATCH * side for side in GRID_HW], mode="bilinear")
        patches = self.patches(enlarged).flatten(2).transpose(1, 2)
        tokens = torch.cat([self.summary.expand(images.shape[0], -1, -1), patches], 1)
        tokens = self.norm(self.blocks(tokens + self.places))
        vectors = self.neck(torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], 1))
        return vectors, tokens[:, 1:].transpose(1, 2).reshape(-1, WIDTH, *GRID_HW)

    def rate_share(self, parameter: str) -> float:
        """Early layers move least, so that what DINOv2 knows of other places survives."""
        part, _, rest = parameter.partition(".")
        if part == "neck":
            return 1.0
        depth = int(rest.partition(".")[0]) if part == "blocks" else DEPTH if part == "norm" else 0
        return 0.1 * 0.88 ** (DEPTH - depth)

    def renamed(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        own = {}
        for name, value in weights.items():
            for theirs, ours in _RENAMED.items():
                name = name.replace(theirs, ours)
            own[name] = value.float()
        if (places := own.get("embeddings.position_embeddings")) is not None:
            side = round((places.shape[1] - 1) ** 0.5)
            square = places[:, 1:].transpose(1, 2).reshape(1, -1, side, side)
            grid = functional.interpolate(square, GRID_HW, mode="bicubic")
            own["places"] = torch.cat([places[:, :1], grid.flatten(2).transpose(1, 2)], 1)
        return own
