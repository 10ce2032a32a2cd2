"""mosaic.tif and survey.gpkg, as GDAL reads them."""

import shutil
from pathlib import Path

import numpy as np
import pyogrio
import pyogrio.raw
import pytest
import rasterio
import shapely
from pyproj import Transformer

from hybrid.runs import Run
from hybrid.runs.reviews import add_review
from hybrid.survey.imagery.store import lines_of, mosaics_of
from hybrid.survey.outputs.geopackage import GisLayer, write_geopackage
from hybrid.survey.scan import scan
from tests.survey.recorders import shots_of, write_humminbird, write_lowrance
from tests.survey.targets import WGS84, metres


def layer(path, name):
    """A layer's geometries, and its values by field."""
    about, _, geometries, values = pyogrio.raw.read(path, layer=name)
    assert about["crs"] == "EPSG:4326"
    return shapely.from_wkb(geometries), dict(zip(about["fields"], values, strict=True))


def patches(path, places, side):
    """The square of a mosaic round each longitude and latitude."""
    with rasterio.open(path) as tiff:
        pixels, to_grid = tiff.read(1), Transformer.from_crs(4326, tiff.crs, always_xy=True)
        cells = [np.array(tiff.index(*to_grid.transform(*each))) - side // 2 for each in places]
    return [pixels[row : row + side, column : column + side] for row, column in cells]


def test_the_layers_follow_the_review_and_the_mosaic_outlasts_the_card(sonar, line, tmp_path):
    card, out, truth = tmp_path / "card", tmp_path / "run", (line[1].longitude, line[1].latitude)
    card.mkdir()
    shots = [shot for shot in shots_of(line[0]) if shot.longitude]
    write_humminbird(card / "R00001.DAT", shots)
    survey = scan(sonar, card, out, layback=15)
    assert [each.failure for each in survey.summaries] == [None]
    points, fields = layer(out / "survey.gpkg", "contacts")
    assert len(points) == len(survey.records) and metres(points[0].coords[0], truth) < 3
    assert fields["rank"][0] == 1 and fields["length_m"][0] == survey.records[0].extra["length_m"]
    (track,), fields = layer(out / "survey.gpkg", "track")
    assert WGS84.geometry_length(track) == pytest.approx(50, abs=3) and fields["file"] == [
        "R00001.DAT"
    ]
    (area,), fields = layer(out / "survey.gpkg", "searched")
    assert abs(WGS84.geometry_area_perimeter(area)[0]) == pytest.approx(
        fields["searched_m2"][0], rel=0.03
    )
    assert area.is_valid and not area.intersects(track.interpolate(0.5, normalized=True))

    with Run.open(out) as run:
        (first,) = (each.id for each in run.entries() if each.record.extra["rank"] == 1)
        add_review(run, first, reviewer="analyst", action="reject")
    shutil.rmtree(card)
    beside = [shot._replace(longitude=shot.longitude + 0.004) for shot in shots[:200]]
    scan(sonar, write_lowrance(tmp_path / "next.sl2", beside), out, layback=15)
    points, _ = layer(out / "survey.gpkg", "contacts")
    assert all(metres(each.coords[0], truth) > 3 for each in points)
    assert len(layer(out / "survey.gpkg", "track")[0]) == 2
    old, new = patches(out / "mosaic.tif", [truth, (beside[0].longitude, beside[0].latitude)], 60)
    assert old.max() == 255 and new.any()


def test_pictures_are_made_again_if_deleted_and_never_replace_a_users_own(sonar, line, tmp_path):
    (out := tmp_path / "run").mkdir()
    (out / "mosaic.tif").write_text("mine")
    path = Path(shutil.copy(line[0], tmp_path))
    scan(sonar, path, out)
    written = (out / "mosaic-2.tif").stat().st_mtime_ns
    scan(sonar, path, out)
    assert (out / "mosaic-2.tif").stat().st_mtime_ns == written
    shutil.rmtree(out / "imagery")
    (out / "mosaic-2.tif").unlink()
    for layback in (None, 5):
        scan(sonar, path, out, layback=layback)
        with Run.open(out) as run:
            assert len(lines_of(run)) == len(mosaics_of(run)) == 1
    assert (
        len(list((out / "imagery").iterdir())) == 2 and (out / "mosaic.tif").read_text() == "mine"
    )


def test_any_names_and_values_stay_what_they_are(tmp_path):
    row = {
        "fid": 7,
        'a"; DROP': "é'",
        "Size": 1,
        "size": 2.5,
        "cut": True,
        "mixed": 1,
        "none": None,
    }
    features = [(shapely.Point(1, 2), row), (None, {"mixed": "x", "size": 3})]
    layers = {
        "points": GisLayer("POINT", (), features),
        "empty": GisLayer("MULTIPOLYGON", ["file"], []),
    }
    write_geopackage(tmp_path / "a.gpkg", layers)
    geometries, fields = layer(tmp_path / "a.gpkg", "points")
    assert list(geometries) == [shapely.Point(1, 2), None]
    assert [values[0] for values in fields.values()] == [7, "é'", 1, 2.5, True, "1", None]
    assert pyogrio.list_layers(tmp_path / "a.gpkg").tolist() == [
        ["points", "Point"],
        ["empty", "MultiPolygon"],
    ]


def test_the_real_humminbird_mosaic_has_its_boulders_to_starboard(sonar, shared_data, tmp_path):
    survey = scan(sonar, shared_data / "survey" / "humminbird", tmp_path)
    named = ("Ship", "Plane", "Human", "Mine")
    assert sum(each.status == "decided" and each.label in named for each in survey.records) <= 2
    track = np.array(survey.summaries[0].track)[25:50:4]
    assert ((track > (-111.5170, 36.8773)) & (track < (-111.5143, 36.8788))).all()
    roughness = {}
    for side, bearing in (("port", 150), ("starboard", 330)):  # the boat heads south-west
        places = [WGS84.fwd(*each, bearing, 11)[:2] for each in track]
        squares = patches(tmp_path / "mosaic.tif", places, 40)
        blocks = [each.reshape(8, 5, 8, 5).mean(axis=(1, 3)) for each in squares]
        roughness[side] = np.median([each.std() / each.mean() for each in blocks])
    assert roughness["starboard"] > 2 * roughness["port"]
