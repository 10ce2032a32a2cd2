"""An analyst's day with a simulated survey: two passes over one wreck."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import hybrid
from hybrid.core import geodesy
from hybrid.simulation.sonar.recording import SimulatedLine, record_line
from hybrid.survey.imagery.store import lines_of

from .actions import click, drop, press, rows, settle, sign
from .conftest import serving

pyogrio = pytest.importorskip("pyogrio")

# The page's own first viewer, to say where on the screen a pixel or a place is.
VIEWER = """async ({ at: [x, y], zoom }) => {
    const main = document.querySelector("[type=module]").src;
    const map = (await import(main.replace("main.js", "viewer.js"))).firstViewer();
    if (zoom !== undefined) map.setView([y, x], zoom, { animate: false });
    const point = map.latLngToContainerPoint([y, x]);
    const frame = map.getContainer().getBoundingClientRect();
    return [frame.left + point.x, frame.top + point.y];
}"""


@pytest.fixture(scope="module")
def first_survey(tmp_path_factory, sonar):
    root = tmp_path_factory.mktemp("survey")
    (root / "day").mkdir()
    for name, altitude in ("high", 6), ("low", 5):
        line = SimulatedLine(
            length_m=90, range_m=32, altitude_m=altitude, samples=512, kinds=("hull",)
        )
        wreck = record_line(np.random.default_rng(0), root / f"day/{name}.xtf", line)[0]
    (root / "known.csv").write_text(
        f"name,lat,lon\n<b>Buoy,{line.latitude},{line.longitude}\nFar,1,1"
    )
    hybrid.scan(sonar, root / "day", root / "run", known=root / "known.csv")
    return root, wreck


@pytest.fixture
def folder(first_survey, tmp_path, monkeypatch):
    shutil.copytree(first_survey[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "run"


@pytest.fixture
def wreck(first_survey, run):
    truth = first_survey[1]

    def distance(entry):
        place = [entry.record.extra[key] for key in ("longitude", "latitude")]
        return np.hypot(
            *geodesy.offsets(np.array(place), np.array([truth.longitude, truth.latitude]))
        )

    return min(run.entries(), key=distance)


def on_screen(page, point, **view):
    return page.evaluate(VIEWER, {"at": [float(each) for each in point], **view})


def drag(page, start, end):
    page.mouse.move(*on_screen(page, start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, end), steps=2)
    page.mouse.up()
    settle(page)


def colour(page):
    """The total red, green and blue of the first tile that has a picture."""
    script = """() => [...document.querySelectorAll("#frame canvas")].map((canvas) => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, 256, 256);
        const total = (channel) => data.reduce((sum, it, at) => sum + it * (at % 4 === channel), 0);
        return [0, 1, 2].map(total);
    }).find(([red]) => red)"""
    return page.wait_for_function(script).json_value()


def test_the_map_and_lines_show_the_survey_and_remember_what_was_looked_at(page, run, wreck):
    expect(page.locator(".map .pin")).to_have_count(len(run))
    expect(page.locator("path.track")).to_have_count(2)
    expect(page.locator("path.searched")).to_have_count(2)
    page.locator("path.known").dispatch_event("mouseover")
    expect(page.locator(".leaflet-tooltip")).to_have_text("<b>Buoy")
    red, _, blue = colour(page)
    assert red > 2 * blue
    page.select_option("[name=palette]", "grey")
    assert len(set(grey := colour(page))) == 1
    page.fill("[name=brightness]", "1")
    assert colour(page) > grey

    click(page, "a:has-text('low.xtf')")
    share = page.locator("[aria-current] .share")
    expect(share).to_have_text(re.compile(r"^[1-9]\d%"))
    for _ in range(4):
        with page.expect_response(lambda each: each.request.method == "POST"):
            press(page, "PageDown")
    expect(share).to_have_text("100%")
    expect(page.locator("a:has-text('high.xtf') .share")).to_have_text("0%")
    click(page, ".views a >> nth=0")
    expect(page.locator("path.looked")).to_have_count(1)
    sign(page, "another")
    expect(page.locator(".share")).to_have_text(["0%", "0%"])

    page.locator(f".map [data-pin='{wreck.id}']").dispatch_event("click")
    expect(page.locator("#passes figure")).to_have_count(2)
    expect(page.locator("#locator .pin.open")).to_have_text(str(wreck.record.extra["rank"]))
    press(page, "a", "g")
    expect(page.locator(".map .pin.accepted")).to_have_count(1)


def test_sensitivity_lists_more_or_fewer_without_the_recordings(page, run):
    shutil.rmtree("day")
    listed = []
    for value in "100", "0":
        page.fill("#sensitivity", value)
        settle(page)
        listed.append(page.locator(".contact").count())
    click(page, ".sensitivity button")
    assert listed[0] >= page.locator(".contact").count() == len(run) > listed[1]


def test_marks_measurements_and_rejections_outlast_a_restart_and_a_rescan(
    folder, run, wreck, tabs, run_hybrid
):
    source, line = next(iter(lines_of(run).items()))
    spot = np.array([0.8 * line.shape[1], 0.9 * line.shape[0]]).round()
    with serving(folder, reviewer="Zoë") as link:
        page = tabs(link)
        (place,) = line.geometry.degrees(spot[None] - (0, 300))
        press(page, "n")
        page.mouse.click(*on_screen(page, place))
        expect(page.locator(".history")).to_contain_text("marked it")
        (clicked,) = [each.extra for each in run.records() if "marked_by" in each.extra]
        found = np.array([clicked["longitude"], clicked["latitude"]])
        assert np.hypot(*geodesy.offsets(found, place)) < 2
        press(page, "u")
        assert not [each for each in run.records() if "marked_by" in each.extra]

        click(page, f"[data-line='{source}']")
        on_screen(page, spot, zoom=0)
        press(page, "n")
        drag(page, spot - 15, spot + 15)
        for name, by in ("length", (0, 50)), ("height", (30, 0)):
            press(page, "m")
            on_screen(page, spot, zoom=1)
            drag(page, spot, spot + by)
            click(page, f"[data-name={name}]")
        press(page, "r", "4")
    with serving(folder, reviewer="Zoë") as link:
        page.goto(link)
        click(page, f".contact[data-pin='{wreck.id}']")
        press(page, "x", "e")
        page.fill("[name=client]", "Harbour <Board>")
        settle(page)
        with page.expect_popup() as popup:
            page.click("text=Open the report")
        expect(popup.value.locator("body")).to_contain_text("Harbour <Board>")

    run_hybrid("scan", "day", "--out", "run", "--tile", 65)  # any new setting searches again
    (marked,) = [row for row in rows(Path("run/contacts.csv")) if row["marked_by"]]
    assert (marked["label"], marked["marked_by"]) == ("Mine", "Zoë")
    assert float(marked["length_m"]) == pytest.approx(50 * line.pixel_m, rel=0.15)
    height = line.height(spot, np.add(spot, (30, 0)))
    assert float(marked["height_m"]) == pytest.approx(height, rel=0.1)
    (gone,) = [row for row in rows(Path("run/history.csv")) if row["left_out_as"] == "rejected"]
    assert gone["machine_label"] == wreck.record.label
    report = Path("run/contacts.html").read_text("utf-8")
    assert "Relabelled by Zoë" in report and "Harbour &lt;Board&gt;" in report
    for file, layer in ("contacts.gpx", "waypoints"), ("survey.gpkg", "contacts"):
        about, _, _, columns = pyogrio.raw.read(f"run/{file}", layer=layer)
        names = columns[list(about["fields"]).index("name")].tolist()
        assert marked["name"] in names
        assert len(names) == len(list(run.records()))
        assert gone["rank"] not in [name.split()[0] for name in names]


def test_a_dropped_picture_leaves_the_contact_list_whole(page, repository, run):
    before = len(run)
    drop(page, repository / "data/sonar/ship-1.png")
    expect(page.locator("#toast.error")).to_contain_text("hybrid scan")
    assert len(run) == before
