"""The products behind every rule: each choice of one focal set per expert.

An item pays only for the sets that its experts used. Items whose experts used equally many are
computed together, with the items along the last axis, in pieces that fit the processor's cache.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hybrid.belief.frame import Sets
from hybrid.belief.masses import Values
from hybrid.core.errors import HybridError

MAX_CHOICES_PER_ITEM = 5_000_000
MAX_CHOICES = 2_000_000_000
MAX_RESULT_CELLS = 100_000_000
PIECE = 1 << 17

Rows = NDArray[np.intp]


class Focal(NamedTuple):
    """Masses without their frame: (columns,) sets and (items, columns) values."""

    sets: Sets
    values: Values


def intersect(panel: Sequence[Focal], *, share_conflict: bool = False) -> Focal:
    """Give each product to the intersection of its sets.

    With `share_conflict`, a product whose sets have nothing in common goes back to those sets
    instead, in proportion to their masses.
    """
    blocks = []
    columns = np.empty(0, np.uint64)
    items = len(panel[0].values)
    for rows, experts in _pieces(panel):
        block = _intersect_piece(experts, share_conflict=share_conflict)
        blocks.append((rows, block))
        columns = np.union1d(columns, block.sets)
        if items * len(columns) > MAX_RESULT_CELLS:
            raise HybridError(
                f"The result needs over {len(columns):,} sets for each of {items:,} items, and "
                f"the limit is {MAX_RESULT_CELLS:,} masses. Fuse fewer items at a time."
            )
    values = np.zeros((items, len(columns)))
    for rows, block in blocks:
        values[rows[:, None], columns.searchsorted(block.sets)] = block.values
    return Focal(columns, values)


def _intersect_piece(experts: Sequence[tuple[Sets, Values]], *, share_conflict: bool) -> Focal:
    """Each expert is a pair of (focal sets, items) arrays."""
    common, product = experts[0]
    total, items = product, product.shape[1]
    for sets, values in experts[1:]:
        common = (common[:, None] & sets).reshape(-1, items)
        product = (product[:, None] * values).reshape(-1, items)
        if share_conflict:
            total = (total[:, None] + values).reshape(-1, items)
    clash = common == 0
    agreed = np.flatnonzero(~clash)
    parts = [(common.ravel()[agreed], product.ravel()[agreed], agreed % items)]
    lost, every = product * clash, np.arange(items)
    if share_conflict:
        lost /= total
        for sets, values in experts:
            lost = lost.reshape(len(sets), -1, items)
            returned = values * lost.sum(axis=1)
            parts.append((sets.ravel(), returned.ravel(), np.tile(every, len(sets))))
            lost = lost.sum(axis=0)
    else:
        parts.append((np.zeros(items, common.dtype), lost.sum(axis=0), every))
    sets, values, rows = map(np.concatenate, zip(*parts, strict=True))
    columns, places = _number(sets)
    cells: Any = np.bincount(rows * len(columns) + places, values, items * len(columns))
    return Focal(columns.astype(np.uint64), cells.reshape(items, -1))


def _number(sets: Sets) -> tuple[Sets, Rows]:
    """The distinct sets, and each set's place among them. Small frames need no sorting."""
    if sets.itemsize > 2:
        return np.unique(sets, return_inverse=True)
    wide = sets.astype(np.intp)
    used = np.bincount(wide) > 0
    return np.flatnonzero(used).astype(sets.dtype), (used.cumsum() - 1)[wide]


def _pieces(panel: Sequence[Focal]) -> Iterator[tuple[Rows, list[tuple[Sets, Values]]]]:
    """Yield some items' rows, and their experts' focal sets and masses."""
    items = len(panel[0].values)
    if not items:
        return
    used = [expert.values > 0 for expert in panel]
    counts = np.stack([each.sum(axis=1) for each in used])
    _refuse_if_too_large(counts)
    narrow = np.min_scalar_type(max(expert.sets.max() for expert in panel))
    sets, values = [], []
    for expert, each in zip(panel, used, strict=True):
        at = np.flatnonzero(each)
        sets.append(expert.sets.astype(narrow)[at % len(expert.sets)])
        values.append(expert.values.ravel()[at])
    all_sets, all_values = np.concatenate(sets), np.concatenate(values)
    starts = counts.cumsum().reshape(counts.shape) - counts
    # The rules are symmetric, so ordering each item's experts makes more items alike.
    order = counts.argsort(axis=0)
    counts, starts = np.take_along_axis(counts, order, 0), np.take_along_axis(starts, order, 0)
    alike = np.lexsort(counts)
    for group in np.split(alike, np.flatnonzero(np.diff(counts[:, alike]).any(axis=0)) + 1):
        sizes = counts[:, group[0]]
        step = max(PIECE // int(sizes.prod()), 1)
        for rows in np.split(group, range(step, len(group), step)):
            places = (
                start + np.arange(size)[:, None]
                for start, size in zip(starts[:, rows], sizes, strict=True)
            )
            yield rows, [(all_sets[at], all_values[at]) for at in places]


def _refuse_if_too_large(counts: Rows) -> None:
    powers = np.log10(counts).sum(axis=0)
    if powers.max() > np.log10(MAX_CHOICES_PER_ITEM):
        size, limit = f"10^{powers.max():.1f} products for one item", MAX_CHOICES_PER_ITEM
    elif (total := (10**powers).sum()) > MAX_CHOICES:
        size, limit = f"{total:,.0f} products in all", MAX_CHOICES
    else:
        return
    fix = "the dempster or dubois-prade rule, which take large panels"
    raise HybridError(
        f"These opinions are too large to fuse: they need {size}, and the limit is {limit:,}. "
        f"Use {fix if len(counts) > 2 else 'fewer items at a time, or fewer unions of classes'}."
    )
