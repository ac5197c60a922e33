import gc
import threading

import numpy as np
import pytest

from reidstream import Client, ReidstreamError
from reidstream.bus.card import EmbedderCard, claim_card
from reidstream.client import Scope
from reidstream.search.head import find_head
from reidstream.video.pictures import encode_jpeg
from tests.galleries import NOON, as_linker, claim, clip_of, embedder, figure, visit_of
from tests.sites import wait_for

RED = encode_jpeg(figure("red", "black", seed=7))
STRANGER = encode_jpeg(figure("green", "purple"))


def found(result):
    assert result.found == bool(result.matches)
    return [match.identity for match in result.matches]


def indexed(client):
    """Who is in the index, without the refresh that a search would make."""
    index = client._searcher.mirror._replica.index
    present = index.identities > 0
    assert not index.points[~present].any() and not index.traits[~present].any()
    return set(index.identities[present].tolist())


@pytest.mark.parametrize("rerank", [False, True])
def test_a_crop_finds_its_person_with_their_journey(filled, rerank):
    result = filled.client.search(RED, rerank=rerank)
    assert found(result) == [1]
    (match,) = result.matches
    assert match.probability > 0.9 > 0.1 > max(other.probability for other in result.closest)
    assert (match.journey.route(), len(match.journey.thumbnails)) == ("lobby > street > lobby", 3)


def test_a_clip_of_one_person_finds_them(filled, tmp_path):
    (tmp_path / "clip.mp4").write_bytes(clip_of([figure("white", "blue", seed) for seed in range(15)]))
    assert found(filled.client.search(tmp_path / "clip.mp4")) == [2]


def test_a_track_finds_its_own_identity_and_one_that_the_linker_left_apart(filled):
    filled.fill({5: ("yellow", "brown", ["street"])})
    assert found(filled.client.search(track=("street", 50))) == [5, 3]


def test_a_description_finds_who_fits_and_names_what_it_left_out(filled):
    result = filled.client.search(text="red top, dark trousers, sandals")
    assert (found(result), result.not_understood) == ([1], ["sandals"])
    assert found(filled.client.search(text="green shirt")) == []


def test_camera_and_time_narrow_a_search(filled):
    assert found(filled.client.search(RED, scope=Scope.of("garden"))) == []
    assert found(filled.client.search(text="red top", scope=Scope.of(since=NOON + 115))) == []
    (match,) = filled.client.search(RED, scope=Scope.of("lobby", since=NOON + 95)).matches
    assert (match.visit.track, match.journey.visit_count) == (12, 3)


@pytest.mark.parametrize("people", [0, 1, 4, 3000])
def test_a_stranger_matches_nobody_in_a_gallery_of_any_size(stage, people):
    claim(stage.site, model := embedder("histogram"))
    colours = ("red", "blue", "white", "black", "yellow", "brown")
    outfits = model.embed([figure(top, trousers) for top in colours for trousers in colours])
    with as_linker(stage.site) as (gallery, _):
        for n in range(1, people + 1):
            noise = np.random.default_rng(n).normal(0, 0.02, (1, model.dimension))
            gallery.save_visit(visit := visit_of(n, "lobby", n, NOON + 20 * n, outfits[n % 36] + noise))
            gallery.save_identity(n, [visit])
    result = stage.client.search(STRANGER)
    assert (found(result), len(result.closest)) == ([], min(people, 10))
    assert found(stage.client.search(text="purple top, pink trousers")) == []


def test_somebody_who_stands_out_is_found_among_many(stage):
    claim(stage.site, model := embedder("histogram"))
    random = np.random.default_rng(0)
    looks = model.calibration.mean + random.normal(0, 0.03, (2000, model.dimension))
    looks[1234] += model.embed([figure("red", "black")])[0] - model.calibration.mean
    with as_linker(stage.site) as (gallery, _):
        for n, look in enumerate(looks, 1):
            gallery.save_visit(visit := visit_of(n, "lobby", n, NOON + 20 * n, look[None]))
            gallery.save_identity(n, [visit])
    assert found(stage.client.search(RED)) == [1235]


def test_somebody_new_is_found_at_once(filled):
    assert found(filled.client.search(STRANGER)) == []
    filled.fill({5: ("green", "purple", ["street"])})
    assert found(filled.client.search(STRANGER)) == [5]


def test_the_index_follows_merges_and_forgets_without_being_asked(filled):
    filled.client.prepare_search()
    assert indexed(filled.client) == {1, 2, 3, 4}
    operator = Client.from_settings(filled.start_linker().settings)
    operator.forget(2)
    operator.merge(3, 4)
    wait_for(lambda: indexed(filled.client) == {1, 3})
    assert found(filled.client.search(text="black top, white trousers")) == [3]


def test_the_index_lets_go_at_the_end_of_retention_even_when_no_linker_runs(filled):
    filled.client.prepare_search()
    filled.site.redis("HSET", filled.site.keys.meta, "retention_ms", 1)
    wait_for(lambda: indexed(filled.client) == set())


def test_a_client_that_is_dropped_leaves_no_thread(filled):
    before = set(threading.enumerate())
    Client.from_settings(filled.settings).search(RED)
    gc.collect()
    wait_for(lambda: set(threading.enumerate()) <= before)


def test_another_embedder_is_refused(filled):
    other = Client(filled.settings.redis, site=filled.settings.site, embedder="histogram-128")
    with pytest.raises(ReidstreamError, match="cannot be searched with histogram-128"):
        other.search(RED)


def test_text_needs_a_head_that_was_fitted_to_the_sites_embedder(stage):
    claim_card(stage.site, EmbedderCard("own.onnx", "f" * 16, 8, None))
    with pytest.raises(ReidstreamError, match="fit-text"):
        stage.client.search(text="red top")


@pytest.mark.parametrize("name", ["default", "histogram"])
def test_the_shipped_heads_fit_the_shipped_embedders(name):
    assert find_head(embedder(name).fingerprint, name), f"run `reidstream fit-text --embedder {name}`"


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        ({}, "exactly one"),
        ({"file": RED, "text": "red top"}, "exactly one"),
        ({"file": b""}, "neither a picture"),
        ({"file": b"a shopping list"}, "neither a picture"),
        ({"file": RED[:100]}, "not a whole"),
        ({"file": "no such file.jpg"}, "cannot read"),
        ({"file": RED, "subject": 2}, "no subject 2"),
        ({"file": RED, "limit": 0}, "1 to 100"),
        ({"track": ("lobby", 99)}, "no track lobby:99"),
    ],
    ids=range(9),
)
def test_a_mistaken_search_is_refused(filled, query, hint):
    with pytest.raises(ReidstreamError, match=hint):
        filled.client.search(**query)


def test_a_long_clip_is_refused(filled):
    with pytest.raises(ReidstreamError, match="may last 60 s"):
        filled.client.search(clip_of([figure("red", "black")] * 70, rate=1))


def test_a_playlist_is_not_followed_to_the_file_that_it_names(filled, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clip.mp4").write_bytes(clip_of([figure("red", "black")] * 5))
    hls = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{tmp_path}/clip.mp4\n#EXT-X-ENDLIST\n"
    for playlist in ("ffconcat version 1.0\nfile clip.mp4\n", hls):
        with pytest.raises(ReidstreamError, match="neither a picture"):
            filled.client.search(playlist.encode())
