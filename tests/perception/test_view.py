import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hybrid.images.picture import Picture
from hybrid.perception.settings import Settings
from hybrid.perception.view import level_grey, make_view, view_size

GREY = Settings(224, ["shadow"], {}, grey=True)


@given(st.integers(1, 20_000), st.integers(1, 20_000))
def test_a_view_costs_about_the_same_in_any_proportions(width, height):
    across, down = view_size(width, height, 224)
    assert across % 32 == down % 32 == 0
    assert 0.75 < across * down / 224**2 < 1.25
    assert view_size(height, width, 224) == (down, across)


def test_a_gap_in_the_data_is_not_black():
    pixels = np.full((64, 64), 120, np.uint8)
    valid = np.ones((64, 64), bool)
    pixels[:, :32], valid[:, :32] = 0, False
    view = make_view(Picture(pixels, valid), GREY)
    assert np.ptp(view.pixels) == 0
    assert view.valid.mean() == 0.5


@given(st.integers(35, 150))
def test_levelling_takes_any_gain_to_one_grey_and_keeps_black(median):
    pixels = np.full((30, 30), median, np.uint8)
    pixels[0], pixels[1] = 0, 255
    levelled = level_grey(pixels)
    assert abs(int(np.median(levelled)) - 96) <= 2
    assert (levelled[0, 0], levelled[1, 0]) == (0, 255)
