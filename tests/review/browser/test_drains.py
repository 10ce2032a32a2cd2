"""From crews' photos, and from cameras, to a reviewed work list."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from hybrid.images.exif import Capture, to_exif

from .actions import click, press, rows, settle
from .conftest import serving

MORNING = datetime(2025, 10, 20, 8, tzinfo=UTC)
# G2 and G3 face each other across a street. Nobody visits G6.
REGISTER = """id,street,latitude,longitude
G1,Mill Lane,53.8000,-1.75
G2,The Quay,53.8010,-1.75
G3,The Quay,53.80105,-1.75
G4,<b>Church</b> Walk,53.8020,-1.75
G5,Mill Lane,53.8030,-1.75
G6,Moor Road,53.8040,-1.75
"""
PHOTOS = [
    ("silt", 53.8000),
    ("litter", 53.801025),
    ("leaves", 53.8020),
    ("clear", 53.8020),
    ("clear", 53.8030),
    ("leaves", None),
]


def listed(page):
    return page.locator(".job .title b").all_inner_texts()


def work_list():
    return [
        (row["camera"], row["state"], row["reviewer"]) for row in rows(Path("out/work-list.csv"))
    ]


def test_a_folder_of_photos_becomes_a_reviewed_work_list(tabs, run_hybrid, repository):
    Path("photos").mkdir()
    for number, (scene, latitude) in enumerate(PHOTOS):
        fix = (latitude, -1.75, 8) if latitude else (None, None, None)
        exif = to_exif(Capture(MORNING + timedelta(minutes=5 * number), *fix))
        with Image.open(repository / f"data/drain/{scene}.jpg") as image:
            image.save(f"photos/IMG_{number}.jpg", quality=95, exif=exif)
    Path("gullies.csv").write_text(REGISTER, encoding="utf-8")
    monitor = "monitor", "photos", "--assets", "gullies.csv", "--out", "out"
    run_hybrid(*monitor)
    shutil.move("photos", "phone")
    with serving("out") as link:
        page = tabs(link)
        assert listed(page) == ["G1", "G4", "G5", "G2", "G3", "G6"]
        expect(page.locator(".map .rank")).to_have_count(3)

        # One photo lies between two drains, and one has no position.
        press(page, "w", "j", "Enter")
        expect(page.locator(".job")).to_have_count(2)
        click(page, ".job:has-text('G3')")
        press(page, "x", "u")
        expect(page.locator("h1")).to_have_text("Where was IMG_5.jpg taken?")
        page.fill("[name=search]", "53.81, -1.76")
        press(page, "Enter", "n", "w")
        expect(page.locator(".empty")).to_contain_text("No photo waits")

        # The crew's second photo closed this job.
        press(page, "q", "/")
        page.keyboard.type("church")
        press(page, "Enter", "Escape", "j", "Enter")
        expect(page.locator("h1")).to_contain_text("G4 · <b>Church</b> Walk")
        expect(page.locator("#before")).to_contain_text("Before: fully blocked")
        press(page, "[")
        expect(page.locator("#panel")).to_contain_text("The state rests on another picture")
        press(page, "]", "a")
        click(page, "text=Show all")

        page.click(".map .rank >> text='1'")
        expect(page.locator("h1")).to_contain_text("G1 · Mill Lane")
        press(page, "r", "3", "a", "a", "q")
        assert listed(page) == ["place-1", "G3", "G1", "G4", "G5", "G2", "G6"]
        expect(page.locator(".progress")).to_contain_text("4 of 5 reviewed")
        with page.expect_download() as started:
            page.get_by_role("link", name="GPX for the crew").click()
        assert "G3" in Path(started.value.path()).read_text("utf-8")
    reviewed = [
        ("place-1", "Fully_Blocked", "analyst"),
        ("G3", "Partially_Blocked", "analyst"),
        ("G1", "No_Blockage", "analyst"),
        ("G4", "No_Blockage", "analyst"),
        ("G5", "No_Blockage", ""),
        ("G2", "not_inspected", ""),
        ("G6", "not_inspected", ""),
    ]
    assert work_list() == reviewed

    shutil.move("phone", "photos")
    run_hybrid(*monitor)
    assert work_list() == reviewed
    with serving("out") as link:
        page = tabs(link)
        assert listed(page) == [id for id, *_ in reviewed]
        click(page, ".job:has-text('G5')")
        page.click("label:has(#fact-mud-three)")
        settle(page)
        expect(page.locator("#standing .badge.attend")).to_be_visible()
