"""Known objects: reading their files, the fact that they give, and what the report says."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from hybrid.core.errors import HybridError, UsageError
from hybrid.core.record import Record
from hybrid.survey.known.files import KnownObject, read_known
from hybrid.survey.known.nearness import nearest
from hybrid.survey.scan import scan

EARTH = Geod(ellps="WGS84")
GPX = '<gpx xmlns="http://www.topografix.com/GPX/1/1">{}</gpx>'
POINT = {"type": "Point", "coordinates": [-4.25, 50.5, -12]}
RULES = """
charted: Image(?i) ^ known_distance(?i, ?m) ^ swrlb:lessThan(?m, 15) -> Seafloor(?i)
fresh: Image(?i) ^ known_distance(?i, ?m) ^ swrlb:greaterThanOrEqual(?m, 15) -> Unknown_Contact(?i)
"""


def saved(folder, name, content):
    (folder / name).write_text(
        content if isinstance(content, str) else json.dumps(content), "utf-8"
    )
    return folder / name


def report(folder):
    """The words of a scan's report."""
    return " ".join(re.sub("<[^>]*>", " ", (folder / "contacts.html").read_text("utf-8")).split())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "name,latitude,longitude\nÉpave,50.5,-4.25\n,,\nno position yet,,\n"),
        ("a.CSV", "Chart 30\n\nLong;Lat;Description\n-4,25;50,5;Épave\n"),
        ("a.txt", "Name\tLat\tLon\nÉpave\t50°30.0'N\t4°15'0\"W\n"),
        ("a.csv", "name,lat,lon\nÉpave,N50 30.000,W004 15.000\n"),
        ("a.gpx", GPX.format('<wpt lat="50.5" lon="-4.25"><name>Épave</name></wpt>')),
        ("a.geojson", {"type": "Feature", "geometry": POINT, "properties": {"NAME": "Épave"}}),
    ],
)
def test_every_format_gives_the_same_object(tmp_path, name, content):
    assert read_known(saved(tmp_path, name, content)) == [
        KnownObject("Épave", shapely.Point(-4.25, 50.5))
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "name,easting,northing\nrock,400000,5570000\n", 'no column "latitude"'),
        ("a.csv", "name,lat,lon\nrock,5570000,400000\n", "line 2.*not grid coordinates"),
        ("a.csv", "name,lat,lon\nrock,50.5,\n", "half a position"),
        ("a.gpx", GPX.format("<trk/>"), "no waypoints"),
        ("a.gpx", GPX.format('<wpt lat="north" lon="1"/>'), "not valid GPX"),
        ("a.gpx", GPX.format('<wpt lat="nan" lon="1"/>'), "WGS 84"),
        ("a.geojson", {"type": "Point", "coordinates": [400000, 5570000]}, "not grid coordinates"),
        ("a.geojson", [1], "not valid GeoJSON"),
        ("a.geojson", "[" * 100_000, "not valid GeoJSON"),
        ("a.shp", "", "Save it as one of these"),
    ],
    ids=range(10),
)
def test_a_wrong_file_is_named_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(HybridError, match=f"{name}.*{cause}"):
        read_known(saved(tmp_path, name, content))


@given(
    longitude=st.sampled_from([-180, -4.2, 179.9999]),
    latitude=st.floats(-75, 75),
    ways=st.lists(st.tuples(st.floats(0, 360), st.floats(0, 2000)), min_size=1, max_size=5),
)
def test_the_distance_is_the_geodesic_to_the_nearest(longitude, latitude, ways):
    points = [shapely.Point(EARTH.fwd(longitude, latitude, *way)[:2]) for way in ways]
    record = Record(
        "a", "sonar", None, "no_rule", extra={"longitude": longitude, "latitude": latitude}
    )
    ((_, metres),) = nearest([record], [KnownObject("", point) for point in points])
    assert metres == pytest.approx(min(way[1] for way in ways), abs=0.01, rel=0.002)


def test_a_pipeline_is_as_near_as_its_nearest_part():
    pipe = KnownObject("pipe", shapely.LineString([(-4.3, 50), (-4.1, 50)]))
    places = [{"longitude": -4.2, "latitude": each} for each in (50.0001, None)]
    near, lost = nearest([Record("a", "sonar", None, "no_rule", extra=it) for it in places], [pipe])
    assert near[1] == pytest.approx(11.1, abs=0.1) and lost is None


def test_a_chart_names_the_wreck_and_a_rule_sets_it_aside(run_hybrid, line, tmp_path):
    path, truth = line
    gone = EARTH.fwd(truth.longitude, truth.latitude, 130, 36)
    rows = [("Scylla", truth.longitude, truth.latitude), ("Gone", *gone[:2]), ("Far", 0, 0)]
    saved(
        tmp_path, "chart.csv", "name,lon,lat\n" + "\n".join("{},{},{}".format(*it) for it in rows)
    )
    arguments = "scan", path, "--out", "run", "--format", "json"
    run_hybrid(*arguments)
    ship = json.loads(run_hybrid(*arguments, "--known", "chart.csv").stdout)[0]
    assert (ship["label"], ship["nearest_known"], ship["new"]) == ("Ship", "Scylla", False)
    assert ship["facts"]["known_distance"]["number"] == ship["known_distance_m"] < 3
    words = report(tmp_path / "run")
    assert re.search(r"Gone [-\d., ]+ not seen again", words) and "1 more lies outside" in words
    assert re.search(r"Scylla [-\d., ]+ Contact 1 Ship", words)

    saved(tmp_path, "aside.swrl", RULES)
    kept = json.loads(run_hybrid(*arguments, "--rules", "aside.swrl").stdout)
    assert all(each["known_distance_m"] > 10 for each in kept)
    assert re.search(r"Scylla [-\d., ]+ Set aside by a rule", report(tmp_path / "run"))

    saved(tmp_path, "chart.csv", "name,lon,lat\n")
    ship = json.loads(run_hybrid(*arguments, "--known", "chart.csv").stdout)[0]
    assert "new" not in ship and "known_distance" not in ship["facts"]


def test_an_earlier_survey_tells_what_is_new(sonar, line, rewritten, tmp_path):
    def further_north(header, pings):
        for ping in (each for each in pings if each.SensorYcoordinate):
            ping.SensorYcoordinate += 0.001
            ping.ShipYcoordinate += 0.001

    scan(sonar, line[0], tmp_path / "spring")
    files = line[0], rewritten(further_north)
    survey = scan(sonar, files, tmp_path / "autumn", known=tmp_path / "spring")
    ships = {Path(it.image).name: it.extra for it in survey.records if it.label == "Ship"}
    assert (ships["line.xtf"]["new"], ships["changed.xtf"]["new"]) == (False, True)
    assert ships["line.xtf"]["nearest_known"] == "1 Ship in spring"
    assert np.isclose(ships["line.xtf"]["known_distance_m"], 0)
    assert "New: contact" in report(tmp_path / "autumn")
    with pytest.raises(UsageError, match="this scan's own run"):
        scan(sonar, files, tmp_path / "autumn", known=tmp_path / "autumn")
