"""The fixtures that the tests of the client, of search and of the api share."""

import os

import pytest

from tests.galleries import Stage
from tests.sites import Redis


@pytest.fixture(scope="session")
def shared_redis(tmp_path_factory):
    server = Redis(tmp_path_factory.mktemp("redis"), persistent=True)
    yield server
    server.kill()


@pytest.fixture
def stages(shared_redis):
    made = []

    def make(**settings):
        made.append(Stage(shared_redis.url, os.urandom(4).hex(), **settings))
        return made[-1]

    yield make
    for stage in made:
        stage.close()


@pytest.fixture
def stage(stages):
    """An empty site."""
    return stages()


@pytest.fixture
def filled(stage):
    """A site that holds `galleries.CAST`."""
    return stage.fill()
