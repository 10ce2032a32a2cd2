"""Fuses opinions on items, each with the experts who spoke of it."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice

import numpy as np

from hybrid import belief
from hybrid.belief import UNDECIDED, Frame, Masses
from hybrid.core.errors import HybridError
from hybrid.fusion.agreement import ExpertAgreement, agreements, compare_experts
from hybrid.fusion.method import Method, PanelOpinion, combine_panel
from hybrid.fusion.opinions import Opinion, Opinions

MAX_BATCH = 4096
ROOMY = 1024  # sets in one batch's result; past it, batches shrink
MAX_SETS = 8192

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FusedItem:
    """`mass` leaves out the empty set. `conflict` is the experts', whichever rule was used."""

    mass: Mapping[str, float]
    belief: Mapping[str, float]  # of each class, and of each union that has mass
    plausibility: Mapping[str, float]
    pignistic: Mapping[str, float]
    conflict: float
    decision: str | None  # None in a tie, and in total conflict


@dataclass(frozen=True)
class FusedItems:
    items: Mapping[str, FusedItem]
    experts: Sequence[ExpertAgreement]

    def to_dict(self) -> dict[str, dict[str, object]]:
        return {name: vars(item) for name, item in self.items.items()}


def fuse_items(opinions: Opinions, method: Method) -> FusedItems:
    said, count = opinions.said, len(opinions.experts)
    reliability, learnt = method.reliabilities(opinions.experts), None
    if method.learns_reliability:
        from hybrid.fusion.reliability import learn_reliability

        learnt = learn_reliability(opinions)
    fused: dict[str, FusedItem] = {}
    totals = np.zeros((count, 4))
    # The largest panels come first, so that one too large is refused before the work.
    by_size = sorted(said, key=lambda item: -len(said[item]))
    for _, alike in groupby(by_size, key=lambda item: len(said[item])):
        batch = 1
        while items := list(islice(alike, batch)):
            # A seat is whoever spoke first, second, ... of each item. An absent expert takes
            # none, because ignorance is not neutral in PCR6.
            seated = np.array([list(said[item]) for item in items]).T
            seats = zip(*(said[item].values() for item in items), strict=True)
            panel = [_as_masses(opinions.frame, seat) for seat in seats]
            kept = reliability[seated]
            if learnt is not None:
                kept *= (np.stack([belief.pignistic(each) for each in panel]) * learnt[seated]).sum(
                    2
                )
            combined = combine_panel(panel, kept, method)
            fused |= zip(items, _described(combined), strict=True)
            np.add.at(totals, seated, compare_experts(panel))
            # Items share their columns, so many items with rare unions would fill the memory.
            roomy = len(combined.masses.sets) <= ROOMY
            batch = min(batch * 2, MAX_BATCH) if roomy else max(batch // 2, 1)
    if lost := [name for name, item in fused.items() if not any(item.pignistic.values())]:
        log.warning(
            "The experts are in total conflict on %d item(s), such as %s, so the %s rule leaves "
            "no mass and no decision. The pcr6 and dubois-prade rules keep it.",
            *(len(lost), lost[0], method.rule),
        )
    experts = agreements(opinions.experts, totals, totals[:, -1].astype(int))
    if learnt is not None:
        by_class = (dict(zip(opinions.frame.classes, row, strict=True)) for row in learnt.tolist())
        experts = [
            replace(each, reliability=own) for each, own in zip(experts, by_class, strict=True)
        ]
    return FusedItems({item: fused[item] for item in said}, experts)


def _as_masses(frame: Frame, opinions: Sequence[Opinion]) -> Masses:
    columns = {chosen: column for column, chosen in enumerate(set[int]().union(*opinions))}
    values = np.zeros((len(opinions), len(columns)))
    for row, opinion in enumerate(opinions):
        for chosen, mass in opinion.items():
            values[row, columns[chosen]] = mass
    return Masses.gather(frame, list(columns), values)


def _described(combined: PanelOpinion) -> Iterator[FusedItem]:
    masses, frame = combined.masses, combined.masses.frame
    if len(masses.sets) > MAX_SETS:
        raise HybridError(
            f"These opinions are too large to fuse: the result has {len(masses.sets):,} unions of "
            f"classes, and the limit is {MAX_SETS:,}. Use fewer classes or fewer unions."
        )
    asked = np.setdiff1d(np.union1d(frame.singletons, masses.sets), np.uint64(0))
    asked = asked[np.bitwise_count(asked).argsort(kind="stable")]
    labels = np.array([frame.label(each) for each in asked], object)
    own = masses.values @ (masses.sets[:, None] == asked)
    scores = np.stack([own, belief.belief(masses, asked), belief.plausibility(masses, asked)], 1)
    shown = (own > 0) | (np.bitwise_count(asked) == 1)
    chances = belief.pignistic(masses).round(12).tolist()
    for row, decision in enumerate(combined.decisions.tolist()):
        names = labels[shown[row]].tolist()
        mass, sure, possible = (
            dict(zip(names, each, strict=True))
            for each in scores[row][:, shown[row]].round(12).tolist()
        )
        yield FusedItem(
            {name: each for name, each in mass.items() if each},
            sure,
            possible,
            dict(zip(frame.classes, chances[row], strict=True)),
            round(float(combined.conflict[row]), 12),
            None if decision == UNDECIDED else frame.classes[decision],
        )
