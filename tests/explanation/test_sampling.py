import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hybrid.explanation.sampling import balanced_blocks, ridge, stability


def design(regions, seed, blocks=1):
    return np.vstack(
        [*itertools.islice(balanced_blocks(regions, np.random.default_rng(seed)), blocks)]
    )


@given(st.integers(1, 127), st.integers(0, 2**32 - 1))
def test_any_two_regions_are_shown_together_and_apart_equally_often(regions, seed):
    signs = 2 * design(regions, seed).astype(int) - 1
    assert np.array_equal(signs.T @ signs, len(signs) * np.eye(regions))
    assert np.array_equal(signs[::2], -signs[1::2])


def test_another_seed_gives_other_samples():
    first, second = (design(23, seed) for seed in (0, 1))
    assert not {row.tobytes() for row in first} & {row.tobytes() for row in second}


def test_what_two_regions_do_together_adds_no_noise():
    shown = design(23, 0, 2)
    scores = shown @ np.arange(23.0) + 50 * (shown[:, 0] ^ shown[:, 1])
    assert stability(shown, scores, paired=True) == 1


@pytest.mark.parametrize("noise", [0.3, 1.0, 3.0])
def test_stated_stability_is_near_the_overlap_that_seeds_really_have(noise):
    truth, tops, stated = 2 * 0.75 ** np.arange(23), [], []
    for rng in map(np.random.default_rng, range(60)):
        shown = design(23, rng, 3)
        scores = shown @ truth + rng.normal(0, noise, len(shown))
        tops.append(set(np.argsort(-(scores @ (shown - 0.5)))[:5]))
        stated.append(stability(shown, scores, paired=True))
    real = [len(a & b) / len(a | b) for a, b in itertools.pairwise(tops)]
    assert np.mean(stated) == pytest.approx(np.mean(real), abs=0.1)


def test_too_few_samples_claim_no_stability():
    shown = design(23, 0)[:20]
    assert stability(shown, shown @ np.arange(23.0), paired=True) == 0


@pytest.mark.parametrize("seed", range(3))
def test_later_blocks_cancel_what_three_regions_lend_to_a_fourth(seed):
    fours = list(itertools.combinations(range(15), 4))
    one, six = ((2.0 * design(15, seed, n) - 1)[:, fours].prod(2).mean(0) for n in (1, 6))
    assert six @ six < (one @ one) / 6 / 2  # blocks that were drawn apart would leave a sixth


def test_the_surrogates_are_those_of_the_lime_package():
    from lime.lime_base import LimeBase

    shown, rng = design(11, 0, 3)[:70], np.random.default_rng(0)
    scores = shown @ rng.normal(size=(11, 2)) + rng.normal(size=(70, 2))
    for column, (weights, fit) in enumerate(zip(*ridge(shown, scores), strict=True)):
        _, found, theirs, _ = LimeBase(np.ones_like).explain_instance_with_data(
            shown.astype(float), scores, np.zeros(70), column, 11, "none"
        )
        assert weights == pytest.approx([weight for _, weight in sorted(found)])
        assert fit == pytest.approx(theirs)
