"""The app as people use it, in real Chromium."""

import csv
import os
import shutil
from pathlib import Path

import pytest

import hybrid
from hybrid.runs.reviews import reviews_of
from hybrid.workbench.regression import run_fixtures

NO_BROWSER = "needs Playwright, and Chromium or Chrome on the PATH (or in HYBRID_BROWSER)"
NAMES = os.environ.get("HYBRID_BROWSER", "chromium"), "chromium-browser", "google-chrome"

try:
    from playwright.sync_api import expect, sync_playwright

    PROGRAM = next(filter(None, map(shutil.which, NAMES)), None)
except ImportError:
    PROGRAM = None


@pytest.fixture(scope="module")
def browser():
    if PROGRAM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(NO_BROWSER)
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=PROGRAM)


@pytest.fixture
def page(browser, start_server):
    """The queue. A script error, or a request to any other address, fails the test."""
    _, link = start_server()
    faults = []
    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", faults.append)
        ours = link.split("?")[0], "data:"
        page.on("request", lambda each: each.url.startswith(ours) or faults.append(each.url))
        page.goto(link)
        yield page
    assert not faults


def leave_by(page, *keys):
    """Press keys, the last of which opens another page."""
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press(key)


def open_case(page, name):
    page.keyboard.press("/")
    page.keyboard.type(name)
    leave_by(page, "Enter")
    leave_by(page, "j", "Enter")


def test_review_by_keyboard(page, run, ids):
    open_case(page, "ship-")
    first = page.locator("h1").inner_text().removesuffix(".png")
    page.keyboard.press("c")
    page.keyboard.type("a rusty <b>hull</b>\n")
    expect(page.locator(".history q")).to_have_text("a rusty <b>hull</b>")
    leave_by(page, "a")
    expect(page.locator("#place")).to_have_text("2 of 2")
    expect(page.locator("#toast")).to_contain_text("Accepted as Ship")
    second = page.locator("h1").inner_text().removesuffix(".png")
    leave_by(page, "x")
    expect(page.locator(".badge.person")).to_have_count(2)
    leave_by(page, "u")
    expect(page.locator(".undone")).to_contain_text("rejected")
    leave_by(page, "r", "2")

    def kept(name):
        return [(each.action, each.label) for each in reviews_of(run, ids[name]) if not each.undone]

    assert kept(first) == [("comment", None), ("accept", "Ship")]
    assert kept(second) == [("relabel", "Plane")]


def test_look_correct_make_a_fixture_and_export(page, folder):
    open_case(page, "ship-1")
    page.keyboard.press("4")
    expect(page.locator("#map-4")).to_have_js_property("naturalWidth", 800)
    page.keyboard.press("4")
    expect(page.locator("#map-4")).to_be_hidden()
    width = page.locator("#picture").bounding_box()["width"]
    page.keyboard.press("+")
    assert page.locator("#picture").bounding_box()["width"] == pytest.approx(1.5 * width)
    page.keyboard.press("l")
    expect(page.locator("#lime")).to_contain_text("stability")
    expect(page.locator("#lime-layer")).to_be_visible()

    for key in "f", "Tab", "Tab", "Tab", "Tab", "ArrowDown":
        page.keyboard.press(key)
    expect(page.locator("#label")).to_have_text("Plane")
    expect(page.locator("#fact-shape")).to_be_focused()
    expect(page.locator("#lime-layer")).to_be_hidden()

    page.keyboard.press("Escape")
    page.keyboard.press("t")
    expect(page.locator("#toast")).to_contain_text('Added the fixture "ship-1-2"')
    outcomes = run_fixtures(hybrid.load("sonar", workspace=folder / "workspace"))
    (added,) = [each for each in outcomes if each.fixture.name == "ship-1-2"]
    assert (added.fixture.given, added.fixture.label) == ({"shape": "airframe"}, "Plane")
    assert "aircraft" in added.fixture.rules
    assert added.passed

    leave_by(page, "e")
    page.get_by_role("link", name="CSV", exact=True).focus()
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    rows = csv.DictReader(Path(download.value.path()).read_text().splitlines())
    assert [(row["machine_label"], row["label"]) for row in rows if row["reviewer"]] == [
        ("Ship", "Plane")
    ]


def test_edit_a_rule_with_a_preview(page, folder):
    leave_by(page, "b")
    page.get_by_role("link", name="wreck", exact=True).focus()
    leave_by(page, "Enter")
    text = page.input_value("#swrl")
    expect(page.locator("#swrl")).to_be_focused()
    page.fill("#swrl", text.replace("hull", "hul"))
    page.keyboard.press("Control+Enter")
    expect(page.locator("#preview .error")).to_contain_text("hul")
    expect(page.locator("#save")).to_have_count(0)

    page.fill("#swrl", text.replace("Ship(", "Unknown_Contact("))
    page.keyboard.press("Control+Enter")
    expect(page.locator("#preview")).to_contain_text("2 pictures would change")
    assert not (folder / "workspace").exists()
    leave_by(page, "s")
    expect(page.locator("#toast")).to_contain_text("Saved")
    leave_by(page, "q")
    with page.expect_navigation():
        page.locator("select[name=rule]").click()
        page.select_option("select[name=rule]", "wreck")
    expect(page.locator("#tiles b")).to_have_text(["Unknown Contact"] * 2)


def test_drop_an_image_and_read_every_view_on_a_phone(page, repository):
    page.set_viewport_size({"width": 360, "height": 740})
    content = list((repository / "data/sonar/plane-2.png").read_bytes())
    drop = """bytes => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "new.png"));
        dispatchEvent(new DragEvent("drop", {dataTransfer}));
    }"""
    with page.expect_navigation():
        page.evaluate(drop, content)
    expect(page.locator("h1")).to_have_text("new.png")
    expect(page.locator("#label")).to_have_text("Plane")
    for key in "bneq":
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.keyboard.press("Escape")
        leave_by(page, key)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
