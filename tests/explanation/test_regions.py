import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hybrid.explanation.perturb import hide, neutral_fill
from hybrid.explanation.regions import cut_regions
from hybrid.perception.view import View


def speckle(height=224, width=224, channels=1):
    return np.random.default_rng(0).integers(60, 130, (height, width, channels), np.uint8)


@pytest.mark.parametrize("segmenter", ["slic", "quickshift"])
def test_regions_follow_a_cue_that_the_pixels_do_not_show(segmenter):
    cue = np.zeros((56, 56), np.float32)
    cue[10:22, 30:47] = 1
    regions = cut_regions(speckle(), {"cue": cue}, count=23, segmenter=segmenter)
    on_cue = np.kron(cue, np.ones((4, 4)))
    share = np.bincount(regions.ravel(), on_cue.ravel()) / np.bincount(regions.ravel())
    assert np.mean((share > 0.5)[regions] != on_cue) < 0.01
    assert (share > 0.5).sum() >= 4  # the cue has 7% of the area, and far more of the regions


def test_a_cue_of_a_fifth_of_a_percent_gets_its_own_region():
    cue = np.zeros((56, 56), np.float32)
    cue[20:22, 30:33] = 1
    regions = cut_regions(speckle(), {"cue": cue}, count=23, segmenter="slic")
    assert np.mean(regions == regions[84, 126]) < 0.01


@settings(max_examples=15)
@given(st.sampled_from([32, 64, 96]), st.sampled_from([1, 3]), st.integers(7, 127), st.booleans())
def test_regions_are_numbered_without_gaps(side, channels, count, blank):
    pixels = speckle(side, 32, channels) * (not blank)
    regions = cut_regions(pixels, {}, count=count, segmenter="slic")
    assert regions.shape == (side, 32)
    assert 1 < len(np.unique(regions)) == regions.max() + 1 <= count


@pytest.mark.parametrize("shade", [0, 255])
def test_the_fill_is_neither_black_nor_white_even_where_most_of_the_picture_is(shade):
    pixels = speckle()
    pixels[:150] = shade
    hidden = hide(pixels, neutral_fill(View(pixels)), np.zeros((224, 224), bool))
    assert 60 <= hidden.min() <= hidden.max() <= 180


def test_the_fill_keeps_the_ground_s_brightness_and_no_shape():
    pixels = np.linspace(70, 170, 224).astype(np.uint8)[None, :, None].repeat(224, axis=0)
    marked = pixels.copy()
    marked[100:110, 90:130] = 255
    assert np.abs(neutral_fill(View(marked)).astype(int) - pixels).max() < 20


def test_a_photo_s_fill_has_none_of_its_colour():
    assert np.ptp(neutral_fill(View(speckle(channels=3)))) == 0


def test_hiding_nothing_changes_nothing():
    pixels = speckle(channels=3)
    shown = np.ones((224, 224), bool)
    assert np.array_equal(hide(pixels, neutral_fill(View(pixels)), shown), pixels)
