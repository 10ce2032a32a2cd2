"""Belief functions over many items at once: masses, combination rules and decisions."""

from hybrid.belief.combination import (
    RULES,
    auto_conflict,
    combine,
    conflict,
    conjunctive,
    dempster,
    dubois_prade,
    pcr6,
    vote,
)
from hybrid.belief.decision import CRITERIA, UNDECIDED, belief, decide, pignistic, plausibility
from hybrid.belief.frame import Frame
from hybrid.belief.masses import Masses, discount

__all__ = [
    "CRITERIA",
    "RULES",
    "UNDECIDED",
    "Frame",
    "Masses",
    "auto_conflict",
    "belief",
    "combine",
    "conflict",
    "conjunctive",
    "decide",
    "dempster",
    "discount",
    "dubois_prade",
    "pcr6",
    "pignistic",
    "plausibility",
    "vote",
]
