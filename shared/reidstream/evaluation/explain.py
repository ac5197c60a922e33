"""Pictures of why an embedder ranks as it does."""

from pathlib import Path

import cv2
import numpy as np

from reidstream.appearance import Embedder
from reidstream.appearance.crops import resize_crop
from reidstream.appearance.network import NetworkEmbedder
from reidstream.arrays import Floats, Pixels
from reidstream.evaluation.datasets import Dataset, Tracklet, spread
from reidstream.evaluation.embedding import embed_tracklets
from reidstream.evaluation.retrieval import rankings
from reidstream.video.pictures import read_picture

TILE_HW = (192, 96)
BORDER = 4
# Blue and orange, with a word, can be told apart by the colour-blind.
QUERY_RGB, RIGHT_RGB, WRONG_RGB = (70, 70, 70), (0, 114, 178), (213, 94, 0)


def write_explanations(embedder: Embedder, dataset: Dataset, out: Path, queries: int, top: int) -> list[Path]:
    """For queries spread over the set: the ranked list over its activation maps, if the model gives any."""
    asked = spread(dataset.query, queries)
    scores = embed_tracklets(embedder, asked) @ embed_tracklets(embedder, dataset.gallery).T
    written = []
    for row, (order, right) in enumerate(rankings(scores, asked, dataset.gallery)):
        columns = [_column(embedder, asked[row], "query", QUERY_RGB)]
        for match, is_right in zip(order[:top], right, strict=False):
            word, colour = ("right", RIGHT_RGB) if is_right else ("wrong", WRONG_RGB)
            columns.append(
                _column(embedder, dataset.gallery[match], f"{word} {scores[row, match]:.2f}", colour)
            )
        written.append(out / f"{row + 1:03}-{asked[row].paths[0].stem}.png")
        written[-1].write_bytes(cv2.imencode(".png", np.hstack(columns)[..., ::-1])[1].tobytes())
    return written


def _column(embedder: Embedder, tracklet: Tracklet, caption: str, colour: tuple[int, int, int]) -> Pixels:
    crop_rgb = read_picture(spread(tracklet.paths, 1)[0])
    title = np.full((22, TILE_HW[1], 3), colour, np.uint8)
    cv2.putText(title, caption, (2, 15), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
    tiles = [title, resize_crop(crop_rgb, TILE_HW)]
    if isinstance(embedder, NetworkEmbedder) and (activation := embedder.activation(crop_rgb)) is not None:
        tiles.append(_overlay(tiles[1], activation))
    return cv2.copyMakeBorder(
        np.vstack(tiles), BORDER, BORDER, BORDER, BORDER, cv2.BORDER_CONSTANT, value=colour
    )


def _overlay(tile_rgb: Pixels, activation: Floats) -> Pixels:
    strength = cv2.resize(activation, TILE_HW[::-1], interpolation=cv2.INTER_CUBIC)
    levels = 255 * (strength - strength.min()) / max(np.ptp(strength), 1e-9)
    heat_rgb = cv2.applyColorMap(levels.astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    return cv2.addWeighted(tile_rgb, 0.4, heat_rgb, 0.6, 0)
