"""How a panel's words become masses, and its masses one opinion."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hybrid import belief
from hybrid.annotations.shapes import CERTAINTIES
from hybrid.belief import Frame, Masses
from hybrid.belief.frame import IGNORANCE, UNION
from hybrid.belief.masses import Values
from hybrid.core.errors import HybridError, UsageError, suggest

CERTAINTY = dict(zip(CERTAINTIES, (2 / 3, 1 / 2, 1 / 3), strict=True))


@dataclass(frozen=True)
class Method:
    """`meanings` lets a label stand for others, as in {"cobble": "rock|sand", "shadow": "*"}.

    `classes` fixes the frame; without it, the frame is the classes that the experts used.
    """

    rule: str = "pcr6"
    decide_by: str = "pignistic"
    reliability: Mapping[str, float] = field(default_factory=dict)
    meanings: Mapping[str, str] = field(default_factory=dict)
    classes: Sequence[str] = ()
    learns_reliability: bool = False

    def reliabilities(self, experts: Sequence[str]) -> Values:
        places = {fold(name): place for place, name in enumerate(experts)}
        shares = np.ones(len(experts))
        for name, share in self.reliability.items():
            if fold(name) not in places:
                raise UsageError(f'There is no expert "{name}". {suggest(name, experts)}')
            if not 0 <= share <= 1:
                raise UsageError(f"{name} has the reliability {share:g}. Give one from 0 to 1.")
            shares[places[fold(name)]] = share
        return shares


@dataclass(frozen=True)
class PanelOpinion:
    """What a panel makes of some items."""

    masses: Masses
    conflict: Values
    decisions: NDArray[np.intp]


def combine_panel(
    panel: Sequence[Masses], reliability: Iterable[ArrayLike], method: Method
) -> PanelOpinion:
    weighed = [belief.discount(*each) for each in zip(panel, reliability, strict=True)]
    fused = belief.combine(weighed, method.rule)
    return PanelOpinion(fused, belief.conflict(weighed), belief.decide(fused, method.decide_by))


class LabelSets:
    """The frame, and the set that each of the experts' labels stands for. Case does not matter."""

    def __init__(self, labels: Iterable[str], method: Method, *, known: Sequence[str] = ()) -> None:
        """`known` are the names that may be used, if not just any; `method.classes` replaces it."""
        self._meanings = {fold(name): meaning for name, meaning in method.meanings.items()}
        self._known = method.classes or known
        used = [name for label in labels for name in _names(label)]
        meant = [name for meaning in method.meanings.values() for name in _names(meaning)]
        self._spellings = {fold(name): name for name in reversed([*self._known, *used, *meant])}
        for name in method.meanings:
            if fold(name) not in self._spellings:
                raise UsageError(f'No expert uses "{name}". {suggest(name, self._spellings)}')
        if self._known:
            self._spellings = {fold(name): name for name in self._known}
        in_use = {fold(name) for name in (*method.classes, *used, *meant)}
        in_use -= self._meanings.keys() - {fold(name) for name in meant}
        self.frame = Frame(name for key, name in self._spellings.items() if key in in_use)

    def parse(self, label: str) -> int:
        chosen = 0
        for part in label.split(UNION):
            for name in self._meanings.get(fold(part), part).split(UNION):
                chosen |= self._single(name.strip())
        return chosen

    def _single(self, name: str) -> int:
        if name == IGNORANCE:
            return self.frame.whole
        if not name:
            raise HybridError(
                f'a class is missing. Write one, a union such as a|b, or "{IGNORANCE}".'
            )
        if fold(name) not in self._spellings:
            raise HybridError(f'there is no class "{name}". {suggest(name, self._known)}')
        parts = re.split(r" or |[,;/+\u222a]", name)
        if not self._known and len(parts) > 1 and all(fold(p) in self._spellings for p in parts):
            raise HybridError(
                f'"{name}" could be one class or a union. Write '
                f"{UNION.join(map(str.strip, parts))}, or list the classes with --classes."
            )
        return self.frame.parse(self._spellings[fold(name)])


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A name without the differences that typing makes."""
    plain = unicodedata.normalize("NFKC", name).casefold().replace("_", " ")
    return " ".join(plain.split()).rstrip(".\0")


def _names(label: str) -> list[str]:
    return [name for name in map(str.strip, label.split(UNION)) if name not in ("", IGNORANCE)]
