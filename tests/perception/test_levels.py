import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hybrid.core.facts import LEVELS, Variable
from hybrid.perception.levels import covered, level_probabilities

CUTS = (0.05, 0.2, 0.5)
shares = st.floats(0, 1)
spreads = st.lists(st.floats(0.001, 0.5), min_size=3, max_size=3)


@pytest.mark.parametrize(
    ("coverage", "level"),
    [
        (0.4025, "two"),
        (0.1419, "one"),
        (0.2254, "two"),
        (0.0525, "one"),
        (0, "zero"),
        (0.5, "three"),
    ],
)
def test_the_published_worked_levels_hold(coverage, level):
    assert Variable("mud", "cue", LEVELS, CUTS).value_at(coverage) == level


@given(shares, spreads)
def test_level_probabilities_are_a_distribution(coverage, spread):
    chances = level_probabilities(coverage, CUTS, spread)
    assert chances.min() >= 0
    assert chances.sum() == pytest.approx(1)


@given(shares, shares, spreads)
def test_more_coverage_never_makes_a_lower_level_likelier(first, second, spread):
    less, more = level_probabilities(sorted([first, second]), CUTS, spread).cumsum(axis=-1)
    assert (more <= less + 1e-9).all()


def test_faint_doubt_everywhere_is_no_coverage():
    assert covered(np.full((56, 56), 0.2, np.float32)).sum() == 0
