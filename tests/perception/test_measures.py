import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

from hybrid.perception.measures import (
    Scale,
    count_neighbours,
    count_patches,
    main_patch,
    measure_object,
    patch_in,
)


def boxes(*corners, shape=(120, 160)):
    mask = np.zeros(shape, bool)
    for left, top, right, bottom in corners:
        mask[top:bottom, left:right] = True
    return mask


def numbers(*masks, **options):
    return {name: each.number for name, each in measure_object(*masks, **options).measures.items()}


@given(st.integers(30, 70), st.integers(10, 25), st.integers(0, 179), st.floats(0.6, 1.6))
def test_an_ellipse_measures_the_same_at_any_angle_and_on_any_grid(long, short, angle, stretch):
    drawn = cv2.ellipse(
        np.zeros((200, 200), np.uint8), (100, 100), (long, short), angle, 0, 360, 1, -1
    )
    mask = cv2.resize(drawn, (round(200 * stretch), 200), interpolation=cv2.INTER_NEAREST) > 0
    found = numbers(mask, size=(400, 400), scale=Scale(pixel_m=0.1))
    assert found["pixels"] == pytest.approx(4 * long, rel=0.08)
    assert (found["length"], found["width"]) == pytest.approx((0.4 * long, 0.4 * short), abs=0.8)
    assert found["elongation"] == pytest.approx(long / short, rel=0.1)
    assert found["solidity"] > 0.88 and found["symmetry"] > 0.88


def test_wings_are_hollow_and_a_hook_is_lopsided():
    cross = numbers(boxes((30, 55, 130, 65), (75, 15, 85, 105)))
    assert cross["solidity"] < 0.4 and cross["symmetry"] > 0.95
    assert numbers(boxes((30, 20, 130, 30), (30, 20, 40, 70)))["symmetry"] < 0.6


def test_metres_need_a_scale_and_nothing_needs_no_numbers():
    assert not {"length", "width", "range", "height"} & set(numbers(boxes((20, 20, 60, 30))))
    assert numbers(boxes()) == {}


def test_the_shadow_against_the_object_gives_its_height():
    scale = Scale(0.1, 12.0, (1, 0), lambda start, end: 5 * (end - start)[0] / end[0])
    shadows = boxes((60, 40, 100, 60), (0, 90, 150, 120), (20, 40, 48, 60))
    measured = measure_object(boxes((50, 40, 60, 60)), shadows, scale=scale)
    height, length = measured.measures["height"], measured.measures["shadow_length"]
    assert (height.number, length.number) == pytest.approx((2.0, 4.0), rel=0.03)
    assert 0 < height.uncertainty < 0.6 and not height.at_least
    assert measured.measures["shadow_regularity"].number == 1
    assert np.array(measured.drawing["shadow_length"])[:, 0] == pytest.approx(
        [60 / 160, 100 / 160], abs=0.01
    )


@pytest.mark.parametrize(("end", "valid"), [(160, None), (100, boxes((0, 0, 100, 120)))])
def test_a_shadow_that_runs_off_the_range_gives_a_least_height(end, valid):
    scale = Scale(0.1, away=(1, 0), height=lambda start, end: 1.0)
    mask, shadow = boxes((50, 40, 60, 60)), boxes((60, 40, end, 60))
    measures = measure_object(mask, shadow, valid=valid, scale=scale).measures
    assert measures["height"].at_least and not measures["length"].at_least


def test_a_shadow_is_found_on_any_side_and_may_be_absent():
    mask = boxes((50, 60, 70, 70))
    assert numbers(mask, boxes((50, 20, 70, 60)))["shadow_ratio"] == pytest.approx(1.8, rel=0.1)
    assert numbers(mask, boxes())["shadow_ratio"] == 0


def test_patches_are_counted_and_the_main_one_keeps_its_fragments():
    mask = boxes((10, 10, 60, 40), (63, 10, 70, 40), (120, 90, 130, 100))
    assert count_patches(mask.astype(np.float32)).number == 3
    assert (main_patch(mask) == boxes((10, 10, 60, 40), (63, 10, 70, 40))).all()


def test_neighbours_are_near_and_of_a_size():
    counts = count_neighbours([(0, 0), (50, 0), (0, 60), (10, 10), (900, 0)], [10, 12, 9, 80, 10])
    assert [each.number for each in counts] == [2, 2, 2, 0, 0]


@given(arrays(bool, (9, 12)), st.sampled_from([1, 3]))
def test_patches_are_counted_and_chosen_as_labelling_would(mask, reach):
    assert count_patches(mask.astype(np.float32)).number == ndimage.label(mask, np.ones((3, 3)))[1]
    labels = ndimage.label(ndimage.maximum_filter(mask, reach), np.ones((3, 3)))[0] * mask
    patch, window = patch_in(mask, np.s_[2:6, 3:9], reach=reach), np.s_[2:6, 3:9]
    assert patch[window].sum() == np.bincount(labels[window].ravel(), minlength=2)[1:].max()
    assert np.array_equal(patch, mask & (labels == labels[patch].max(initial=-1)))
