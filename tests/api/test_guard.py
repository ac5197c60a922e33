import socket
from threading import Event

import pytest
from msgspec.structs import replace

from reidstream import ReidstreamError
from reidstream_services.api.service import serve

ELSEWHERE = "http://elsewhere.example"


def test_without_a_token_only_this_machine_and_its_own_page_are_answered(filled):
    http = filled.start_linker().start_api()
    own = str(http.base_url).rstrip("/")
    for headers in ({"host": "localhost:80"}, {"host": "[::1]"}, {"origin": own}, {"sec-fetch-site": "none"}):
        assert http.get("/api/identities", headers=headers).status_code == 200
    for headers in (
        {"host": "elsewhere.example"},
        {"host": "127.0.0.1.elsewhere.example", "sec-fetch-site": "same-origin"},
        {"host": "[::1"},
        {"origin": ELSEWHERE},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ):
        for method in ("GET", "DELETE", "OPTIONS"):
            answer = http.request(method, "/api/identities/1", headers=headers)
            assert (answer.status_code, "access-control-allow-origin" in answer.headers) == (403, False)
    assert filled.client.journey(1)


def test_a_token_guards_all_but_the_health_check_and_the_pages_own_files(filled):
    http = filled.start_api(token="s3cret")
    guarded = ["/api/identities", "/api/events?follow=false", "/api/visits/lobby/10/thumbnail", "/metrics"]

    def statuses(paths, **headers):
        return {http.get(path, headers=headers).status_code for path in paths}

    assert statuses(["/", "/page/app.js", "/health"]) == {200}
    assert statuses(guarded) == statuses(guarded, authorization="Bearer s3cre") == {401}
    assert statuses(guarded, authorization="Bearer s3cret", host="site.example") == {200}
    assert http.post("/api/session").status_code == 401
    cookie = http.post("/api/session", headers={"authorization": "Bearer s3cret"}).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and "s3cret" not in cookie
    assert (statuses(guarded), statuses(guarded, origin=ELSEWHERE)) == ({200}, {403})


def test_off_loopback_the_api_does_not_start_without_a_token(stage):
    with pytest.raises(ReidstreamError, match="needs a token"):
        serve(replace(stage.settings, host="0.0.0.0"), Event())


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(stage):
    url = stage.start_api().base_url
    with socket.create_connection((url.host, url.port), 30) as connection:
        connection.sendall(
            b"POST /api/search HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99000000\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_body_of_undeclared_length_is_bounded_too(stage):
    chunks = (b" " * 2**16 for _ in range(17))
    assert stage.start_api().post("/api/identities/merge", content=chunks).status_code == 413
