import os
from pathlib import Path

import pytest


def existing(folder, what):
    if not folder.is_dir():
        pytest.skip(f"{what} not found at {folder}")
    return folder


@pytest.fixture(scope="session")
def site_data():
    """Labelled footage of real sites, which may not be redistributed."""
    beside = Path(__file__).parents[2] / "shared" / "data"
    return existing(Path(os.environ.get("REIDSTREAM_SITE_DATA", beside)), "real footage")


@pytest.fixture(scope="session")
def datasets():
    """Public sets of person crops, one folder each."""
    beside = Path(__file__).parents[2] / "datasets"
    return existing(Path(os.environ.get("REIDSTREAM_DATASETS", beside)), "re-identification data sets")
