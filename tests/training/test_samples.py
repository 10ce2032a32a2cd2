from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hybrid.core.facts import LEVELS, Variable, Vocabulary
from hybrid.perception.detector import softmax
from hybrid.perception.levels import POWER
from hybrid.training import augment, background
from hybrid.training.brightness import label_by_brightness
from hybrid.training.calibration import fit_spreads, fit_temperature
from hybrid.training.recipe import Augment, Brightness
from hybrid.training.sample import FULL, IN_BOX, UNLABELLED, Sample, box_around
from hybrid.training.targets import coverage_bounds, known_level

MUD = Variable("mud", "cue", LEVELS, (0.05, 0.2, 0.5))
WORDS = Vocabulary("test", (MUD,), ("Thing", "Ground"), "Ground")
GROUND = Sample(np.full((90, 90), 60, np.uint8), np.zeros((1, 90, 90), np.uint8), label="Ground")
seeds = st.integers(0, 2**31).map(np.random.default_rng)


def patch(width=300, height=200, left=30, top=20):
    pixels = np.full((height, width), 60, np.uint8)
    pixels[top : top + 40, left : left + 60] = 250
    return Sample(pixels, (pixels[None] > 100) * np.uint8(FULL), label="Thing")


@given(seeds, st.integers(100, 500), st.integers(70, 500))
def test_maps_move_with_the_pixels_and_the_object_stays_in_view(rng, width, height):
    sample, how = patch(width, height), Augment(rotation=45, turns=True)
    moved = augment.reframed(sample, 128, how, rng, keep=box_around(sample.maps[0]))
    moved = augment.mirrored(moved, how, rng)
    bright, mapped = moved.pixels > 155, moved.maps[0] == FULL
    assert mapped.sum() > 80
    assert (bright & mapped).sum() / (bright | mapped).sum() > 0.85


@given(seeds)
def test_a_swap_keeps_the_object_and_a_removal_does_not(rng):
    sample = patch()
    box = box_around(sample.maps[0])
    swapped = background.swapped(sample, box, GROUND, rng)
    assert (swapped.label, swapped.pixels[40, 60]) == ("Thing", 250)
    assert (swapped.maps == sample.maps).all()
    for empty in (background.emptied, background.beside):
        emptied = empty(sample, box, GROUND, rng)
        assert (emptied.label, emptied.maps.max()) == ("Ground", 0)
        assert np.percentile(emptied.pixels, 99.5) < 100


@given(seeds, st.integers(100, 500), st.integers(70, 500), st.booleans())
def test_a_distant_object_keeps_its_label_and_its_map(rng, width, height, coloured):
    sample, ground = patch(width, height), GROUND
    if coloured:
        sample, ground = (replace(s, pixels=np.dstack([s.pixels] * 3)) for s in (sample, ground))
    moved = background.distant(sample, box_around(sample.maps[0]), ground, rng)
    bright, mapped = np.atleast_3d(moved.pixels)[..., 0] > 155, moved.maps[0] == FULL
    assert moved.label == "Thing"
    assert (bright & mapped).sum() / (bright | mapped).sum() > 0.8
    assert 0.1 < box_around(moved.maps[0])[2] / background.CANVAS < 0.62


@given(seeds)
def test_an_object_that_fills_its_picture_can_be_made_distant(rng):
    sample = Sample(np.full((50, 80), 200, np.uint8), np.full((1, 50, 80), IN_BOX, np.uint8))
    moved = background.distant(sample, box_around(sample.maps[0]), GROUND, rng)
    assert 0 < (moved.maps == IN_BOX).mean() < 0.4


@pytest.mark.parametrize(
    ("code", "facts", "level"),
    [(FULL, {}, "two"), (IN_BOX, {}, None), (None, {}, None), (None, {"mud": "one"}, "one")],
)
def test_a_level_is_known_only_when_the_labels_settle_it(code, facts, level):
    maps = np.full((1, 10, 10), UNLABELLED if code is None else 0, np.uint8)
    maps[0, :3] = code or UNLABELLED
    bounds = coverage_bounds(Sample(maps[0], maps, facts), ["mud"], WORDS)
    assert known_level(MUD, bounds["mud"]) == level


def test_dark_beside_an_object_is_shadow_but_the_water_column_is_not():
    sample = patch(left=120, top=80)
    sample.pixels[80:120, 180:230] = sample.pixels[:, :30] = 5
    maps = np.concatenate([sample.maps, np.full((3, 200, 300), UNLABELLED, np.uint8)])
    names, cues = ["object", "d", "b", "g"], Brightness("d", "b", "g")
    maps = label_by_brightness(Sample(sample.pixels, maps), names, cues, focus="object").maps
    assert maps[1:, 100, 200].tolist() == [FULL, 0, 0]
    assert maps[1:, 100, 150].tolist() == [0, FULL, 0]
    assert maps[1:, 20, 250].tolist() == [0, 0, FULL]
    assert maps[1:, 100, 10].tolist() == [0, 0, 0]


def test_calibration_finds_the_true_temperature_and_spread():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (3000, 3))
    truths = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    rows = list(zip(softmax(2 * logits), truths, strict=True))
    assert fit_temperature(rows) == pytest.approx(2, rel=0.15)

    measured = rng.uniform(0, 1, 3000)
    true = (measured + rng.logistic(0, 0.02, 3000)).clip(0) ** (1 / POWER)
    coverages = np.column_stack([measured ** (1 / POWER), true, true])
    assert fit_spreads(coverages, MUD.cuts) == pytest.approx([0.02] * 3, rel=0.25)


def test_no_cue_shows_under_a_grey_patch_but_the_region_goes_on():
    whole = Sample(np.zeros((64, 64, 3), np.uint8), np.full((2, 64, 64), FULL, np.uint8))
    hidden = [augment.partly_hidden(whole, np.random.default_rng(i), region=1) for i in range(6)]
    shade = np.stack([each.pixels[..., 0] for each in hidden])
    cue, region = np.stack([each.maps for each in hidden], axis=1)
    assert set(cue[shade == augment.BLANK]) == {0}
    assert set(cue[shade == 0]) == set(region.ravel()) == {FULL}
