"""Rules that combine a panel: one `Masses` per expert, over the same frame and items."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from hybrid.belief.decision import normalised, pignistic, preferred
from hybrid.belief.frame import Frame
from hybrid.belief.masses import Masses, Values
from hybrid.belief.products import Focal, intersect
from hybrid.core.errors import HybridError, UsageError, suggest

Panel = Sequence[Masses]


def conjunctive(panel: Panel) -> Masses:
    """Each product goes to the intersection. What lands on the empty set is the conflict."""
    frame, experts = _unpack(panel)
    return Masses(frame, *reduce(_conjoin, experts))


def dempster(panel: Panel) -> Masses:
    """The conjunctive rule, scaled to leave out the conflict.

    In total conflict nothing is left to scale, and the whole mass stays on the empty set.
    """
    frame, experts = _unpack(panel)

    def step(fused: Focal, expert: Focal) -> Focal:
        # Scaling at each step keeps a large panel's products from rounding to zero.
        sets, values = _conjoin(fused, expert)
        agreed = normalised(values * (sets != 0))
        return Focal(sets, np.where(agreed.any(axis=1, keepdims=True), agreed, values))

    vacuous = Focal(np.array([frame.whole], np.uint64), np.ones((len(panel[0]), 1)))
    return Masses(frame, *reduce(step, experts, vacuous))


def dubois_prade(panel: Panel) -> Masses:
    """A product whose sets have nothing in common goes to their union."""
    frame, experts = _unpack(panel)
    width, whole = np.uint64(len(frame)), np.uint64(frame.whole)
    # A union is the complement of an intersection of complements. With each set's complement in
    # the upper bits, one conjunctive pass finds both, in time linear in the number of experts.
    doubled = (Focal(sets | (sets ^ whole) << width, values) for sets, values in experts)
    both, values = reduce(_conjoin, doubled)
    common, union = both & whole, both >> width ^ whole
    return Masses.gather(frame, np.where(common != 0, common, union), values)


def pcr6(panel: Panel) -> Masses:
    """A product whose sets have nothing in common goes back to them, in proportion to mass."""
    frame, experts = _unpack(panel)
    return Masses(frame, *intersect(experts, share_conflict=True))


def vote(panel: Panel) -> Masses:
    """The baseline: each class's share of the votes, whatever the experts' doubt.

    An expert votes for the class of highest pignistic probability. A tie splits the vote, and a
    tie of all classes is an abstention. Where all abstain, the result is ignorance.
    """
    frame, _ = _unpack(panel)
    votes = np.sum([preferred(pignistic(expert)) for expert in panel], axis=0)
    values = np.column_stack([normalised(votes), ~votes.any(axis=1)])
    return Masses.gather(frame, [*frame.singletons.tolist(), frame.whole], values)


RULES: dict[str, Callable[[Panel], Masses]] = {
    "conjunctive": conjunctive,
    "dempster": dempster,
    "dubois-prade": dubois_prade,
    "pcr6": pcr6,
    "vote": vote,
}


def combine(panel: Panel, rule: str = "pcr6") -> Masses:
    if rule not in RULES:
        raise UsageError(f'There is no rule "{rule}". {suggest(rule, RULES)}')
    return RULES[rule](panel)


def conflict(panel: Panel) -> Values:
    """How much each item's experts contradict each other, from 0 to 1, whichever rule is used."""
    return conjunctive(panel)[""]


def auto_conflict(expert: Masses, order: int = 3) -> Values:
    """The conflict of an expert with copies of themselves: the part that is no disagreement."""
    return conflict([expert] * order)


def _conjoin(first: Focal, second: Focal) -> Focal:
    return intersect([first, second])


def _unpack(panel: Panel) -> tuple[Frame, list[Focal]]:
    if len({(expert.frame, len(expert)) for expert in panel}) != 1:
        found = "; ".join(f"{len(each)} of {each.frame.label(each.frame.whole)}" for each in panel)
        raise HybridError(
            "A panel needs at least one expert, and the same items and classes for each. "
            f"This one has: {found or 'none'}. Pass one Frame to every `Masses.of`."
        )
    # Rows may miss one by the tolerance, which a large panel would multiply past it.
    return panel[0].frame, [Focal(each.sets, normalised(each.values)) for each in panel]
