"""What is stored goes away: by `forget`, by retention, and not by a restart or a backup."""

import pytest

from reidstream import ReidstreamError
from reidstream.bus import gallery
from reidstream.bus.backup import back_up, restore
from reidstream.bus.site import Site
from reidstream.codec import encode
from reidstream.config import Settings
from tests.sites import Deployment, wait_for


def stored_visits(site):
    tracks = sorted(gallery.written_tracks(site))
    thumbnails = (jpeg for (jpeg,) in gallery.read_visit_fields(site, tracks, "thumbnail"))
    return list(zip(gallery.read_visits(site, tracks), thumbnails, strict=True))


def on_disk(deployment):
    folders = deployment.redis.folder, deployment.frames_redis.folder
    return b"".join(path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file())


@pytest.fixture(scope="module")
def processed(videos, tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("site")) as deployment:
        deployment.start_workers()
        deployment.process(videos)
        yield deployment


def test_no_whole_frame_reaches_a_disk(processed):
    assert b"thumbnail" in on_disk(processed)
    assert b"moving_xyxy" not in on_disk(processed)


def test_a_backup_restores_the_gallery_into_a_new_site(processed, tmp_path, videos):
    known = gallery.listed_identities(processed.site)
    processed.client.label(known[0], name="=night guard")
    assert processed.command("backup", tmp_path / "gallery.zip").returncode == 0
    with Deployment(tmp_path / "new") as new:
        assert f"Restored {len(known)} identities" in new.command("restore", tmp_path / "gallery.zip").stdout
        assert encode(stored_visits(new.site)) == encode(stored_visits(processed.site))
        assert gallery.read_labels(new.site, known[0]) == {"name": "=night guard"}
        old_tracks = set(gallery.written_tracks(new.site))
        new.start_workers()
        new.process([f"{videos[0].stem}={videos[1]}"])
        assert {event.identity for event in new.events(types="identity.matched")} & set(known)
        assert all(event.identity > max(known) for event in new.events(types="identity.created"))
        assert not old_tracks & {(event.camera, event.track) for event in new.events(types="track")}


def test_a_damaged_backup_or_a_used_site_is_refused_untouched(processed, tmp_path):
    path, fresh = tmp_path / "gallery.zip", Site(Settings(site="fresh", redis=processed.redis.url))
    back_up(processed.site, path)
    with pytest.raises(ReidstreamError, match="has been used"):
        restore(processed.site, path)
    damaged = bytearray(path.read_bytes())
    damaged[2000] ^= 1
    path.write_bytes(damaged)
    with pytest.raises(ReidstreamError, match="not a whole backup"):
        restore(fresh, path)
    assert processed.redis("KEYS", "{fresh}*") == []


def test_forget_leaves_nothing_in_redis_or_its_file(processed):
    visits = stored_visits(processed.site)
    person = visits[-1][0].identity

    def traces(mine):
        chosen = [(visit, jpeg) for visit, jpeg in visits if (visit.identity == person) == mine]
        return [trace for visit, jpeg in chosen for trace in (visit.vectors.tobytes(), jpeg) if trace]

    events = [
        event for event in processed.events(identities=[person]) if event.identity == person and event.path
    ]
    paths = [encode(event.path) for event in events]
    assert all(trace in on_disk(processed) for trace in traces(True) + paths)
    processed.client.forget(person)
    left = on_disk(processed)
    assert not any(trace in left for trace in traces(True) + paths)
    assert all(trace in left for trace in traces(False))
    assert [event.type for event in processed.events() if event.identity == person] == ["identity.forgotten"]
    assert processed.frames_redis("KEYS", "*preview*") == []


@pytest.mark.parametrize("linker_runs", [True, False])
def test_retention_erases_an_idle_site(videos, tmp_path, linker_runs):
    with Deployment(tmp_path, retention_s=6.0) as deployment:
        workers = deployment.start_workers()
        decoder = deployment.start("decoder", videos[0], realtime=True)
        wait_for(lambda: deployment.client.status().identities)
        for process in [decoder] if linker_runs else [decoder, *workers.values()]:
            process.kill()

        def personal():
            names = {key.decode().split(":")[1] for key in deployment.redis("KEYS", "*")}
            kinds = {"visit", "visits", "identity", "identities", "recent", "appearance", "tracker", "tracks"}
            return names & kinds or deployment.events() or deployment.frames_redis("KEYS", "*preview*")

        assert personal()
        wait_for(lambda: not personal())
        if linker_runs:
            wait_for(lambda: b"thumbnail" not in on_disk(deployment).replace(b"thumbnail_ranks", b""))
