import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from hybrid.perception import boxes
from hybrid.perception.borders import content_box
from hybrid.perception.finder import FLAT, evened, padded

sides = st.integers(8, 900)


def speckle(height, width, seed=0):
    return np.random.default_rng(seed).rayleigh(60, (height, width)).clip(0, 255).astype(np.uint8)


@st.composite
def box_in_picture(draw):
    height, width = draw(sides), draw(sides)
    left, top = draw(st.integers(0, width - 1)), draw(st.integers(0, height - 1))
    right, bottom = draw(st.integers(left + 1, width)), draw(st.integers(top + 1, height))
    return (left, top, right, bottom), (height, width)


@given(box_in_picture())
def test_a_close_look_holds_its_object_and_stays_in_the_picture(case):
    box, shape = case
    left, top, right, bottom = boxes.close_frame(box, shape)
    assert 0 <= left <= box[0] and 0 <= top <= box[1]
    assert box[2] <= right <= shape[1] and box[3] <= bottom <= shape[0]


@given(box_in_picture(), st.floats(-2000, 2000), st.floats(0.01, 9))
def test_a_moved_box_always_has_pixels(case, corner, scale):
    box, shape = case
    assert np.zeros(shape)[boxes.window(boxes.placed(box, corner, scale, shape))].size


@given(st.integers(0, 255), st.integers(40, 500), st.integers(40, 300))
def test_panels_and_captions_are_cut_away(shade, left, top):
    screen = Image.new("L", (900, 600), shade)
    for line in range(0, 600, 30):
        ImageDraw.Draw(screen).text((4, line), "Range 50 m", fill=255 - shade)
    screen.paste(Image.fromarray(speckle(250, 350)), (left + 30, top))
    found = content_box(np.asarray(screen))
    assert np.abs(np.subtract(found, (left + 30, top, left + 380, top + 250))).max() <= 3


def test_a_waterfall_with_a_black_nadir_and_a_flat_picture_are_kept_whole():
    waterfall = speckle(300, 400)
    waterfall[:, 170:230] = 0
    assert content_box(waterfall) == content_box(np.zeros_like(waterfall)) == (0, 0, 400, 300)


def test_gain_across_the_range_is_evened_out_and_an_echo_is_not():
    grey = np.tile(np.linspace(200, 40, 300), (205, 1)).astype(np.uint8)
    grey[100:106, 250:256] = 220
    contrast = padded(evened(grey))[..., 0].astype(int) - FLAT
    assert contrast.shape == (208, 304)
    assert np.abs(contrast[:, :240]).max() <= 1
    assert contrast[100:106, 250:256].min() > 40
