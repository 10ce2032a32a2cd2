"""A domain of one's own, taught in the browser by a person who has only pictures."""

import json
import re

import pytest
from playwright.sync_api import expect

from hybrid.annotations import load
from tests.review.roofs import roof

from .actions import click, drop, paint, press, settle, wait_for_map

EDGE = (0.04, 0.05), (0.96, 0.05), (0.96, 0.95), (0.04, 0.95), (0.04, 0.05)


def marks(folder, name):
    document = json.loads((folder / "images" / f"{name}.json").read_text("utf-8"))
    return [shape["label"] for shape in document["shapes"]]


def share(page, cue):
    wait_for_map(page)
    return float(re.search(r"[\d.]+", page.inner_text(f".palette [data-value={cue}] output"))[0])


def test_from_an_empty_folder_to_a_classified_new_image(tmp_path, start_server, tabs, run_hybrid):
    (root := tmp_path / "roofs").mkdir()
    places = {"a": {"moss": (0.3, 0.5)}, "b": {"moss": (0.7, 0.4)}, "c": {"rust": (0.5, 0.5)}}
    pictures = [
        roof(tmp_path / f"{name}.png", seed, **patches)
        for seed, (name, patches) in enumerate((places | {"d": {}}).items())
    ]
    server, link = start_server(folder=root)
    page = tabs(link)
    drop(page, *pictures)
    page.fill("#cues", "Moss")
    press(page, "Enter")

    press(page, "?")
    assert "Brush, polygon, snap" in page.inner_text("#help")
    press(page, "Escape")

    # A few strokes, and the map finds the rest of the patch, and the patch in the next picture.
    paint(page, (0.25, 0.5), (0.35, 0.5))
    press(page, "g")
    paint(page, *EDGE)
    paint(page, (0.55, 0.2), (0.55, 0.8))
    assert share(page, "moss") == pytest.approx(8.4, abs=4)
    assert marks(root, "a") == ["moss", "_background_", "_background_"]
    press(page, "j")
    assert share(page, "moss") == pytest.approx(8.4, abs=4)

    # A slip is undone, and a snap outlines the patch.
    paint(page, (0.7, 0.4))
    page.keyboard.press("Control+z")
    press(page, "1", "s")
    paint(page, (0.7, 0.4))
    press(page, "f")
    wait_for_map(page)
    assert marks(root, "b") == ["moss"]

    # A second cue, as a polygon, on a picture that has been zoomed and moved.
    page.fill("#new-cue", "rust")
    press(page, "Enter")
    press(page, "j", "p")
    before = page.locator("#canvas").bounding_box()
    page.mouse.move(400, 400)
    page.mouse.wheel(0, -60)
    page.wait_for_function("w => canvas.getBoundingClientRect().width > w", arg=before["width"])
    page.keyboard.down(" ")
    paint(page, (0.5, 0.5), (0.55, 0.45))
    page.keyboard.up(" ")
    for corner in (0.375, 0.33), (0.625, 0.33), (0.625, 0.67), (0.375, 0.67):
        paint(page, corner)
    press(page, "Enter", "f")
    wait_for_map(page)

    # It offers the only picture that is left, and rightly sees nothing there.
    press(page, "n")
    assert page.inner_text("h1") == "d.png" and share(page, "moss") + share(page, "rust") < 0.5
    press(page, "a")
    wait_for_map(page)

    # All that outlasts a kill.
    server.kill()
    page.close()
    page = tabs(start_server(folder=root)[1])
    assert page.locator(".strip .finished").count() == 2 and page.locator("#marks .present").count()
    coverages = [each.coverage() for each in load(root / "images", None)]
    assert coverages[0] == {} and coverages[1] == pytest.approx({"moss": 0.084}, abs=0.01)
    assert coverages[2] == pytest.approx({"moss": 0, "rust": 0.085}, abs=0.01)

    click(page, "#save-model")
    expect(page.locator("#job")).to_contain_text("The model is saved", timeout=600_000)
    for label, patches in {"Moss": {"moss": (0.5, 0.6)}, "Rust": {"rust": (0.3, 0.4)}}.items():
        press(page, "d")
        page.set_input_files("#upload", roof(tmp_path / "new.png", 9, **patches))
        page.wait_for_selector("#case")
        settle(page)
        assert page.inner_text("#label") == label
        press(page, "q")

    # The workspace is an ordinary one.
    page.close()
    bare = roof(tmp_path / "bare.png", 10)
    result = run_hybrid("classify", bare, "--workspace", root, "--format", "json")
    assert json.loads(result.stdout)[0]["label"] == "None_Seen"
