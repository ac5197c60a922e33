import shutil
import subprocess

import pytest

from reidstream import ReidstreamError, Unavailable
from reidstream.bus.card import EmbedderCard, claim_card
from reidstream.bus.keys import Keys
from reidstream.bus.site import Site
from reidstream.config import Settings
from tests.sites import Redis, free_port


def test_an_evicting_server_is_refused(site, redis):
    redis("CONFIG", "SET", "maxmemory-policy", "volatile-lru")
    with pytest.raises(ReidstreamError, match=r"volatile-lru.*Set it to noeviction"):
        site.check()


def test_a_later_format_is_refused(site, redis):
    redis("HSET", site.keys.meta, "format", 2)
    with pytest.raises(ReidstreamError, match=r"format 2.*Upgrade"):
        site.check()


def test_another_models_vectors_are_refused(site):
    claim_card(site, EmbedderCard("first", "aaaa", 8, None))
    claim_card(site, EmbedderCard("first, renamed", "aaaa", 8, None))
    with pytest.raises(ReidstreamError, match=r"embedder first.*Use that embedder"):
        claim_card(site, EmbedderCard("second", "bbbb", 8, None))


def test_an_unreachable_server_is_named_without_its_password():
    port = free_port()
    with pytest.raises(Unavailable, match=f"redis://127.0.0.1:{port}") as failure:
        Site(Settings(redis=f"redis://:hunter2@127.0.0.1:{port}")).check()
    assert "hunter2" not in str(failure.value)


@pytest.mark.parametrize(
    "url", ["redis://:hunter2/x@127.0.0.1:1", "redis://hunter2#x:y@127.0.0.1:1", "127.0.0.1"]
)
def test_a_malformed_address_is_refused_without_its_password(url):
    with pytest.raises(ReidstreamError, match="a Redis address reads") as failure:
        Site(Settings(redis=url))
    assert "hunter2" not in str(failure.value)


def test_no_site_name_reaches_another_sites_keys():
    assert not Keys("a}:visit:x").events.startswith(Keys("a").prefix)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_password_and_tls(tmp_path):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = (
        "--tls-port",
        port,
        "--tls-cert-file",
        certificate,
        "--tls-key-file",
        key,
        "--tls-auth-clients",
        "no",
    )
    redis = Redis(tmp_path, *tls, password="p@ss word")
    try:
        url = f"rediss://127.0.0.1:{port}"
        trusting = f"{url}?ssl_ca_certs={certificate}"
        Site(Settings(redis=trusting, redis_password="p@ss word")).check()
        assert redis("HGET", "{default}:meta", "format") == b"1"
        for wrong in ("other", None):
            with pytest.raises(ReidstreamError, match="wants another password"):
                Site(Settings(redis=trusting, redis_password=wrong)).check()
        with pytest.raises(Unavailable, match="certificate"):
            Site(Settings(redis=url, redis_password="p@ss word")).check()
    finally:
        redis.kill()
