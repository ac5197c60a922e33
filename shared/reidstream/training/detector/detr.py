"""DETR (Carion et al. 2020) with a ResNet-50, named so that the published weights load."""

import math
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from reidstream.errors import ReidstreamError
from reidstream.inference.hub import hub_file
from reidstream.training.resnet import Bottleneck, ResNet
from reidstream.training.weights import read_weights

REPOSITORY = "facebook/detr-resnet-50"
REVISION = "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
WIDTH = 256
HEADS = 8


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (nn.Linear(WIDTH, WIDTH) for _ in range(4))

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        projected = (self.q_proj(queries), self.k_proj(keys), self.v_proj(values))
        heads = [part.reshape(part.shape[0], -1, HEADS, WIDTH // HEADS).transpose(1, 2) for part in projected]
        attended = functional.scaled_dot_product_attention(heads[0], heads[1], heads[2])
        joined: Tensor = self.out_proj(attended.transpose(1, 2).flatten(2))
        return joined


class EncoderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.self_attn = Attention()
        self.self_attn_layer_norm = nn.LayerNorm(WIDTH)
        self.fc1 = nn.Linear(WIDTH, 2048)
        self.fc2 = nn.Linear(2048, WIDTH)
        self.final_layer_norm = nn.LayerNorm(WIDTH)

    def attend(self, tokens: Tensor, places: Tensor) -> Tensor:
        placed = tokens + places
        mixed: Tensor = self.self_attn_layer_norm(tokens + self.self_attn(placed, placed, tokens))
        return mixed

    def feed_forward(self, tokens: Tensor) -> Tensor:
        fed: Tensor = self.final_layer_norm(tokens + self.fc2(self.fc1(tokens).relu()))
        return fed

    def forward(self, tokens: Tensor, places: Tensor) -> Tensor:
        return self.feed_forward(self.attend(tokens, places))


class DecoderLayer(EncoderLayer):
    def __init__(self) -> None:
        super().__init__()
        self.encoder_attn = Attention()
        self.encoder_attn_layer_norm = nn.LayerNorm(WIDTH)

    def decode(self, tokens: Tensor, places: Tensor, memory: Tensor, memory_places: Tensor) -> Tensor:
        tokens = self.attend(tokens, places)
        read = self.encoder_attn(tokens + places, memory + memory_places, memory)
        return self.feed_forward(self.encoder_attn_layer_norm(tokens + read))


def sine_places(maps: Tensor) -> Tensor:
    """(1, H * W, WIDTH): each cell's row and column as sines and cosines."""
    ones = torch.ones_like(maps[0, 0], dtype=torch.float32)
    periods = 10_000 ** (torch.arange(WIDTH // 4, device=maps.device) / (WIDTH // 4))
    parts = []
    for axis in (0, 1):
        angles = (2 * math.pi * ones.cumsum(axis) / ones.sum(axis, keepdim=True))[..., None] / periods
        parts.append(torch.stack([angles.sin(), angles.cos()], -1).flatten(2))
    return torch.cat(parts, -1).reshape(1, -1, WIDTH).to(maps.dtype)


class Detr(nn.Module):
    def __init__(self, copy: Path | None = None) -> None:
        """With the published weights, from the hub or from a `copy` of their file."""
        super().__init__()
        self.backbone = ResNet((3, 4, 6, 3), block=Bottleneck)
        self.input_projection = nn.Conv2d(2048, WIDTH, 1)
        self.encoder = nn.ModuleList(EncoderLayer() for _ in range(6))
        self.query_position_embeddings = nn.Embedding(100, WIDTH)
        self.decoder = nn.ModuleList(DecoderLayer() for _ in range(6))
        self.layernorm = nn.LayerNorm(WIDTH)
        self.class_labels_classifier = nn.Linear(WIDTH, 92)
        self.bbox_predictor = nn.ModuleList(nn.Linear(WIDTH, outputs) for outputs in (WIDTH, WIDTH, 4))
        path = copy or hub_file(REPOSITORY, "model.safetensors", REVISION)
        weights = {_own_name(name): value for name, value in read_weights(path).items()}
        if self.load_state_dict(weights, strict=False).missing_keys:
            raise ReidstreamError(f"{path}: not the weights of {REPOSITORY}")
        self.eval().requires_grad_(False)

    def encode(self, images: Tensor) -> tuple[list[Tensor], Tensor, Tensor]:
        """Normalised (N, 3, H, W) to the backbone's maps, the encoder's tokens and their places."""
        stages = self.backbone(images)
        maps = self.input_projection(stages[-1])
        tokens, places = maps.flatten(2).transpose(1, 2), sine_places(maps)
        for layer in self.encoder:
            tokens = layer(tokens, places)
        return stages, tokens, places

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """One image to centres and sizes (1, 100, 4) as shares, and probabilities (1, 100, 92)."""
        _, memory, memory_places = self.encode(images)
        places = self.query_position_embeddings.weight[None]
        tokens = torch.zeros_like(places)
        for layer in self.decoder:
            assert isinstance(layer, DecoderLayer)
            tokens = layer.decode(tokens, places, memory, memory_places)
        tokens = self.layernorm(tokens)
        first, second, third = self.bbox_predictor
        boxes = third(second(first(tokens).relu()).relu()).sigmoid()
        return boxes, self.class_labels_classifier(tokens).softmax(-1)


def _own_name(published: str) -> str:
    name = (
        published.removeprefix("model.").removeprefix("decoder.") if "layernorm" in published else published
    )
    return name.removeprefix("model.").replace("conv_encoder.model.", "").replace(".layers.", ".")
