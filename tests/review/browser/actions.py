"""What the tests do as a reviewer would."""

import csv
from base64 import b64encode
from pathlib import Path


def settle(page):
    page.wait_for_function(
        "() => !document.body.ariaBusy", polling=50, timeout=600_000
    )  # for Pellet


def press(page, *keys):
    """Press the keys with no pause between them, and wait until the app has done them all."""
    for key in keys:
        page.keyboard.press(key)
    settle(page)


def click(page, selector):
    page.click(selector)
    settle(page)


def open_case(page, name):
    page.keyboard.press("q")
    settle(page)
    page.fill("[name=search]", name)
    press(page, "Enter", "Escape")
    click(page, "#tiles a >> nth=0")


def sign(page, name):
    page.fill("#reviewer", name)
    page.keyboard.press("Enter")


def download(page, name):
    press(page, "e")
    with page.expect_download() as started:
        page.get_by_role("link", name=name, exact=True).click()
    return Path(started.value.path())


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def drop(page, *paths):
    script = """files => {
        const dataTransfer = new DataTransfer();
        for (const [name, bytes] of files)
            dataTransfer.items.add(new File([Uint8Array.fromBase64(bytes)], name));
        dispatchEvent(new DragEvent("drop", {dataTransfer}));
    }"""
    page.evaluate(script, [[path.name, b64encode(path.read_bytes()).decode()] for path in paths])
    settle(page)


def on_canvas(page, points):
    """Where points in shares of the picture are on the screen."""
    box = page.locator("#canvas").bounding_box()
    return [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]


def paint(page, *points, button="left"):
    """Drag through the points, which for one point is a click."""
    first, *others = on_canvas(page, points)
    page.mouse.move(*first)
    page.mouse.down(button=button)
    for point in others:
        page.mouse.move(*point)
    page.mouse.up(button=button)


def wait_for_map(page):
    """Until every stroke is stored and the map has followed."""
    busy = "#sketch .sent, [aria-busy=true]"
    page.wait_for_function("busy => !document.querySelector(busy)", arg=busy, polling=50)
