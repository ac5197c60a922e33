from types import SimpleNamespace

import httpx
import pytest

from tests.sites import Deployment, free_port, wait_for
from tests.stages import filled, shared_redis, stage, stages  # noqa: F401


def start_api(deployment, **flags):
    """A real process, and a client of it."""
    port = free_port()
    process = deployment.start("api", port=port, **flags)
    wait_for(lambda: f"127.0.0.1:{port}" in deployment.log, what="the api")
    return process, httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False)


@pytest.fixture(scope="session")
def processed(tmp_path_factory, videos):
    """The simulated site after real processes have watched it. Tests only read it."""
    with Deployment(tmp_path_factory.mktemp("processed")) as deployment:
        deployment.start_workers()
        deployment.process(videos)
        wait_for(lambda: {camera.state for camera in deployment.client.status().cameras} == {"finished"})
        _, http = start_api(deployment)
        yield SimpleNamespace(deployment=deployment, client=deployment.client, http=http)
