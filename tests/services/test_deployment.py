"""docker-compose.yml, run as plain processes, and the package as users install it."""

import json
import os
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from reidstream import Client
from tests.sites import REIDSTREAM, Redis, free_port, wait_for

ROOT = Path(__file__).parents[2]
SECRETS = {"REIDSTREAM_REDIS_PASSWORD": "p@ss/word", "REIDSTREAM_TOKEN": "a-long-enough-test-token"}


def compose_config(folder, environment):
    if not shutil.which("docker-compose"):
        pytest.skip("needs docker-compose")
    shutil.copy(ROOT / "docker-compose.yml", folder)
    command = ["docker-compose", "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)


def test_compose_demands_its_secrets_and_publishes_only_on_loopback(tmp_path):
    for missing in SECRETS:
        assert missing in compose_config(tmp_path, SECRETS | {missing: ""}).stderr
    services = json.loads(compose_config(tmp_path, SECRETS).stdout)["services"]
    assert all("healthcheck" in service and "restart" in service for service in services.values())
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", ())} == {
        "127.0.0.1"
    }


def test_the_compose_commands_make_a_working_site(tmp_path, videos):
    services = json.loads(compose_config(tmp_path, SECRETS).stdout)["services"]
    password, api_port = SECRETS["REIDSTREAM_REDIS_PASSWORD"], free_port()
    names = "frames-redis", "redis"
    servers = {
        name: Redis(tmp_path / name, *services.pop(name)["command"][1:], password=password) for name in names
    }
    site_file = (ROOT / "site/site.toml").read_text() + f'cameras.lobby = "{videos[0]}"\n'
    (tmp_path / "site.toml").write_text(site_file)
    places = {f"redis://{name}:6379": server.url for name, server in servers.items()}
    places |= {"/site/site.toml": str(tmp_path / "site.toml"), "0.0.0.0": "127.0.0.1", "8470": str(api_port)}

    def start(words, service):
        environment = {name: places.get(value, value) for name, value in service["environment"].items()}
        return subprocess.Popen([places.get(word, word) for word in words], env=os.environ | environment)

    def is_healthy(service):
        _, program, *words = (
            word.replace(":8470", f":{api_port}") for word in service["healthcheck"]["test"]
        )
        return (
            start([*{"python": [sys.executable], "reidstream": REIDSTREAM}[program], *words], service).wait()
            == 0
        )

    workers = [start(REIDSTREAM + service["command"], service) for service in services.values()]
    try:
        client = Client(servers["redis"].url, password=password)
        wait_for(lambda: [camera.state for camera in client.status().cameras] == ["finished"], 150)
        assert all(map(is_healthy, services.values()))
        url = f"http://127.0.0.1:{api_port}/api/identities"
        with pytest.raises(urllib.error.HTTPError, match="401"):
            urllib.request.urlopen(url)
        request = urllib.request.Request(
            url, headers={"Authorization": f"Bearer {SECRETS['REIDSTREAM_TOKEN']}"}
        )
        assert json.load(urllib.request.urlopen(request))["items"]
        for worker in workers:
            worker.terminate()
        assert [worker.wait(20) for worker in workers] == [0] * len(workers)
        assert not is_healthy(services["linker"])
    finally:
        for process in (*workers, *servers.values()):
            process.kill()


def test_an_installed_copy_runs_outside_the_checkout(tmp_path, videos):
    target = tmp_path / "installed"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", target, ROOT], check=True
    )
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(target)}, "text": True}
    where = [sys.executable, "-c", "import reidstream; print(reidstream.__file__)"]
    assert subprocess.check_output(where, **options).startswith(str(target))
    subprocess.check_call(
        [target / "bin/reidstream", "run", videos[0], "--out", "out", "--port", "0"], **options
    )
    assert (tmp_path / "out" / f"{videos[0].stem}.txt").read_text()
