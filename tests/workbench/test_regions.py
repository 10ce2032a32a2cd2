from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hybrid.core.facts import LEVELS, Variable
from hybrid.workbench.regions import Grid

VARIABLES = [Variable(name, "cue", LEVELS) for name in "abc"]
GRID = Grid(VARIABLES, [(0, 1, 2, 3), (0, 1, 1, 2), (0, 0, 0, 1)])


@given(arrays(bool, (4, 3, 2)), st.booleans())
def test_regions_cover_exactly_the_masked_combinations(mask, overlap):
    regions = list(GRID.regions(mask, overlap=overlap))
    covered = [
        values
        for each in regions
        for values in product(*(each.values.get(name, LEVELS) for name in "abc"))
    ]
    expected = {
        tuple(LEVELS[n] for n in places) for places in np.argwhere(mask[np.ix_(*GRID.groups)])
    }
    assert set(covered) == expected
    assert GRID.count(mask) == len(expected)
    assert overlap or len(covered) == len(expected) == sum(each.combinations for each in regions)


def test_a_summary_says_once_what_its_cases_share():
    mask = np.zeros((4, 3, 2), bool)
    mask[2:, :, 1] = mask[:, 0, 1] = True
    assert GRID.summary(mask, 3) == "c is three, where a is at least two, or b is zero"
