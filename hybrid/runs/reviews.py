"""What people decided. Reviews are added beside a record and never change or replace it."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from hybrid.core.errors import HybridError
from hybrid.runs.decisions import Action, Review
from hybrid.runs.run import Run


def add_review(
    run: Run,
    record: int,
    *,
    reviewer: str,
    action: Action,
    label: str | None = None,
    facts: Mapping[str, str] | None = None,
    comment: str = "",
) -> Review:
    """On disk when it returns. `accept` without a label takes the record's present one."""
    with run.transaction() as db:
        stored = run.entry(record).record
        label = label or (stored.label if action == "accept" else None)
        corrected = json.dumps(dict(facts or {}))
        added = db.execute(
            "INSERT INTO reviews (record, reviewer, time, action, label, facts, comment,"
            " machine_label) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (record, reviewer, _now(), action, label, corrected, comment, stored.label),
        )
        run.update(record, stored)
        return _stored(run, added.lastrowid)


def undo(run: Run, review: int) -> Review:
    """Take a review back. It stays in the history."""
    with run.transaction() as db:
        db.execute(
            "UPDATE reviews SET undone = ? WHERE id = ? AND undone IS NULL", (_now(), review)
        )
        undone = _stored(run, review)
        run.update(undone.record, run.entry(undone.record).record)
    return undone


def reviews_of(run: Run, record: int) -> list[Review]:
    """Oldest first, with those that were taken back."""
    rows = run.query("SELECT * FROM reviews WHERE record = ? ORDER BY id", (record,))
    return [_review(row) for row in rows]


def all_reviews(run: Run) -> dict[int, list[Review]]:
    """Each record's reviews, for the records that have any."""
    found: dict[int, list[Review]] = {}
    for review in map(_review, run.query("SELECT * FROM reviews ORDER BY id")):
        found.setdefault(review.record, []).append(review)
    return found


def _stored(run: Run, id: int | None) -> Review:
    rows = run.query("SELECT * FROM reviews WHERE id = ?", (id,))
    if not rows:
        raise HybridError(f"{run.folder} has no review {id}.")
    return _review(rows[0])


def _review(row: Sequence[Any]) -> Review:
    values = list(row)
    values[6] = json.loads(values[6])
    return Review(*values)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
