import numpy as np
import pytest

from reidstream.inference.runtime import SHIPPED_MODELS, load_network


def answer():
    crop = np.random.default_rng(0).integers(0, 255, (1, 128, 64, 3))
    return load_network(SHIPPED_MODELS / "embedder.onnx")(crop)[0].tolist()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "reidstream"


def test_a_kept_model_is_used_again_and_gives_the_same_bits(cache):
    compiled = answer()
    [kept] = cache.iterdir()
    written = kept.stat().st_mtime_ns
    assert answer() == compiled
    assert kept.stat().st_mtime_ns == written


@pytest.mark.parametrize(
    "damage", [lambda data: data[:3_000_000], lambda data: data[:2_000_000] + bytes(4096) + data[2_004_096:]]
)
def test_a_damaged_one_is_made_again(cache, damage):
    compiled = answer()
    [kept] = cache.iterdir()
    kept.write_bytes(damaged := damage(kept.read_bytes()))
    assert answer() == compiled
    assert kept.read_bytes() != damaged


def test_a_cache_that_cannot_be_written_is_done_without(cache):
    cache.write_text("a file in the folder's place")
    assert np.any(answer())
