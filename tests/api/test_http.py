import csv
import re

import pytest

from reidstream.video.pictures import encode_jpeg
from tests.galleries import Stage, figure
from tests.sites import Redis

JSON = {"content-type": "application/json"}


@pytest.fixture
def http(filled):
    return filled.start_api()


def test_lists_are_paged(http):
    first = http.get("/api/identities", params={"limit": 3}).json()
    second = http.get("/api/identities", params={"limit": 3, "after": first["next"]}).json()
    assert ([one["identity"] for one in first["items"] + second["items"]], second["next"]) == (
        [1, 2, 3, 4],
        None,
    )
    for name, count in {"journeys": 2, "visits": 2, "cameras": 0, "links": 0, "views": 0}.items():
        page = http.get(f"/api/{name}", params={"camera": "garden"}).json()
        assert (len(page["items"]), page["next"]) == (count, None)
    rows = csv.DictReader(http.get("/api/visits.csv", params={"camera": "garden"}).text.splitlines())
    assert [row["identity"] for row in rows] == ["2", "3"]


def test_a_thumbnail_is_served_whatever_its_camera_is_called_and_is_never_cached(filled, http):
    filled.fill({5: ("red", "blue", ["hall: 50% é?#{x}"])})
    picture = http.get(http.get("/api/identities/5").json()["thumbnails"][0])
    assert (picture.content[:2], picture.headers["cache-control"]) == (b"\xff\xd8", "no-store")


def test_search_by_file_text_and_track(http):
    answers = [
        http.post("/api/search", content=encode_jpeg(figure("white", "blue"))),
        http.get("/api/search", params={"text": "a white shirt"}),
        http.get("/api/search", params={"track": "garden:21", "camera": "street"}),
    ]
    assert [[match["identity"] for match in one.json()["matches"]] for one in answers] == [[2]] * 3


def test_an_operator_corrects_the_gallery(filled, http):
    filled.start_linker()
    answers = [
        http.post("/api/identities/merge", json={"identities": [3, 4]}),
        http.post("/api/identities/1/split", json={"tracks": [["street", 11]]}),
        http.delete("/api/identities/2"),
    ]
    kinds = [answer.json()["items"][0]["type"] for answer in answers]
    assert kinds == ["identity.merged", "identity.split", "identity.forgotten"]
    assert http.patch("/api/identities/5", json={"name": "Zoë"}).json()["name"] == "Zoë"
    assert [one["identity"] for one in http.get("/api/identities").json()["items"]] == [1, 3, 5]
    assert http.get("/api/visits/garden/21/thumbnail").status_code == 404


def test_every_refusal_is_one_line_with_a_fitting_status(http):
    refusals = [
        (404, "no identity 99", http.get("/api/identities/99")),
        (404, "no identity", http.get(f"/api/identities/{10**30}")),
        (404, "no camera", http.get("/api/cameras/attic/picture")),
        (404, "Not Found", http.get("/api/nothing")),
        (400, "identity", http.get("/api/identities/first")),
        (400, "not a time", http.get("/api/journeys.csv?since=then")),
        (400, "1 to 1000", http.get("/api/visits?limit=0")),
        (400, "exactly one", http.get("/api/search")),
        (400, "CAMERA:TRACK", http.get("/api/search?track=7")),
        (400, "no event type", http.get("/api/events?type=track.begun")),
        (400, "neither a picture", http.post("/api/search", content=__file__)),
        (415, "data-binary", http.post("/api/search", files={"file": b"x"})),
        (400, "identities", http.post("/api/identities/merge", json={"identities": "all"})),
        (400, "colour", http.patch("/api/identities/1", json={"colour": "red"})),
        (400, "cannot label", http.patch("/api/identities/1", content=r'{"name": "\ud800"}', headers=JSON)),
        (503, "no linker", http.delete("/api/identities/1")),
    ]
    assert [(one.status_code, hint in one.json()["error"]) for _, hint, one in refusals] == [
        (status, True) for status, _, _ in refusals
    ]


def test_the_openapi_document_describes_what_is_returned(http):
    document = http.get("/openapi.json")
    schemas = document.json()["components"]["schemas"]
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', document.text)) <= set(schemas)
    assert set(schemas["Journey"]["properties"]) == set(http.get("/api/identities/1").json())
    assert {"/api/identities", "/api/search", "/api/events", "/metrics"} <= set(document.json()["paths"])


def test_the_api_outlives_an_outage_of_redis(tmp_path):
    server = Redis(tmp_path)
    stage = Stage(server.url, "default")
    try:
        http = stage.start_api()
        server.kill()
        assert [http.get(path).status_code for path in ("/health", "/api/identities", "/")] == [503, 503, 200]
        server.start()
        assert http.get("/health").json() == {"status": "ok"}
    finally:
        stage.close()
        server.kill()
