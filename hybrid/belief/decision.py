"""From masses to a score for each class, and to a decision."""

import numpy as np
from numpy.typing import NDArray

from hybrid.belief.frame import Sets
from hybrid.belief.masses import Masses, Values
from hybrid.core.errors import UsageError, suggest

UNDECIDED = -1
TIE = 1e-9  # scores this close, as a share of the best, differ by rounding alone


def belief(masses: Masses, sets: Sets | None = None) -> Values:
    """(items, sets): the mass that commits to each set. By default the sets are the classes."""
    focal = masses.sets[:, None]
    asked = masses.frame.singletons if sets is None else sets
    return masses.values @ ((focal & asked == focal) & (focal != 0))


def plausibility(masses: Masses, sets: Sets | None = None) -> Values:
    """(items, sets): the mass that does not rule each set out."""
    asked = masses.frame.singletons if sets is None else sets
    return masses.values @ (masses.sets[:, None] & asked != 0)


def pignistic(masses: Masses) -> Values:
    """(items, classes): each mass spread evenly over its set. All zero in total conflict."""
    members = masses.sets[:, None] & masses.frame.singletons != 0
    return normalised(masses.values @ normalised(members.astype(np.float64)))


CRITERIA = {"pignistic": pignistic, "belief": belief, "plausibility": plausibility}


def decide(masses: Masses, by: str = "pignistic") -> NDArray[np.intp]:
    """Each item's best class, as its place in the frame. UNDECIDED where none is best alone."""
    if by not in CRITERIA:
        raise UsageError(f'There is no criterion "{by}". {suggest(by, CRITERIA)}')
    best = _leaders(CRITERIA[by](masses))  # type: ignore[operator]
    return np.where(best.sum(axis=1) == 1, best.argmax(axis=1), UNDECIDED)


def preferred(scores: Values) -> Values:
    """A vote for each row's best class. A tie splits it, and a tie of all classes withholds it."""
    best = _leaders(scores)
    return normalised((best & ~best.all(axis=1, keepdims=True)).astype(np.float64))


def _leaders(scores: Values) -> NDArray[np.bool_]:
    """Where each row has its highest score, if that is above zero."""
    return scores > scores.max(axis=1, keepdims=True) * (1 - TIE)


def normalised(values: Values) -> Values:
    """Rows scaled to sum to one. A row of zeros stays as it is."""
    totals = values.sum(axis=1, keepdims=True)
    return values / np.where(totals > 0, totals, 1)
