"""The web page in Debian's Chromium."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from reidstream.bus.cameras import Linked, OpenTrack, register_live
from reidstream.bus.frames import publish_frame
from reidstream.codec import encode
from reidstream.events import PathPoint
from reidstream.messages import Frame, Stamp
from reidstream.video.pictures import encode_jpeg
from tests.galleries import NOON, figure

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a view. No script may fail, and nothing may come from another host."""
    page, faults, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", lambda request: requests.append(request.url))

    def open_view(http, view):
        page.goto(f"{http.base_url.join('/')}#/{view}")
        return page

    yield open_view
    page.close()
    assert faults == []
    assert all(url.startswith(("http://127.0.0.1:", "data:")) for url in requests)


def test_every_view_of_a_real_run_fits_a_narrow_screen(processed, visit):
    people = processed.client.identities().items
    shown = {
        "live": (".tile", 2),
        "people": (".person", len(people)),
        f"people/{people[0].identity}": (".visit", people[0].visit_count),
        "map": ("tbody tr", len(processed.client.links())),
        "health": ("table", 2),
        "search?text=red+top": (".chip", 1),
    }
    for view, (selector, count) in shown.items():
        page = visit(processed.http, view)
        page.set_viewport_size({"width": 360, "height": 700})
        expect(page.locator(selector)).to_have_count(count)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view


def test_the_wall_draws_each_box_in_place_and_in_its_persons_colour(filled, visit):
    site, stamp = filled.site, Stamp("lobby", 1, 1, True, NOON, 1, (1000, 500))
    register_live(site, "lobby")
    picture = encode_jpeg(np.zeros((50, 100, 3), np.uint8))
    publish_frame(site, Frame(stamp=stamp, jpeg=picture, moving_xyxy=np.zeros((0, 4))))
    track = OpenTrack(PathPoint(NOON, 1, 600, 100, 100, 300, 0.9), [], NOON, identity=4)
    site.redis("HSET", site.keys.linked, "lobby", encode(Linked(stamp, online=True, tracks={40: track})))
    page = visit(filled.start_api(), "live")
    expect(page.locator("canvas")).to_have_attribute("width", "100")
    box, scene = page.locator(".box").bounding_box(), page.locator("canvas").bounding_box()
    shares = [(box["x"] - scene["x"]) / scene["width"], box["height"] / scene["height"]]
    assert shares == pytest.approx([0.6, 0.6], abs=0.01)
    assert (
        float(page.locator(".box").evaluate("box => box.style.getPropertyValue('--hue')"))
        == 4 * 137.508 % 360
    )
    colour = page.locator(".box").evaluate("box => getComputedStyle(box).borderTopColor")
    page.locator(".box").click()
    expect(page.locator("h1 .badge")).to_have_css("background-color", colour)


def test_an_operator_names_splits_merges_and_forgets_by_keyboard(filled, visit):
    page = visit(filled.start_linker().start_api(), "people/1")
    expect(page.get_by_text("From lobby in 10 s")).to_be_visible()
    markup = "<img src=x onerror=alert(1)>"
    page.get_by_role("button", name="Name or note").press("Enter")
    page.keyboard.type(f"{markup}\n")
    expect(page.locator("h1")).to_contain_text(markup)

    def confirm(opener, verb):
        page.locator("main").get_by_role("button", name=opener).press("Enter")
        page.get_by_role("dialog").get_by_role("button", name=verb).press("Enter")

    page.get_by_label("Select the visit to street").press("Space")
    confirm("Split off", "Split")
    expect(page.locator(".visit")).to_have_count(2)
    page.get_by_role("link", name="People").press("Enter")
    for name in ("Person 3", "Person 5"):
        page.get_by_label(f"Select {name}").press("Space")
    confirm("Merge", "Merge")
    expect(page.locator(".visit h2")).to_have_text(["street", "garden"])
    confirm("Forget", "Forget")
    expect(page.locator(".person")).to_have_count(3)
    assert [(one.identity, one.name) for one in filled.client.identities().items] == [
        (1, markup),
        (2, ""),
        (4, ""),
    ]


def test_search_by_typing_and_by_a_file(filled, visit):
    page = visit(filled.start_api(), "search")
    page.get_by_label("Description").fill("green top, sandals")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nobody like this")).to_be_visible()
    expect(page.get_by_text("left out: sandals")).to_be_visible()
    dropped = page.evaluate_handle(
        "bytes => { const given = new DataTransfer();"
        " given.items.add(new File([new Uint8Array(bytes)], 'crop.jpg')); return given }",
        list(encode_jpeg(figure("white", "blue"))),
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    expect(page.locator(".match:visible .who")).to_have_text(["2Person 2"])
    page.set_input_files("input[type=file]", {"name": "a.txt", "mimeType": "text/plain", "buffer": b"text"})
    expect(page.get_by_role("alert")).to_contain_text("neither a picture")


def test_signing_in_then_an_empty_site_then_an_outage(stage, visit):
    http = stage.start_api(token="s3cret")
    page = visit(http, "live")
    for token, outcome in {"guess": "not this site's token", "s3cret": "No cameras yet"}.items():
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_text(outcome)).to_be_visible()
    for view, text in {"people": "Nobody yet", "people/7": "no identity 7", "map": "No hand-overs"}.items():
        expect(visit(http, view).get_by_text(text)).to_be_visible()
    page.context.set_offline(True)
    expect(page.get_by_role("alert").first).to_contain_text("does not answer")
