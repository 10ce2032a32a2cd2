"""`hybrid scan` from end to end, with the real detector and the real rules."""

import csv
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
from PIL import Image
from pyproj import Geod, Transformer

from hybrid.runs import Run
from hybrid.survey.reading import rasters, waterfall
from hybrid.survey.reading.blanks import blank_bands
from hybrid.survey.reading.formats import open_file
from hybrid.survey.reading.pieces import Hints
from hybrid.survey.scan import scan

SURE = "Ship", "decided"
ONLY_RULE = "anything: Image(?i) ^ object_at_least(?i, zero) -> Unknown_Contact(?i)"


def ships(result):
    return [each for each in json.loads(result.stdout) if (each["label"], each["status"]) == SURE]


def off(contact, longitude, latitude):
    return Geod(ellps="WGS84").inv(contact["longitude"], contact["latitude"], longitude, latitude)[
        2
    ]


def second_line(first, path):
    """Another recording of the same bed: one sample differs, so it is no copy."""
    content = bytearray(first.read_bytes())
    content[-100] ^= 1
    path.write_bytes(content)


def save_mosaic(path, pixels, crs="EPSG:32630", size=0.07, **more):
    height, width = pixels.shape
    transform = rasterio.Affine(size, 0, 400_000, 0, -size, 5_570_000)
    with rasterio.open(
        path, "w", "GTiff", width, height, 1, crs, transform, pixels.dtype, **more
    ) as file:
        file.write(pixels, 1)


def test_a_wreck_is_found_measured_and_handed_on(run_hybrid, line):
    path, truth = line
    result = run_hybrid("scan", path, "--out", "run", "--format", "json")
    (ship,) = ships(result)
    assert off(ship, truth.longitude, truth.latitude) < 2
    assert ship["length_m"] == pytest.approx(truth.length_m, rel=0.25)
    assert 0 < ship["height_m"] < ship["width_m"] < ship["length_m"]
    assert (ship["source"], ship["side"], ship["rank"]) == (str(path), "port", 1)
    assert ship["facts"]["length"]["number"] == ship["length_m"]
    assert ship["facts"]["length"]["source"] == "measured"

    place = [ship["longitude"], ship["latitude"]]
    with Path("run/contacts.csv").open(encoding="utf-8-sig") as file:
        row = next(csv.DictReader(file))
    assert [float(row["longitude"]), float(row["latitude"])] == place
    features = json.loads(Path("run/contacts.geojson").read_text())["features"]
    assert features[0]["geometry"]["coordinates"] == place
    assert float(ElementTree.parse("run/contacts.gpx").find("{*}wpt").get("lat")) == place[1]
    assert ElementTree.parse("run/contacts.kml").findtext(".//{*}Placemark/{*}name") == "1 Ship"
    assert "1 Ship" in Path("run/contacts.html").read_text("utf-8")
    with Run.open(Path("run")) as run:
        assert [each.to_dict() for each in run.records()] == json.loads(result.stdout)


def test_explaining_a_contact_keeps_its_verdict(run_hybrid, line):
    arguments = "scan", line[0], "--out", "run", "--format", "json"
    (before,) = ships(run_hybrid(*arguments))
    (after,) = ships(run_hybrid(*arguments, "--explain", "--samples", 64))
    assert after == before | {"explanation": after["explanation"]}
    assert Path(after["explanation"]["report"]).name in Path("run/contacts.html").read_text("utf-8")


def test_a_rerun_reads_nothing_again_and_a_rule_edit_only_decides_again(
    run_hybrid, line, monkeypatch
):
    arguments = "scan", line[0], "--out", "run", "--format", "json"
    first = run_hybrid(*arguments).stdout
    monkeypatch.delattr(waterfall, "open_recording")
    assert run_hybrid(*arguments).stdout == first
    Path("mine.swrl").write_text(ONLY_RULE)
    edited = json.loads(run_hybrid(*arguments, "--rules", "mine.swrl").stdout)
    assert {each["label"] for each in edited} == {"Unknown_Contact"}
    assert run_hybrid(*arguments).stdout == first


def test_a_stopped_scan_resumes_and_overlapping_lines_merge(sonar, line, tmp_path):
    (tmp_path / "day").mkdir()
    shutil.copy(line[0], tmp_path / "day" / "a.xtf")
    second_line(line[0], tmp_path / "day" / "b.XTF")

    def stop(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        scan(sonar, tmp_path / "day", tmp_path / "run", progress=stop)
    totals = set()
    survey = scan(
        sonar, tmp_path / "day", tmp_path / "run", progress=lambda _, total: totals.add(total)
    )
    assert totals == {line[0].stat().st_size / 1e6}
    assert [
        each.extra["sightings"] for each in survey.records if (each.label, each.status) == SURE
    ] == [2]
    with Run.open(tmp_path / "run") as run:
        assert len(run) == len(survey.records)


def test_a_file_that_passes_a_wreck_twice_gives_one_contact(sonar, line, tmp_path):
    content = line[0].read_bytes()
    (tmp_path / "joined.xtf").write_bytes(content + content[1024:])
    survey = scan(sonar, tmp_path / "joined.xtf", tmp_path / "run")
    assert [
        each.extra["sightings"] for each in survey.records if (each.label, each.status) == SURE
    ] == [2]
    assert not survey.summaries[0].warnings


def test_a_wreck_on_the_border_of_two_pieces_is_one_contact(sonar, line, tmp_path, monkeypatch):
    monkeypatch.setattr(waterfall, "CORE_ROWS", 360)
    monkeypatch.setattr(waterfall, "MARGIN_M", 12)
    assert len(open_file(line[0], Hints()).pieces) == 2
    records = scan(sonar, line[0], tmp_path).records
    assert [(each.label, each.status) for each in records].count(SURE) == 1


def test_bad_files_get_records_and_users_files_are_kept(run_hybrid, strip):
    for folder in ("in", "run"):
        Path(folder).mkdir()
    Path("run/contacts.csv").write_text("mine")
    for name in ("a.xtf", "a2.xtf", "b.tif", "<b>c.png"):
        Path("in", name).write_text("not sonar")
    Image.new("L", (300, 300)).save("in/blank.png")
    Image.fromarray(strip).save("in/good.png")
    result = run_hybrid("scan", "in", "gone.xtf", "--out", "run", "--format", "json", status=1)
    statuses = [each["status"] for each in json.loads(result.stdout) if each["box"] is None]
    assert statuses == ["unusable", *["error"] * 5]
    (ship,) = ships(result)
    assert ship["latitude"] is ship["length_m"] is ship["uncertainty_m"] is None
    assert Path("run/contacts.csv").read_text() == "mine"
    assert "&lt;b&gt;c.png" in Path("run/contacts-2.html").read_text("utf-8")


def test_finding_nothing_is_not_called_clear(run_hybrid, repository):
    Path("bed.png").write_bytes((repository / "data/sonar/seafloor-1.png").read_bytes())
    result = run_hybrid("scan", "bed.png", "--out", "run")
    assert "No contact was found in the searched part" in result.stdout
    assert "can be missed" in Path("run/contacts.html").read_text("utf-8")


def test_a_float_mosaic_in_pieces_gives_positions_and_sizes(run_hybrid, strip, line, monkeypatch):
    monkeypatch.setattr(rasters, "CORE", 300)
    monkeypatch.setattr(rasters, "MAX_MARGIN", 200)
    pixels = np.pad(strip / np.float32(37), ((300, 0), (0, 40)), constant_values=-99)
    save_mosaic("feet.tif", pixels, "EPSG:2263", 0.07 / 0.3048, nodata=-99)
    (ship,) = ships(run_hybrid("scan", "feet.tif", "--out", "run", "--format", "json"))
    left, top, right, bottom = ship["box"]
    with rasterio.open("feet.tif") as file:
        centre = file.xy((top + bottom) / 2, (left + right) / 2)
    assert off(ship, *Transformer.from_crs(2263, 4326, always_xy=True).transform(*centre)) < 0.3
    assert (top + bottom) / 2 == pytest.approx(300 + line[1].ping / 0.7, abs=30)
    assert ship["length_m"] == pytest.approx(line[1].length_m, rel=0.3)
    assert ship["height_m"] is None


def test_a_cut_off_mosaic_yields_what_it_has(run_hybrid, strip):
    save_mosaic("cut.tif", strip)
    Path("cut.tif").write_bytes(Path("cut.tif").read_bytes()[:-30_000])
    result = run_hybrid("scan", "cut.tif", "--out", "run", "--format", "json")
    assert len(ships(result)) == 1 and "cut off" in result.stderr


def test_length_reaches_the_rules(run_hybrid, strip):
    Image.fromarray(strip).save("strip.png")
    tiny = run_hybrid(
        "scan", "strip.png", "--out", "run", "--pixel-size", 0.005, "--format", "json"
    )
    hulls = [each for each in json.loads(tiny.stdout) if each["facts"]["shape"]["value"] == "hull"]
    assert hulls and all(each["label"] == "Unknown_Contact" for each in hulls)


@pytest.mark.parametrize("turns", [0, 1])
def test_the_nadir_and_a_dark_edge_are_blank_but_a_shadow_is_not(turns):
    pixels = np.random.default_rng(0).integers(70, 130, (300, 400), np.uint8)
    pixels[:, 170:230], pixels[:, 199:201], pixels[:12], pixels[100:200, 280:380] = 8, 250, 3, 8
    blank = np.rot90(blank_bands(np.rot90(pixels, turns).copy()), -turns)
    assert blank[:, 172:228].all() and blank[:10].all()
    assert not blank[14:, 235:].any()


def test_seabed_maps_keep_their_place(run_hybrid, strip, line, monkeypatch):
    save_mosaic("mosaic.tif", strip[:200, :150], size=0.035)
    arguments = "scan", "mosaic.tif", line[0], "--domain", "seabed", "--tile", 128, "--out", "run"
    first = run_hybrid(*arguments, "--format", "json").stdout
    with rasterio.open("mosaic.tif") as source, rasterio.open("run/mosaic.map.tif") as mapped:
        assert (mapped.transform, mapped.crs) == (source.transform, source.crs)
        assert np.array_equal(mapped.read(1), Image.open("run/mosaic.map.png"))
        assert mapped.shape == source.shape
    with rasterio.open("run/line.map.tif") as mapped:
        assert mapped.read(1)[mapped.index(line[1].longitude, line[1].latitude)] != mapped.nodata
    assert "flat" in json.loads(Path("run/legend.json").read_text()).values()
    monkeypatch.delattr(waterfall, "open_recording")
    assert run_hybrid(*arguments, "--format", "json").stdout == first


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--crs", "moon"), "not a known coordinate system"),
        (("--cluster", "gopher://127.0.0.1:1"), "not the address of a scheduler"),
        ((".", "--out", "."), "a folder of its own"),
    ],
)
def test_wrong_usage_is_explained(run_hybrid, line, arguments, message):
    assert message in run_hybrid("scan", line[0], "--out", "run", *arguments, status=2).stderr


def test_the_scotsman(run_hybrid, shared_data):
    path = shared_data / "survey" / "scotsman-iver2.xtf"
    records = json.loads(run_hybrid("scan", path, "--out", "run", "--format", "json").stdout)
    (ship,) = (each for each in records if each["label"] == "Ship")
    assert off(ship, -68.82806, 48.44572) < 5
    assert 20 <= ship["length_m"] <= 30
    assert ship["side"] == "starboard"
