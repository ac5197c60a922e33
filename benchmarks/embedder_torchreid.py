"""Load Torchreid's state dicts into our OSNet and MLFN, and compare the outputs.

pip install --no-deps --target PEER torchreid
python -m benchmarks.embedder_torchreid PEER/torchreid/reid/models
"""

import runpy
import sys
import tempfile
import zlib
from pathlib import Path

import torch
from torch import Tensor

from reidstream.training.embedder.networks import build_network

THEIRS = {
    **{f"osnet-x{width}": ("osnet", f"osnet_x{width}".replace(".", "_")) for width in (0.25, 0.5, 0.75, 1.0)},
    "osnet-ibn-x1.0": ("osnet", "osnet_ibn_x1_0"),
    "osnet-ain-x1.0": ("osnet_ain", "osnet_ain_x1_0"),
    "mlfn": ("mlfn", "mlfn"),
}


def numbers_for(name: str, shape: tuple[int, ...]) -> Tensor:
    """Arbitrary but repeatable, and of a size that keeps a deep network's outputs in range."""
    wave = torch.sin(
        torch.arange(torch.Size(shape).numel(), dtype=torch.float64) ** 2 + zlib.crc32(name.encode())
    )
    if len(shape) > 1:
        return (wave * (2 / torch.Size(shape[1:]).numel()) ** 0.5).float().view(shape)
    return (0.2 * wave + name.endswith(("weight", "running_var"))).float().view(shape)


def probe() -> Tensor:
    return 100 * numbers_for("probe", (1, 3, 128, 64))


def main(models: Path) -> None:
    for architecture, (module, function) in THEIRS.items():
        theirs = runpy.run_path(str(models / f"{module}.py"))[function](751, pretrained=False).eval()
        ours = build_network(architecture).eval()
        # Keyed by our names, so that the tests can make the same weights without Torchreid.
        weights = {
            name: numbers_for(*ours.renamed({name: value}), value.shape)
            for name, value in theirs.state_dict().items()
        }
        theirs.load_state_dict(weights)
        with tempfile.NamedTemporaryFile() as file, torch.no_grad():
            torch.save(
                {"state_dict": {f"module.{name}": value for name, value in weights.items()}}, file.name
            )
            ours.load_pretrained(file.name)
            expected = theirs(probe())
            difference = (ours(probe()) - expected).abs().max()
        digest = (expected * numbers_for("digest", expected.shape)).sum()
        print(f"{architecture:15} differs by {difference:.1e} of {expected.max():.1f}, digest {digest:.5f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
