import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from hybrid.core.errors import UsageError
from hybrid.simulation import SIMULATORS
from hybrid.simulation.sonar.acoustics import ensonify, intercepted
from hybrid.simulation.sonar.solids import box, rasterise, slab
from hybrid.simulation.sonar.targets import TARGETS

SONAR, SEABED = SIMULATORS["sonar"](), SIMULATORS["seabed"]()
SEEDS = st.integers(0, 2**32)


@given(SEEDS, st.sampled_from(SONAR.kinds), st.integers(32, 256))
def test_masks_and_facts_agree_with_the_kind(seed, kind, size):
    example = SONAR.draw(np.random.default_rng(seed), size=size, kind=kind)
    maps = example.maps
    assert (example.pixels.shape, example.pixels.dtype) == ((size, size), np.uint8)
    assert all(
        each.shape == (size, size) and 0 <= each.min() <= each.max() <= 1 for each in maps.values()
    )
    assert example.facts == {"shape": kind if kind in TARGETS else "none"}
    assert maps["object"].any() == (kind in TARGETS)
    for cue in ("object", "shadow", "highlight"):
        assert (maps["seafloor"] + maps[cue]).max() < 1.01


def test_a_seed_fixes_the_picture():
    first, again, other = (SONAR.draw(np.random.default_rng(seed)).pixels for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_shadows_are_dark_and_highlights_bright():
    rng, ordered = np.random.default_rng(0), []
    for _ in range(30):
        example = SONAR.draw(rng, kind="hull")
        masks = [example.maps[cue] > 0.9 for cue in ("shadow", "seafloor", "highlight")]
        if all(mask.any() for mask in masks):
            dark, bed, bright = (example.pixels[mask].mean() for mask in masks)
            ordered.append(dark < bed < bright)
    assert len(ordered) > 20 and np.mean(ordered) > 0.9


def test_a_step_casts_a_shadow_of_its_height_times_the_reach():
    heights = np.zeros((1, 60), np.float32)
    heights[0, 10:20] = 4
    assert np.flatnonzero(intercepted(heights, 5) == 0).tolist() == list(range(20, 40))


def test_a_raised_plate_has_lit_bed_between_it_and_its_shadow():
    raised = slab(box(0, 0, 1, 1, 1).points, 0.1)
    solid = rasterise([raised], (40, 120), centre=(20, 20), scale=10)
    shadow = ensonify(np.random.default_rng(0), solid, 4, length=10).shadow[20]
    assert shadow[26:48].max() < 0.01 and shadow[54:63].min() > 0.99


def test_real_beds_lie_under_the_targets(tmp_path):
    Image.fromarray(
        np.tile(np.uint8([[40, 160], [160, 40]]).repeat(32, 0).repeat(32, 1), (4, 4))
    ).save(tmp_path / "bed.png")
    example = SIMULATORS["sonar"](tmp_path, real_share=1).draw(
        np.random.default_rng(1), kind="compact"
    )
    low, high = np.percentile(example.pixels[example.maps["seafloor"] > 0.9], [25, 75])
    assert high > 2 * low


@given(SEEDS, st.sampled_from(SEABED.kinds))
def test_the_ground_is_one_thing_at_a_time(seed, kind):
    maps = SEABED.draw(np.random.default_rng(seed), size=64, kind=kind).maps
    assert np.allclose(sum(maps.values()), 1, atol=0.01)
    assert kind == "mixed" or maps[kind].any()


def test_an_unknown_kind_is_refused():
    with pytest.raises(UsageError, match='Did you mean "airframe"'):
        SONAR.draw(np.random.default_rng(0), kind="aircraft")
