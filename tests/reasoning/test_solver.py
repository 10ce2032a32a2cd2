"""The solver and the diagrams, against going through every cell."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hybrid.core.facts import LEVELS, Variable
from hybrid.reasoning.formulas import FALSE, TRUE, all_of, any_of, inside, mask_of, values_of
from hybrid.reasoning.solver import Solver, TooTangled
from hybrid.reasoning.space import FactSpace
from hybrid.reasoning.theory import Axis
from hybrid.workbench.regions import FactGrid

SIZES = (4, 4, 4)
CELLS = list(product(*map(range, SIZES)))
SPACE = FactSpace([Axis(Variable(name, "cue", LEVELS), ((),) * 4) for name in "abc"])


def joining(parts):
    """Each is a formula with the cells in which it should hold."""
    lists = st.lists(parts, min_size=2, max_size=3).map(lambda each: [*zip(*each, strict=True)])
    return st.one_of(
        lists.map(lambda each: (all_of(each[0]), set.intersection(*each[1]))),
        lists.map(lambda each: (any_of(each[0]), set.union(*each[1]))),
        parts.map(lambda each: (~each[0], {*CELLS} - each[1])),
    )


tests = st.builds(
    lambda axis, own: (inside({axis: mask_of(own, 4)}), {c for c in CELLS if c[axis] in own}),
    st.integers(0, 2),
    st.sets(st.integers(0, 3), min_size=1, max_size=3),
)
formulas = st.recursive(tests, joining, max_leaves=12)


def cells_of(box, start=None):
    own = [
        values_of(box[n], 4) if n in box else start[n : n + 1] if start else range(4)
        for n in range(3)
    ]
    return set(product(*own))


@given(formulas)
def test_counts_examples_and_hulls(drawn):
    (formula, cells), solver = drawn, Solver(SIZES)
    assert {cell for cell in CELLS if formula.holds(cell)} == cells
    assert solver.count(formula) == len(cells)
    assert cells_of(solver.example(formula)) <= cells if cells else not solver.can(formula)
    hull = [values_of(mask, 4) for mask in solver.hull(formula)]
    assert hull == [sorted({cell[n] for cell in cells}) for n in range(3)]


@given(formulas, st.sampled_from(CELLS))
def test_the_nearest_cells_are_all_found(drawn, start):
    formula, cells = drawn
    distances = {cell: sum(a != b for a, b in zip(cell, start, strict=True)) for cell in cells}
    found = {cell for way in Solver(SIZES).nearest(formula, start) for cell in cells_of(way, start)}
    assert found == {cell for cell in cells if distances[cell] == min(distances.values())}


@given(formulas)
def test_a_diagram_sums_the_probability_of_each_leaf(drawn):
    formula, cells = drawn
    diagram = Solver(SIZES).diagram((formula,), lambda rest: {FALSE: 0, TRUE: 1}.get(rest[0]))
    weights = np.random.default_rng(0).dirichlet([1] * 4, (2, 3))
    expected = sum((weights[:, [0, 1, 2], cell].prod(1) for cell in cells), np.zeros(2))
    assert (
        pytest.approx(np.array([1 - expected, expected]))
        == diagram.probabilities(weights.reshape(2, 12), 2).T
    )
    assert {cell for cell in CELLS if diagram.where(1).holds(cell)} == cells


@given(formulas, st.booleans())
def test_regions_cover_exactly_the_formula(drawn, overlap):
    formula, cells = drawn
    regions = list(FactGrid(SPACE).regions(formula, overlap=overlap))
    covered = [
        tuple(map(LEVELS.index, values))
        for each in regions
        for values in product(*(each.values.get(name, LEVELS) for name in "abc"))
    ]
    assert set(covered) == cells
    assert overlap or len(covered) == len(cells) == sum(each.combinations for each in regions)


def test_a_summary_says_once_what_its_cases_share():
    either = inside({0: mask_of([2, 3], 4)}) | inside({1: mask_of([0], 4)})
    said = FactGrid(SPACE).summary(either & inside({2: mask_of([3], 4)}), 3)
    assert said == "c is three, where a is at least two, or b is zero"


def test_the_solver_stops_at_its_limit():
    same = any_of(inside({0: 1 << n, 1: 1 << n, 2: 1 << n}) for n in range(3))
    with pytest.raises(TooTangled):
        Solver(SIZES, steps=3).count(same)
