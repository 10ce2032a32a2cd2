from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hybrid.core.errors import HybridError, UsageError
from hybrid.images.picture import Picture
from hybrid.images.region import parse_polygon, polygon_mask

SHRUNK = Picture(np.zeros((50, 100), np.uint8), size=(400, 200))


@pytest.mark.parametrize(
    "text",
    [
        "0,0 200,0 200,100 0,100",
        "0 0; 200 0; 200 100; 0 100",
        "POLYGON ((0 0, 200 0, 200 100, 0 100, 0 0))",
        "[[0, 0], [0.5, 0], [0.5, 0.5], [0, 0.5]]",
        "200,100 0,0",
        [(0, 0), (0.5, 0.5)],
    ],
)
def test_every_spelling_marks_the_top_left_quarter_of_the_source(text):
    mask = polygon_mask(parse_polygon(text), SHRUNK)
    assert mask[:256, :256].all()
    assert mask.mean() == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("text", ["", "1,2 3", "a,b c,d", "0,0 5,5 9,9", "0,1 0,2 0,9 0,2 0,9 0,8"])
def test_what_is_no_polygon_is_refused_with_the_right_form(text):
    with pytest.raises(UsageError, match="x,y x,y x,y"):
        parse_polygon(text)


def test_a_region_off_the_picture_is_an_error():
    with pytest.raises(HybridError, match="outside the picture of 400 x 200"):
        polygon_mask(parse_polygon("500,10 600,90"), SHRUNK)


@given(st.from_regex(r"([-\d.]{1,11}[ ,;(]){0,10}", fullmatch=True) | st.text())
def test_any_text_gives_a_mask_or_a_message(text):
    with suppress(HybridError):
        assert polygon_mask(parse_polygon(text), SHRUNK).any()
