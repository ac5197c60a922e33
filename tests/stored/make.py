"""Store a small simulated site in the current format: `python -m tests.stored.make`, once for each format."""

import tempfile
from pathlib import Path

import msgspec

from reidstream.bus.backup import back_up
from reidstream.bus.site import FORMAT
from reidstream.simulation import write_site
from tests.sites import Deployment


def main():
    folder = Path(__file__).with_name(f"format-{FORMAT}")
    folder.mkdir()  # never over an existing one
    with (
        tempfile.TemporaryDirectory() as scratch,
        Deployment(Path(scratch), detector="default") as deployment,
    ):
        workers, client = deployment.start_workers(), deployment.client
        deployment.process(write_site(Path(scratch, "videos"), cameras=2, walkers=4, duration_s=40, seed=1))
        client.label(client.identities().items[0].identity, name="Night guard", note="Has a key")
        for worker in workers.values():
            deployment.stop(worker)
        keys = {key.decode(): deployment.redis("DUMP", key) for key in sorted(deployment.redis("KEYS", "*"))}
        (folder / "redis.msgpack").write_bytes(msgspec.msgpack.encode(keys))
        back_up(deployment.site, folder / "backup.zip")
        expected = {"journeys": list(client.all_journeys()), "events": len(deployment.events())}
        (folder / "expected.json").write_bytes(msgspec.json.encode(expected))


if __name__ == "__main__":
    main()
