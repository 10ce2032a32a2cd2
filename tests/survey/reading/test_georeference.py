"""Where a raster lies. Each is a bright spot on a dull bed, at a known place."""

import numpy as np
import pytest
import rasterio
from PIL import Image
from pyproj import CRS, Transformer
from rasterio.control import GroundControlPoint

from hybrid.core.errors import HybridError
from hybrid.survey.reading.companions import companions
from tests.survey.targets import brightest, metres

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

UTM = "EPSG:32619"
CORNER, SPOT = np.array([512_000.0, 5_365_000.0]), np.array([220, 60])
WORLD = "0.5\n0\n0\n-0.5\n512000.25\n5364999.75\n"
TO_DEGREES = Transformer.from_crs(UTM, "EPSG:4326", always_xy=True).transform
TRUE = TO_DEGREES(*CORNER + SPOT * (0.5, -0.5))


@pytest.fixture(scope="module")
def pixels():
    bed = np.random.default_rng(0).integers(60, 100, (200, 300), np.uint8)
    bed[50:70, 210:230] = 250
    return bed


def saved(pixels, folder, name, **texts):
    Image.fromarray(pixels).save(folder / name)
    for beside, text in texts.items():
        (folder / beside).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def tied(pixels, path, points, place=lambda point: CORNER + point * (0.5, -0.5), driver="GTiff"):
    ties = [
        GroundControlPoint(row, column, *place(np.array([column, row]))) for column, row in points
    ]
    with rasterio.open(path, "w", driver, 300, 200, 1, UTM, dtype="uint8", gcps=ties) as image:
        image.write(pixels, 1)
    return path


@pytest.mark.parametrize(
    ("name", "world", "projection"),
    [
        ("a.png", "a.pgw", "a.prj"),
        ("a.jpg", "a.jgw", "a.prj"),
        ("a.jpeg", "a.jpegw", "a.jpeg.prj"),
        ("a.bmp", "a.wld", "a.prj"),
        ("a.tif", "a.tfw", "a.prj"),
        ("Site.1.TIFF", "SITE.1.TFW", "site.1.prj"),
    ],
)
def test_a_world_file_and_a_prj_place_any_image(name, world, projection, pixels, tmp_path):
    esri = CRS(UTM).to_wkt("WKT1_ESRI")
    path = saved(pixels, tmp_path, name, **{world: WORLD, projection: esri, "b.pgw": WORLD})
    place, _, warnings = brightest(path)
    assert metres(place, TRUE) < 0.4 and not warnings
    assert [each.name.lower() for each in companions(path)] == [world.lower(), projection.lower()]


@pytest.mark.parametrize(
    "text",
    [
        WORLD.replace(".", ","),
        WORLD.replace("\n", "\r\n\r\n  ").encode("utf-8-sig"),
    ],
    ids=["decimal commas", "Windows"],
)
def test_a_world_file_as_people_save_it(text, pixels, tmp_path):
    assert (
        metres(brightest(saved(pixels, tmp_path, "a.tif", **{"a.tfw": text}), crs=UTM)[0], TRUE)
        < 0.4
    )


def test_a_turned_and_finer_picture_keeps_its_size(pixels, tmp_path):
    world = "0\n0.03\n0.03\n0\n512000.015\n5365000.015"
    place, seen, _ = brightest(saved(pixels, tmp_path, "a.png", **{"a.pgw": world}), crs=UTM)
    assert metres(place, TO_DEGREES(*CORNER + SPOT[::-1] * 0.03)) < 0.1
    assert seen["box"] == pytest.approx([210, 50, 230, 70], abs=5)


def test_without_its_system_a_world_file_gives_eastings_and_says_so(pixels, tmp_path):
    place, seen, warnings = brightest(saved(pixels, tmp_path, "a.png", **{"a.pgw": WORLD}))
    assert np.isnan(place).all() and "--crs" in warnings
    assert seen["easting"] == pytest.approx(512_110, abs=0.4)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"a.pgw": "0.5\n0\n0\n-0.5\n"}, "a.pgw: a world file holds six numbers"),
        ({"a.pgw": "0\n0\n0\n0\n1\n1"}, "a.pgw: a world file holds six numbers"),
        ({"a.pgw": WORLD, "a.prj": "my grid"}, "a.prj: .*Add --crs"),
    ],
)
def test_a_bad_file_beside_an_image_is_not_passed_over(texts, message, pixels, tmp_path):
    with pytest.raises(HybridError, match=message):
        brightest(saved(pixels, tmp_path, "a.png", **texts))


@pytest.mark.parametrize("points", [[(0, 0), (300, 200)], [(0, 0), (300, 0), (0, 200), (300, 200)]])
def test_tie_points_place_a_tiff(points, pixels, tmp_path):
    assert metres(brightest(tied(pixels, tmp_path / "a.tif", points))[0], TRUE) < 0.4


def test_tie_points_that_qgis_keeps_beside_a_png(pixels, tmp_path):
    path = tied(pixels, tmp_path / "a.png", [(0, 0), (300, 0), (0, 200)], driver="PNG")
    assert metres(brightest(path)[0], TRUE) < 0.4
    assert companions(path) == [tmp_path / "a.png.aux.xml"]


def test_an_oversized_file_beside_an_image_is_refused(pixels, tmp_path):
    path = tied(pixels, tmp_path / "a.png", [(0, 0), (300, 0), (0, 200)], driver="PNG")
    (tmp_path / "a.png.aux.xml").write_bytes(b" " * (16 * 2**20 + 1))
    with pytest.raises(HybridError, match=r"a\.png\.aux\.xml: it is larger than 16 MB"):
        brightest(path)


def test_tie_points_follow_a_bend(pixels, tmp_path):
    def bent(point):
        return CORNER + point * (0.5, -0.5) + (0, 20 * np.sin(point[0] / 100))

    points = [(column, row) for column in range(0, 301, 30) for row in (0, 100, 200)]
    place, _, _ = brightest(tied(pixels, tmp_path / "a.tif", points, bent))
    assert metres(place, TO_DEGREES(*bent(SPOT))) < 1


def test_tie_points_on_one_line_are_refused(pixels, tmp_path):
    with pytest.raises(HybridError, match="lie on one line"):
        brightest(tied(pixels, tmp_path / "a.tif", [(0, 0), (30, 20), (300, 200)]))
