"""How far each expert agrees with the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hybrid import belief
from hybrid.belief import Masses
from hybrid.belief.decision import preferred
from hybrid.belief.masses import Values


@dataclass(frozen=True)
class ExpertAgreement:
    expert: str
    opinions: int  # the items or images that they labelled
    agreement: float | None  # how often their choice is the others'; None if never compared
    auto_conflict: float
    reliability: Mapping[str, float] | None = None  # by class, if it was learnt


def compare_experts(panel: Sequence[Masses]) -> Values:
    """(experts, items, 4): whether they agree, were compared, their auto-conflict, and a one.

    An expert is held against the others' mean pignistic probability, to which they add nothing
    themselves. An item on which they, or all the others, prefer no class is not compared.
    """
    chances = np.stack([belief.pignistic(expert) for expert in panel])
    rows = []
    for expert, own, rest in zip(panel, chances, chances.sum(axis=0) - chances, strict=True):
        choice, favoured = preferred(own), preferred(rest.round(12)) > 0
        compared = choice.any(axis=1) & favoured.any(axis=1)
        agrees = (choice * favoured).sum(axis=1)
        rows.append([agrees, compared, belief.auto_conflict(expert), np.ones(len(expert))])
    return np.moveaxis(np.array(rows), 1, 2)


def agreements(
    experts: Sequence[str], totals: Values, opinions: ArrayLike
) -> list[ExpertAgreement]:
    """From each expert's sums of `compare_experts`."""
    return [
        ExpertAgreement(name, count, agreed / compared if compared else None, inner / (items or 1))
        for name, count, (agreed, compared, inner, items) in zip(
            experts, np.asarray(opinions).tolist(), totals.tolist(), strict=True
        )
    ]
