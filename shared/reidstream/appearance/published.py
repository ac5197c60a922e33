"""OSNet as its author publishes it, trained on MSMT17."""

from pathlib import Path

from reidstream.extras import needs_extra
from reidstream.inference.hub import hub_file
from reidstream.inference.kept import kept_path

REPOSITORY = "kaiyangzhou/osnet"
REVISION = "a5c5cc037c24235cda3b21085b93ad77c9616224"
FILENAME = (
    "osnet_x1_0_msmt17_combineall_256x128_amsgrad_ep150_stp60_lr0.0015_b64_fb10"
    "_softmax_labelsmooth_flip_jitter.pth"
)
SHA256 = "48df972f72887b95cf3b43b3a07c3a7d2398381aea0f9cae64a7ef11d512b727"


def osnet_file() -> Path:
    """Downloaded and converted on first use, which alone needs torch."""
    path = kept_path(f"osnet-{SHA256[:16]}.onnx")
    if not path.is_file():
        with needs_extra("workshop", "converting osnet"):
            from reidstream.training.embedder.export import export_embedder
            from reidstream.training.embedder.osnet import OSNet
        network = OSNet()
        network.load_pretrained(hub_file(REPOSITORY, FILENAME, REVISION, SHA256))
        export_embedder(network, path, fingerprint=SHA256[:16])
    return path
