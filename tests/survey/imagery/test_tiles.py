import numpy as np
import pytest
import rasterio
from hypothesis import given, settings
from hypothesis import strategies as st

from hybrid.survey.imagery.tiles import SIDE, TileCanvas, open_tiled

SIDES, PLACES = st.integers(1, 700), st.integers(-300, 700)
BOXES = st.tuples(PLACES, PLACES, SIDES, SIDES)


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@settings(max_examples=25)
@given(st.tuples(SIDES, SIDES), st.lists(BOXES, min_size=1, max_size=4), BOXES)
def test_what_is_drawn_is_read_back_by_us_and_by_gdal(tmp_path_factory, shape, drawn, wanted):
    path, rng = tmp_path_factory.mktemp("tiles") / "picture.tif", np.random.default_rng(0)
    padded = np.zeros((1700, 1700), np.uint8)

    def window(left, top, width, height):
        return padded[top + 300 :, left + 300 :][:height, :width]

    with TileCanvas(shape, path.parent) as canvas:
        for box in drawn:
            pixels = rng.choice(np.uint8([0, 1, 90, 255]), box[:1:-1])
            canvas.draw(*box[:2], pixels)
            np.copyto(window(*box), pixels, where=pixels > 0)
        canvas.save(path, {"note": "é"})
    whole = window(0, 0, *shape[::-1]).copy()
    padded[:] = 0
    window(0, 0, *shape[::-1])[:] = whole
    picture, (left, top, width, height) = open_tiled(path), wanted
    assert np.array_equal(picture.read((left, top, left + width, top + height)), window(*wanted))
    assert picture.about["note"] == "é" and max(picture.shapes[-1]) <= SIDE
    with rasterio.open(path) as tiff:
        assert np.array_equal(tiff.read(1), whole)


def test_a_thin_line_across_a_vast_picture_is_small_and_shows_at_every_level(tmp_path):
    with TileCanvas((60_000, 60_000), tmp_path) as canvas:
        canvas.draw(30_000, 30_000, np.full((1, 900), 200, np.uint8))
        canvas.save(tmp_path / "vast.tif", {})
    picture = open_tiled(tmp_path / "vast.tif")
    assert set(picture.read((0, 0, SIDE, SIDE), len(picture.shapes) - 1).flat) == {0, 200}
    assert picture.path.stat().st_size < 10**6 and len(list(tmp_path.iterdir())) == 1


def test_another_file_is_no_tiled_picture(tmp_path):
    (tmp_path / "notes.tif").write_text("notes")
    assert open_tiled(tmp_path / "notes.tif") is None and open_tiled(tmp_path / "no.tif") is None
