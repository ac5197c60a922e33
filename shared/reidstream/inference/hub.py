"""Files from the Hugging Face hub."""

import hashlib
import os
from pathlib import Path

from reidstream.errors import ReidstreamError


def hub_file(repository: str, filename: str, revision: str | None = None, sha256: str | None = None) -> Path:
    """Download once into the hub's own cache."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        path = Path(hf_hub_download(repository, filename, revision=revision))
    except Exception as error:  # the client's own errors, its HTTP library's and the disk's
        cause = str(error).strip().partition("\n")[0]
        raise ReidstreamError(f"cannot get {repository} from the Hugging Face hub ({cause})") from None
    if sha256 and hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
        raise ReidstreamError(f"{path} is not the published file: delete it and try again")
    return path
