"""A CSV file of opinions: `item,annotator,label`, and `mass` unless they are plain labels."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hybrid.annotations.shapes import flag_key
from hybrid.belief import Frame
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.tables import Row, read_table
from hybrid.fusion.method import CERTAINTY, LabelSets, Method, fold

COLUMNS = ("item", "annotator", "label")
ROUNDING = 0.0101  # 0.67 + 0.17 + 0.17 is a sum of one, rounded

log = logging.getLogger(__name__)

Opinion = dict[int, float]  # the mass on each set


@dataclass(frozen=True)
class Opinions:
    """`said[item][expert's place]` sums to one. An expert who skipped an item has no entry."""

    frame: Frame
    experts: Sequence[str]
    said: dict[str, dict[int, Opinion]]


def read_opinions(path: Path, method: Method) -> Opinions:
    table = read_table(path, required=COLUMNS, aliases={"expert": "annotator", "class": "label"})
    weighed = "mass" in table.columns
    if not weighed and (unread := set(table.columns) - set(COLUMNS)):
        log.warning(
            '%s: with no column "mass", each label is certain. Not read: %s.',
            path,
            ", ".join(sorted(unread)),
        )
    if not any(row["label"] for row in table):
        raise HybridError(f"{path}: there is no opinion with a label under the header.")
    first_use = {row["label"]: row for row in reversed(table.rows)}
    try:
        label_sets = LabelSets(sorted(first_use, key=lambda label: first_use[label].line), method)
    except UsageError:
        raise
    except HybridError as error:
        raise HybridError(f"{path}: {error}") from error
    sets = {label: _set(row, label_sets) for label, row in first_use.items()}
    experts: dict[str, tuple[int, str]] = {}
    items: dict[str, str] = {}
    said: dict[str, dict[int, Opinion]] = {}
    lines: dict[tuple[str, int, str], int] = {}
    for row in table:
        item, name, label = row["item"], row["annotator"], row["label"]
        if not (item and name):
            raise row.error(
                f"it has no {'annotator' if item else 'item'}. Fill it in on every row."
            )
        item = items.setdefault(fold(item), item)
        expert, _ = experts.setdefault(fold(name), (len(experts), name))
        spelt = "|".join(sorted(map(fold, label.split("|"))))
        if (line := lines.setdefault((item, expert, spelt), row.line)) != row.line:
            raise row.error(
                f"{name} already gave {label} a mass for {item}, on line {line}. Keep one."
            )
        opinion = said.setdefault(item, {}).setdefault(expert, {})
        opinion[sets[label]] = opinion.get(sets[label], 0) + (_mass(row) if weighed else 1)
        if (total := sum(opinion.values())) > 1 + ROUNDING:
            raise row.error(
                f"{name}'s masses for {item} sum to {total:g}, which is over 1. Lower them."
            )
    short = [
        _complete(each, label_sets.frame) for panel in said.values() for each in panel.values()
    ]
    if any(short) and len(label_sets.frame) == 1:
        raise HybridError(
            f"{path}: its only class is {label_sets.frame.classes[0]}, so doubt has nowhere to go. "
            "List all the classes with --classes."
        )
    if any(short):
        log.info("%d of %d opinions sum to under 1; the rest is ignorance.", sum(short), len(short))
    return Opinions(label_sets.frame, [name for _, name in experts.values()], said)


def _set(row: Row, label_sets: LabelSets) -> int:
    try:
        return label_sets.parse(row["label"])
    except HybridError as error:
        raise row.error(str(error)) from error


def _mass(row: Row) -> float:
    mass = CERTAINTY.get(flag_key(row["mass"])) or row.number("mass", small=True)
    if mass is None or not 0 <= mass <= 1:
        raise row.error(
            f'mass is "{row["mass"]}". Write a number from 0 to 1, a percentage such as 60%, or '
            f"one of: {', '.join(CERTAINTY)}."
        )
    return mass


def _complete(opinion: Opinion, frame: Frame) -> bool:
    """Make the masses sum to one. Returns whether more than rounding was left to ignorance."""
    total = sum(opinion.values())
    if total < 1 - 1e-9:
        opinion[frame.whole] = opinion.get(frame.whole, 0) + 1 - total
    else:
        opinion.update({chosen: mass / total for chosen, mass in opinion.items()})
    return total < 1 - ROUNDING
