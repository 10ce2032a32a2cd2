import csv
import io
import json
from xml.etree import ElementTree

import pyogrio
import pytest
import shapely

from hybrid.runs.export import export, record_row, render

NAME = '=1+1 <b>&"é"\x07'


@pytest.fixture
def rows(make_record):
    placed = make_record(NAME, latitude=48.5, longitude=-68.25, box=[1, 2, 3, 4], track=[[0, 1]])
    return [record_row(make_record("lost", "Plane")), record_row(placed)]


def test_csv_has_every_rows_columns_and_no_formula(rows):
    first, second = csv.DictReader(io.StringIO(render("csv", rows).removeprefix("\ufeff")))
    assert (first["latitude"], second["latitude"], second["box"]) == ("", "48.5", "1 2 3 4")
    assert (second["shadow"], second["shadow_coverage"]) == ("two", "0.3")
    assert second["image"] == f"'{NAME}" and "track" not in second


def test_geojson_puts_longitude_first_and_keeps_rows_without_a_place(rows, tmp_path):
    export(tmp_path / "a.geojson", rows)
    lost, placed = json.loads((tmp_path / "a.geojson").read_bytes())["features"]
    assert lost["geometry"] is None
    assert placed["geometry"] == {"type": "Point", "coordinates": [-68.25, 48.5]}


def test_kml_and_gpx_are_well_formed_whatever_the_names(rows):
    kml = ElementTree.fromstring(render("kml", rows, name="image"))
    assert [each.text for each in kml.findall(".//{*}name")] == ["lost", NAME[:-1] + " "]
    assert kml.find(".//{*}coordinates").text == "-68.25000000,48.50000000"
    (point,) = ElementTree.fromstring(render("gpx", rows))
    assert (float(point.get("lat")), point.find("{*}name").text) == (48.5, "Ship")


def test_excel_is_told_that_a_table_is_utf_8(make_record, tmp_path):
    export(tmp_path / "a.csv", [record_row(make_record("Épave"))])
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbfimage,")
    assert "Épave" in (tmp_path / "a.csv").read_text("utf-8-sig")


@pytest.mark.parametrize("kind", ["gpx", "kml"])
def test_gdal_reads_the_waypoints(make_record, tmp_path, kind):
    record = make_record("Épave & <co>", latitude=48.5, longitude=-68.25)
    export(path := tmp_path / f"a.{kind}", [record_row(record)], name="image")
    about, _, (point,), columns = pyogrio.raw.read(path, layer=0)
    fields = dict(zip(map(str.lower, about["fields"]), columns, strict=True))
    assert list(fields["name"]) == ["Épave & <co>"]
    assert shapely.from_wkb(point).coords[0][:2] == (-68.25, 48.5)


def test_an_empty_list_is_still_a_valid_file():
    assert json.loads(render("geojson", []))["features"] == []
    assert render("csv", [], columns=["label", "status"]) == "\ufefflabel,status\n"
