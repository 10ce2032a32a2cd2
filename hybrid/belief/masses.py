"""One source's mass functions, for many items."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hybrid.belief.frame import IGNORANCE, UNION, Frame, Sets
from hybrid.core.errors import HybridError

TOLERANCE = 1e-6  # single precision passes

Values = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Masses:
    """`values[item, column]` is the mass on `sets[column]`, and each row sums to one.

    Only the sets in use have a column, so a large frame costs nothing by itself.
    """

    frame: Frame
    sets: Sets
    values: Values

    def __post_init__(self) -> None:
        if self.values.shape[1:] != self.sets.shape or (self.sets > self.frame.whole).any():
            raise HybridError(
                f"Masses of shape {self.values.shape} do not fit {len(self.sets)} sets of the "
                f"classes {', '.join(self.frame.classes)}. Give a row per item, a column per set."
            )
        wrong = ~(abs(self.values.sum(axis=1) - 1) <= TOLERANCE)
        if wrong.any() or self.values.min(initial=0) < 0:
            item = int((wrong | (self.values < 0).any(axis=1)).argmax())
            raise HybridError(
                f"Item {item} has the masses {self.values[item].round(6).tolist()}. Masses are "
                f'from 0 to 1 and sum to 1: put what is left on "{IGNORANCE}", for ignorance.'
            )

    @classmethod
    def of(cls, masses: Mapping[str, ArrayLike], frame: Frame | None = None) -> "Masses":
        """From labels such as `rock` or `rock|sand`, each with one mass or one per item.

        The frame is by default the classes that the labels name.
        """
        if frame is None:
            names = {name.strip() for label in masses for name in label.split(UNION)}
            frame = Frame(names - {"", IGNORANCE})
        columns = np.broadcast_arrays(*(np.atleast_1d(each) for each in masses.values()))
        return cls.gather(frame, [frame.parse(label) for label in masses], np.stack(columns, 1))

    @classmethod
    def gather(cls, frame: Frame, sets: ArrayLike, values: ArrayLike) -> "Masses":
        """From (items, sets) values, adding up the columns of a set that stands more than once."""
        sets, values = np.asarray(sets, np.uint64), np.asarray(values, np.float64)
        order = sets.argsort()
        distinct, starts = np.unique(sets[order], return_index=True)
        return cls(frame, distinct, np.add.reduceat(values[:, order], starts, axis=1))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, label: str) -> Values:
        """Each item's mass on one set."""
        return self.values[:, self.sets == self.frame.parse(label)].sum(axis=1)

    def power_set(self) -> Values:
        """(items, 2 ** classes), where a column's number is its set."""
        dense = np.zeros((len(self), self.frame.whole + 1))
        dense[:, self.sets] = self.values
        return dense


def discount(masses: Masses, reliability: ArrayLike) -> Masses:
    """Keep a share of each mass, one share or one per item. The rest becomes ignorance."""
    kept = np.broadcast_to(np.asarray(reliability, np.float64), len(masses))[:, None]
    if not ((kept >= 0) & (kept <= 1)).all():
        raise HybridError(f"A reliability is from 0 to 1, not {reliability!r}.")
    sets = [*masses.sets.tolist(), masses.frame.whole]
    return Masses.gather(masses.frame, sets, np.hstack([masses.values * kept, 1 - kept]))
