"""Lines and mosaics, looked at once their recordings are gone."""

import io
import math

import cv2
import numpy as np
import pytest
import rasterio
from PIL import Image
from pyproj import Transformer

from hybrid.core import geodesy
from hybrid.core.errors import UsageError
from hybrid.survey.imagery import lines
from hybrid.survey.imagery.lines import keeping_line, open_line
from hybrid.survey.imagery.mosaic import map_tile, open_mosaic, sites_of, write_mosaic
from hybrid.survey.outputs.shapes import searched_area, track_line
from hybrid.survey.reading import rasters, waterfall
from hybrid.survey.reading.formats import open_file
from hybrid.survey.reading.pieces import Hints, Outline
from hybrid.survey.searching.coverage import patch_of
from tests.survey.recorders import shots_of, write_xtf
from tests.survey.targets import WGS84, bright_outline, metres


def kept(path):
    """The file's line, its pieces and its track. The file itself is deleted."""
    target = path.with_name(f"{path.stem}.line.tif")
    with keeping_line(open_file(path, Hints()), target) as file:
        pieces = [read() for read in file.pieces[::-1]][::-1]
    path.unlink()
    return open_line(target), pieces, file.track


def moved(shots, east=0.0, north=0.0, later=0.0):
    return [
        shot._replace(
            time=shot.time + later,
            longitude=geodesy.wrapped(shot.longitude + east),
            latitude=shot.latitude + north,
        )
        for shot in shots
        if shot.longitude
    ]


def on_the_map(mosaics, zoom, longitude, latitude):
    """The grey and the opacity of a web map at a place, by the usual formula for its tiles."""
    x = (longitude + 180) / 360 * 2**zoom
    y = (1 - math.log(math.tan(math.radians(45 + latitude / 2))) / math.pi) / 2 * 2**zoom
    if png := map_tile(mosaics, zoom, math.floor(x), int(y)):
        return Image.open(io.BytesIO(png)).convert("LA").getpixel((x % 1 * 256, y % 1 * 256))
    return 0, 0


def brightest_and_darkest(piece):
    """The degrees of a spot on the wreck, and of one in its shadow."""
    smooth = np.ma.array(
        cv2.blur(piece.pixels, (11, 11)), mask=cv2.blur(~piece.valid * 1.0, (31, 31)) > 1e-6
    )
    spots = np.array(
        [np.unravel_index(at, smooth.shape)[::-1] for at in (smooth.argmax(), smooth.argmin())]
    )
    return piece.geometry.degrees(spots + 0.5)


@pytest.fixture(scope="module")
def shots(line):
    return shots_of(line[0])


@pytest.fixture(scope="module")
def whole(shots, tmp_path_factory):
    return kept(write_xtf(tmp_path_factory.mktemp("whole") / "a.xtf", shots))


def test_a_line_is_its_pieces_put_together(shots, tmp_path, monkeypatch):
    monkeypatch.setattr(waterfall, "CORE_ROWS", 300)
    monkeypatch.setattr(waterfall, "MARGIN_M", 3)
    line, pieces, _ = kept(write_xtf(tmp_path / "a.xtf", shots))
    assert len(pieces) == 3
    for piece in pieces:
        core = piece.cut(piece.core)
        assert np.array_equal(line.picture.read(piece.place), core.pixels.clip(1) * core.valid)
        outline = Outline(np.array([(100.0, 60), (140, 90)]))
        in_line = Outline(outline.points + piece.corner)
        assert str(line.geometry.describe(in_line)) == str(piece.geometry.describe(outline))


def test_tiles_halve_at_each_level_and_are_clear_where_nothing_was_heard(whole):
    line, (piece,), _ = whole
    grey, opacity = map(np.array, Image.open(io.BytesIO(line.tile(0, 1, 1))).convert("LA").split())
    assert np.array_equal(opacity > 0, piece.valid[256:512, 256:512]) and not opacity.all()
    assert np.array_equal(grey[opacity > 0], piece.pixels[256:512, 256:512][opacity > 0].clip(1))
    assert Image.open(io.BytesIO(line.tile(line.levels - 1, 0, 0))).getbbox()[3] == math.ceil(
        line.shape[0] / 4
    )
    assert not any(line.tile(*at) for at in [(0, -1, 0), (0, 0, 99), (-1, 0, 0), (99, 0, 0)])


def test_a_box_becomes_a_piece_that_measures_as_the_search_did(whole):
    line, (searched,), _ = whole
    box = (800, 690, 2000, 700)
    piece, inside = line.piece(box)
    assert piece.corner == (32, 0) and inside == (768, 690, line.shape[1] - 32, 700)
    point = np.array([(780.0, 695.0)])
    assert piece.geometry.degrees(point) == pytest.approx(
        searched.geometry.degrees(point + piece.corner), abs=1e-9
    )


def test_a_huge_box_is_refused(whole, monkeypatch):
    monkeypatch.setattr(lines, "MAX_BOX", 500)
    with pytest.raises(UsageError, match="Draw a smaller one"):
        whole[0].piece((0, 0, 600, 10))


def test_a_shadow_gives_a_height_whichever_end_is_clicked_first(whole):
    line, _, _ = whole
    near, far = ((line.shape[1] / 2 + each / line.pixel_m, 300) for each in (15, 20))
    altitude = line.geometry.rows["starboard"][300]
    expected = altitude * (1 - math.hypot(15, altitude) / math.hypot(20, altitude))
    assert line.height(near, far) == line.height(far, near) == pytest.approx(expected)
    assert line.height(near, near) is None


def test_a_place_is_found_in_each_pass_over_it(shots, whole, tmp_path):
    line, _, _ = kept(write_xtf(tmp_path / "twice.xtf", shots + moved(shots, later=600)))
    point = bright_outline(whole[1][0]).centre
    (place,) = whole[0].geometry.degrees(point[None])
    assert whole[0].locate(*place) == [pytest.approx(point, abs=1)]
    assert [
        metres(*line.geometry.degrees(np.array([at])), place) < 0.3 for at in line.locate(*place)
    ] == [True] * 2
    assert line.locate(place[0], place[1] + 0.0008) == line.locate(100, -40) == []


@pytest.mark.parametrize(
    ("east", "north", "zones"),
    [(0, 0, [32630]), (184.1997, -100.6, [32760, 32701])],
    ids=["north", "date line"],
)
def test_the_mosaic_and_its_web_tiles_show_things_where_they_lie(
    east, north, zones, shots, tmp_path
):
    line, (piece,), _ = kept(write_xtf(tmp_path / "a.xtf", moved(shots, east, north)))
    write_mosaic([line], tmp_path / "mosaic.tif")
    mosaic, (wreck, shadow) = open_mosaic(tmp_path / "mosaic.tif"), brightest_and_darkest(piece)
    with rasterio.open(tmp_path / "mosaic.tif") as tiff:
        assert tiff.crs.to_epsg() in zones
        assert tiff.nodata == 0 and tiff.overviews(1) and tiff.profile["tiled"]
        to_grid, pixels = Transformer.from_crs(4326, tiff.crs, always_xy=True), tiff.read(1)
        smooth = cv2.blur(pixels, (5, 5))
        assert smooth[tiff.index(*to_grid.transform(*wreck))] > 150
        assert 0 < smooth[tiff.index(*to_grid.transform(*shadow))] < 30
        covered = np.count_nonzero(pixels) * tiff.res[0] ** 2
    assert covered == pytest.approx(piece.valid.sum() * line.pixel_m**2, rel=0.03)
    for zoom in (mosaic.max_zoom - 2, mosaic.max_zoom + 1):
        assert on_the_map([mosaic], zoom, *wreck)[0] > 120
        assert on_the_map([mosaic], zoom, *shadow) == (pytest.approx(15, abs=15), 255)
        assert on_the_map([mosaic], zoom, wreck[0], wreck[1] + 0.002) == (0, 0)


def test_nothing_is_drawn_or_called_searched_across_a_pause(shots, whole, tmp_path):
    again = moved(shots, north=0.004, later=600)
    line, pieces, track = kept(write_xtf(tmp_path / "a.xtf", shots + again))
    write_mosaic([line], tmp_path / "mosaic.tif")
    once = whole[1][0].valid.sum() * line.pixel_m**2
    with rasterio.open(tmp_path / "mosaic.tif") as tiff:
        assert np.count_nonzero(tiff.read(1)) * tiff.res[0] ** 2 == pytest.approx(
            2 * once, rel=0.05
        )
    area = searched_area([patch_of(piece) for piece in pieces])
    assert area.is_valid and len(track_line(track).geoms) == 2
    assert 1.6 * once < abs(WGS84.geometry_area_perimeter(area)[0]) < 2 * once


def test_lines_far_apart_are_sites_of_their_own(shots, whole, tmp_path):
    near, far = (
        kept(write_xtf(tmp_path / f"{north}.xtf", moved(shots[:200], north=north)))[0]
        for north in (0.01, 3)
    )
    assert sites_of([far, whole[0], near]) == [[whole[0], near], [far]]


def test_a_mosaic_given_as_input_is_a_line_too(whole, tmp_path, monkeypatch):
    write_mosaic([whole[0]], tmp_path / "given.tif")
    monkeypatch.setattr(rasters, "CORE", 300)
    monkeypatch.setattr(rasters, "MAX_MARGIN", 20)
    line, pieces, _ = kept(tmp_path / "given.tif")
    wreck, _ = brightest_and_darkest(whole[1][0])
    ((column, row),) = np.int64(line.locate(*wreck))
    assert (
        len(pieces) > 4
        and line.picture.read((column - 2, row - 2, column + 3, row + 3)).mean() > 150
    )
    assert line.height((0, 0), (9, 9)) is None and line.box_of([5, 6, 70, 80]) == (5, 6, 70, 80)
