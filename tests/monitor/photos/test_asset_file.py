import json

import openpyxl
import pytest

from hybrid.core.errors import HybridError
from hybrid.monitor.photos.asset_file import read_assets

# Ordnance Survey's worked example for its grid, and where that lies in WGS 84.
EAST, NORTH, LATITUDE, LONGITUDE = 651409.903, 313177.270, 52.657979, 1.716052
GRID = "EPSG:27700"


def layer(*coordinates, kind="Point", **more):
    geometry = {"type": kind, "coordinates": list(coordinates)}
    properties = {"Asset Ref": 17.0, "STREET": "Mill Lane", "x": 1}
    features = [{"type": "Feature", "id": 0, "geometry": geometry, "properties": properties}]
    return json.dumps({"type": "FeatureCollection", "features": features, **more})


def saved(folder, content):
    if isinstance(content, list):
        book = openpyxl.Workbook()
        for row in content:
            book.active.append(row)
        book.save(folder / "a.xlsx")
        return folder / "a.xlsx"
    path = folder / ("a.geojson" if content.startswith("{") else "a.csv")
    path.write_text(content, encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("content", "crs"),
    [
        (f"id,name,lat,lon\n17,Mill Lane,{LATITUDE},{LONGITUDE}", None),
        (
            "Gullies\n\nGully No;Road;Latitude;Longitude\n17;Mill  Lane;52,657979;1,716052\n;;;",
            None,
        ),
        (f"fid,X,Y,asset_id,street\n1,{LONGITUDE},{LATITUDE},17,Mill Lane", None),
        (f"Ref,Street,Easting (m),Northing (m)\n17,Mill Lane,{EAST},{NORTH}", GRID),
        (f"id,street,x,y,lat,lon\n17,Mill Lane,,,{LATITUDE},{LONGITUDE}", GRID),
        ([["Gullies"], [], ["Asset ID", "Street", "X", "Y"], [17, "Mill Lane", EAST, NORTH]], GRID),
        (layer(LONGITUDE, LATITUDE, 12), None),
        (layer([LONGITUDE, LATITUDE], kind="MultiPoint"), None),
        (layer(LONGITUDE, LATITUDE, crs={"properties": {"name": "OGC:CRS84"}}), None),
        (layer(EAST, NORTH), GRID),
        (layer(EAST, NORTH, crs={"properties": {"name": "urn:ogc:def:crs:EPSG::27700"}}), None),
    ],
    ids=range(11),
)
def test_every_form_gives_the_same_asset(tmp_path, content, crs):
    (asset,) = read_assets(saved(tmp_path, content), crs)
    assert (asset.id, asset.name) == ("17", "Mill Lane")
    assert asset[2:4] == pytest.approx((LATITUDE, LONGITUDE), abs=5e-5)


@pytest.mark.parametrize(
    ("content", "crs", "message"),
    [
        (f"id,easting,northing\nA,{EAST},{NORTH}", None, "line 2: .*Name the grid with --crs"),
        (layer(EAST, NORTH), None, "feature 1: .*--crs"),
        (f"id,x,y\nA,{LONGITUDE},{LATITUDE}", GRID, "not a position in OSGB36"),
        ("id,x,y\nA,500000,5900000", GRID, "not a position in OSGB36"),
        ("id,x,y\nA,651.410,313.177", GRID, "not a position in OSGB36"),
        (f"id,x,y\nA,{EAST},", GRID, "half a position"),
        ("id,lat,lon\nA,53.1,1.1\na,53.2,1.1", None, 'line 3: "a" is listed twice'),
        ("id,lat,lon\n,53.1,1.1", None, "id is empty"),
        ("id,street\nA,Mill Lane", None, "no asset has a position"),
        (layer([0, 0], [1, 1], kind="LineString"), None, "one point for each drain"),
        ('{"features": 3}', None, "not valid GeoJSON"),
    ],
    ids=range(11),
)
def test_a_fault_is_named_with_its_place(tmp_path, content, crs, message):
    with pytest.raises(HybridError, match=message):
        read_assets(saved(tmp_path, content), crs)


def test_an_asset_with_no_position_is_kept_with_a_warning(tmp_path, caplog):
    assets = read_assets(saved(tmp_path, "id,lat,lon\nA,53.1,1.1\nB,0,0\nC,NULL,n/a\nA,53.1,1.1"))
    assert [each.latitude for each in assets] == [53.1, None, None]
    assert '"B" has no position, nor have 1 more' in caplog.text
