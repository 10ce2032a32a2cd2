import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hybrid.explanation.sampling import balanced_block, stability


@given(st.integers(1, 127), st.integers(0, 2**32 - 1))
def test_any_two_regions_are_shown_together_and_apart_equally_often(regions, seed):
    signs = 2 * balanced_block(regions, np.random.default_rng(seed)).astype(int) - 1
    assert np.array_equal(signs.T @ signs, len(signs) * np.eye(regions))
    assert np.array_equal(signs[::2], -signs[1::2])


def test_another_seed_gives_other_samples():
    first, second = (balanced_block(23, np.random.default_rng(seed)) for seed in (0, 1))
    assert not {row.tobytes() for row in first} & {row.tobytes() for row in second}


def test_what_two_regions_do_together_adds_no_noise():
    rng = np.random.default_rng(0)
    shown = np.vstack([balanced_block(23, rng) for _ in range(2)])
    scores = shown @ np.arange(23.0) + 50 * (shown[:, 0] ^ shown[:, 1])
    assert stability(shown, scores, paired=True) == 1


@pytest.mark.parametrize("noise", [0.3, 1.0, 3.0])
def test_stated_stability_is_near_the_overlap_that_seeds_really_have(noise):
    truth, tops, stated = 2 * 0.75 ** np.arange(23), [], []
    for rng in map(np.random.default_rng, range(60)):
        shown = np.vstack([balanced_block(23, rng) for _ in range(3)])
        scores = shown @ truth + rng.normal(0, noise, len(shown))
        tops.append(set(np.argsort(-(scores @ (shown - 0.5)))[:5]))
        stated.append(stability(shown, scores, paired=True))
    real = [len(a & b) / len(a | b) for a, b in itertools.pairwise(tops)]
    assert np.mean(stated) == pytest.approx(np.mean(real), abs=0.1)


def test_too_few_samples_claim_no_stability():
    shown = balanced_block(23, np.random.default_rng(0))[:20]
    assert stability(shown, shown @ np.arange(23.0), paired=True) == 0
