import os
from pathlib import Path

import pytest

from reidstream.bus.site import Site
from reidstream.config import Settings
from reidstream.simulation import write_site
from tests.sites import Deployment, Redis

# The product refuses variables of its prefix that it does not know, and must not inherit those that it does.
for name in [name for name in os.environ if name.startswith("REIDSTREAM_")]:
    del os.environ[name]
# Beside other tests, the threads of torch would spin for minutes while they wait for each other.
os.environ["OMP_NUM_THREADS"] = "1"


def existing(folder, what):
    if not folder.is_dir():
        pytest.skip(f"{what} not found at {folder}")
    return folder


@pytest.fixture(scope="session")
def site_data():
    """Labelled footage of real sites, which may not be redistributed."""
    beside = Path(__file__).parents[2] / "shared" / "data"
    return existing(Path(os.environ.get("TEST_SITE_DATA", beside)), "real footage")


@pytest.fixture(scope="session")
def datasets():
    """Public sets of person crops, one folder each."""
    beside = Path(__file__).parents[2] / "datasets"
    return existing(
        Path(os.environ.get("TEST_DATASETS", beside)),
        "re-identification data sets",
    )


@pytest.fixture(scope="session")
def videos(tmp_path_factory):
    """A small simulated site, with its truth beside the videos."""
    return write_site(tmp_path_factory.mktemp("site"), cameras=2, walkers=4, duration_s=30, seed=1)


@pytest.fixture
def redis(tmp_path):
    server = Redis(tmp_path / "redis")
    yield server
    server.kill()


@pytest.fixture
def site(redis):
    return Site(Settings(redis=redis.url))


@pytest.fixture
def deployment(tmp_path):
    with Deployment(tmp_path) as started:
        yield started
    print(started.log)


def pytest_collection_modifyitems(items):
    """The slow ones first, so that no worker is left alone with them at the end."""
    items.sort(key=lambda item: not item.nodeid.startswith("tests/services"))
