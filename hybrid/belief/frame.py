"""The classes that experts choose among. A set of classes is an integer, with a bit for each."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hybrid.core.errors import HybridError, suggest

MAX_CLASSES = 32  # Dubois-Prade keeps two sets in one 64-bit word
UNION = "|"
IGNORANCE = "*"

Sets = NDArray[np.uint64]


@dataclass(frozen=True, init=False)
class Frame:
    """Classes that exclude each other, in alphabetical order."""

    classes: tuple[str, ...]

    def __init__(self, classes: Iterable[str]) -> None:
        ordered = tuple(sorted(set(classes), key=lambda name: (name.casefold(), name)))
        if not 1 <= len(ordered) <= MAX_CLASSES:
            raise HybridError(
                f"There are {len(ordered):,} classes, and fusion takes 1 to {MAX_CLASSES}. "
                "Merge classes, or fuse unrelated questions apart."
            )
        object.__setattr__(self, "classes", ordered)

    def __len__(self) -> int:
        return len(self.classes)

    @property
    def whole(self) -> int:
        """The set of all classes, which stands for ignorance."""
        return (1 << len(self)) - 1

    @property
    def singletons(self) -> Sets:
        return np.uint64(1) << np.arange(len(self), dtype=np.uint64)

    def parse(self, label: str) -> int:
        """`rock`, `rock|sand`, `*` for all classes, or no text for the empty set."""
        chosen = 0
        for name in filter(None, map(str.strip, label.split(UNION))):
            if name != IGNORANCE and name not in self.classes:
                raise HybridError(f'There is no class "{name}". {suggest(name, self.classes)}')
            chosen |= self.whole if name == IGNORANCE else 1 << self.classes.index(name)
        return chosen

    def label(self, chosen: int) -> str:
        return UNION.join(name for bit, name in enumerate(self.classes) if int(chosen) >> bit & 1)
