"""The app stores what the reviewer meant."""

import json
import shutil
from functools import partial
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import hybrid
from hybrid.runs import Run, queue
from hybrid.runs.reviews import all_reviews, reviews_of
from hybrid.workbench.regression import run_fixtures

from .actions import click, download, drop, open_case, press, rows, settle, sign
from .conftest import serving


@pytest.fixture
def said(run, ids):
    """What stands of a picture's history: each action, with its facts, comment or class."""
    return lambda name: [
        (each.action, each.facts or each.comment or each.label)
        for each in reviews_of(run, ids[name])
        if not each.undone
    ]


def title(page):
    return page.locator("h1").inner_text().removesuffix(".png")


def test_keys_with_no_pause_between_them_each_act_on_their_own_picture(page, said):
    names = [name.removesuffix(".png") for name in page.locator(".tile .name").all_inner_texts()]
    assert names[0] == "broken"
    press(page, "j", "Enter", "j", "x", "r", "4", "c", *"a <b>x", "Enter", "a", "x", "u")
    assert [said(name) for name in names[1:3]] == [[("reject", None)], [("relabel", "Mine")]]
    assert [action for action, _ in said(names[3])] == ["comment", "accept"]
    assert (title(page), said(names[4])) == (names[4], [])
    expect(page.locator(".undone")).to_contain_text("rejected")
    page.keyboard.press("k")
    expect(page.locator(".history q")).to_have_text("a <b>x")


def test_a_held_key_or_a_double_click_decides_once(page, run):
    open_case(page, "ship-")
    for _ in range(4):
        page.keyboard.down("x")
        settle(page)
    assert len(all_reviews(run)) == 1
    open_case(page, "plane-1")
    page.dblclick("#accept", delay=100)
    settle(page)
    assert len(all_reviews(run)) == 2


def test_choosing_a_fact_is_one_correction_and_letters_stay_commands(page, said):
    open_case(page, "plane-1")
    page.focus("#fact-shape")
    page.select_option("#fact-shape", "hull")
    press(page, "a")
    assert said("plane-1") == [("correct", {"shape": "hull"}), ("accept", "Ship")]

    open_case(page, "ship-1")
    page.focus("#fact-shape")
    press(page, "ArrowDown", "ArrowDown", "ArrowDown", "Escape")
    expect(page.locator("#fact-shape")).to_have_value("hull")
    press(page, "f", *["ArrowRight"] * 3, *["ArrowLeft"] * 3, "ArrowRight", "Escape")
    assert said("ship-1") == []
    page.focus("#fact-shape")
    press(page, "ArrowDown", "ArrowDown", "ArrowUp", "Enter")
    expect(page.locator("#fact-shape")).to_be_focused()
    assert said("ship-1") == [("correct", {"shape": "airframe"})]

    open_case(page, "ship-2")
    page.focus("#fact-shape")
    press(page, "ArrowDown", "a")
    assert said("ship-2") == [("correct", {"shape": "airframe"}), ("accept", "Plane")]


def test_what_is_typed_is_kept_by_whatever_comes_next(page, said):
    open_case(page, "ship-1")
    page.fill("#comment", "rusty")
    page.fill("#fact-length", "30")
    page.click("#accept", delay=300)
    settle(page)
    assert said("ship-1") == [
        ("correct", {"length": "30.0"}),
        ("comment", "rusty"),
        ("accept", "Ship"),
    ]
    open_case(page, "ship-2")
    press(page, "c", *"later", "Escape", "q")
    assert said("ship-2") == [("comment", "later")]


def test_a_mistyped_measurement_stops_the_keys_behind_it(page, said):
    open_case(page, "ship-1")
    page.fill("#fact-length", "3o")
    page.click("#accept")
    expect(page.locator("#toast.error")).to_contain_text("3o")
    expect(page.locator("#fact-length")).to_have_value("")
    assert (title(page), said("ship-1")) == ("ship-1", [])


def test_each_tab_signs_with_its_own_name_and_undoes_only_its_own(page, tabs, link, run, ids):
    sign(page, "Ann")
    other = tabs(link)
    sign(other, "Bob")
    page.reload()
    for tab, keys in (page, "a"), (other, "r2"):
        open_case(tab, "ship-1")
        press(tab, *keys)
    assert [each.reviewer for each in reviews_of(run, ids["ship-1"])] == ["Ann", "Bob"]
    opinions = rows(download(page, "sonar-opinions.csv"))
    assert {("Ann", "Ship"), ("Bob", "Plane")} < {(r["annotator"], r["label"]) for r in opinions}

    open_case(other, "ship-1")
    expect(other.locator(".history li:has(button:visible) b")).to_have_text(["Bob"])
    sign(other, "Ann")
    press(other, "u")
    expect(other.locator("#toast.error")).to_contain_text("Only Bob")
    assert not any(each.undone for each in reviews_of(run, ids["ship-1"]))


def test_undo_and_the_name_do_not_reach_into_the_next_run_on_the_port(folder, tabs):
    other = shutil.copytree(folder, folder.with_name("other"))
    with serving(other) as link:
        open_case(page := tabs(link), "ship-1")
        press(page, "a")
    with serving(folder) as link:
        page.goto(link)
        sign(page, "Ann")
        open_case(page, "ship-1")
        press(page, "x")
    with serving(other, port=urlsplit(link).port) as link, Run.open(other) as run:
        page.goto(link)
        press(page, "u")
        expect(page.locator("#toast")).to_contain_text("nothing to undo")
        expect(page.locator("#reviewer")).to_have_value("analyst")
        assert [each.undone for (each,) in all_reviews(run).values()] == [None]


def test_undoing_the_first_of_two_corrections_leaves_what_the_second_gives(page, sonar, run, ids):
    open_case(page, "seafloor-1")
    for selector in "#fact-object-two", "#fact-shadow-two":
        click(page, f"label:has({selector})")
    page.select_option("#fact-shape", "airframe")
    expect(page.locator("#label")).to_have_text("Plane")
    click(page, ".history button >> nth=0")
    left = sonar.decide(run.entry(ids["seafloor-1"]).record, {"shadow": "two", "shape": "airframe"})
    assert left.label != "Plane"
    (row,) = [row for row in rows(download(page, "CSV")) if row["reviewer"]]
    assert row["label"] == (left.label or "")


def test_rejections_deny_the_class_on_screen_and_go_into_fuse(page, run_hybrid):
    sign(page, "Ann")
    open_case(page, "ship-1")
    page.select_option("#fact-shape", "airframe")
    press(page, "x")
    sign(page, "ann ")
    for name, keys in ("broken", "x"), ("ship-2", "a"):
        open_case(page, name)
        press(page, *keys)
    file = shutil.copy(download(page, "sonar-opinions.csv"), "opinions.csv")
    fused = json.loads(run_hybrid("fuse", file, "--rule", "dempster", "--format", "json").stdout)
    (corrected,) = [each["plausibility"] for item, each in fused.items() if "ship-1" in item]
    assert (corrected["Ship"], corrected["Plane"]) == pytest.approx((1, 1 / 3), abs=1e-4)
    assert len(fused) == 3


def test_filters_follow_decisions_and_find_disputes(page):
    for reviewer, name, keys in (
        ("Ann", "ship-1", "a"),
        ("Bob", "ship-1", "r2"),
        ("Bob", "ship-2", "x"),
    ):
        sign(page, reviewer)
        open_case(page, name)
        press(page, *keys)
    for name, value, found in [
        ("label", "Plane", ["plane-1.png", "ship-1.png"]),
        ("status", "rejected", ["ship-2.png"]),
        ("done", "disputed", ["ship-1.png"]),
        ("done", "no", ["broken.png", "plane-1.png", "seafloor-1.png"]),
    ]:
        click(page, "text=Clear")
        page.select_option(f"#filter-{name}", value)
        settle(page)
        assert sorted(page.locator(".tile .name").all_inner_texts()) == found
    expect(page.locator("#filter-label option[value=Ship]")).to_have_count(0)


def test_the_queue_keeps_its_page_filters_and_place(link, tabs, monkeypatch):
    monkeypatch.setattr(queue, "page", partial(queue.page, size=2))
    page = tabs(link)
    page.fill("[name=search]", "-")
    press(page, "Enter", "Escape", "j", "Enter", "j", "j", "j")
    last = title(page)
    expect(page.locator("#place")).to_have_text("4 of 4+")  # a third page is to come
    press(page, "b", "q")
    expect(page.locator("[name=search]")).to_have_value("-")
    expect(page.get_by_role("link", name="First page")).to_be_visible()
    expect(page.locator(".tile:focus")).to_contain_text(last)


def test_every_dropped_image_is_read_and_every_view_fits_a_phone(page, repository, folder):
    page.set_viewport_size({"width": 360, "height": 740})
    examples = repository / "data/sonar"
    drop(page, examples / "plane-2.png", examples / "fixtures.toml", examples / "mine-1.png")
    expect(page.locator("#toast")).to_contain_text("Added 2 of 3. fixtures.toml: not a")
    expect(page.locator("#label")).to_have_text("Plane")
    page.keyboard.press("j")
    expect(page.locator("h1")).to_have_text("mine-1.png")
    for key in "bneqj":
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        press(page, "Escape", key)


def test_look_correct_make_a_fixture_and_export(page, folder):
    open_case(page, "ship-1")
    page.keyboard.press("4")
    expect(page.locator("#map-4")).to_have_js_property("naturalWidth", 800)
    expect(page.locator("#map-4")).to_be_visible()
    page.keyboard.press("4")
    expect(page.locator("#map-4")).to_be_hidden()
    width = page.locator("#picture").bounding_box()["width"]
    page.keyboard.press("+")
    page.wait_for_function("w => picture.getBoundingClientRect().width > w", arg=1.99 * width)
    page.keyboard.press("l")
    expect(page.locator("#lime")).to_contain_text("Stability")
    expect(page.locator("#lime-layer")).to_be_visible()

    press(page, "f", "Tab", "Tab", "Tab", "Tab", "ArrowDown", "Enter")
    expect(page.locator("#label")).to_have_text("Plane")
    expect(page.locator("#lime-layer")).to_be_hidden()
    expect(page.locator(".doubt").first).to_be_visible()  # the outline is a hull's
    expect(page.locator("path.drawn.outline").first).to_be_visible()

    page.keyboard.press("t")
    expect(page.locator("#toast")).to_contain_text('Added the fixture "ship-1-2"')
    outcomes = run_fixtures(hybrid.load("sonar", workspace=folder / "workspace"))
    (added,) = [each for each in outcomes if each.fixture.name == "ship-1-2"]
    assert (added.fixture.given, added.fixture.label) == ({"shape": "airframe"}, "Plane")
    assert "aircraft" in added.fixture.rules
    assert added.passed

    (row,) = [row for row in rows(download(page, "CSV")) if row["reviewer"]]
    assert (row["machine_label"], row["label"]) == ("Ship", "Plane")


def test_a_dropped_picture_gets_its_own_domain_and_can_be_moved(page, repository, run):
    drop(page, repository / "data/drain/leaves.jpg")
    expect(page.locator("#case .muted").first).to_contain_text("drain")
    click(page, "text=Move it to sonar")
    expect(page.locator("#relabel")).to_contain_text("Ship")
    click(page, "text=Move it to drain")
    press(page, "r", "1")
    (record,) = [each for each in run.records() if each.image == "leaves.jpg"]
    assert (record.domain, record.extra["decision"]["outcome"]) == ("drain", "relabelled")
