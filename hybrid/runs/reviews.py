"""What people decided. Reviews are added beside a record and never change or replace it."""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from hybrid.core.errors import HybridError
from hybrid.runs.decisions import Action, Review
from hybrid.runs.entries import Entry, parse_review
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
    shown: str | None = None,
) -> Review:
    """On disk when it returns. `shown` is the verdict on the reviewer's screen, else today's."""
    with run.transaction() as db:
        entry = run.entry(record)
        stored, shown = entry.record, shown or entry.corrected.label
        label = label or (shown if action == "accept" else None)
        corrected = json.dumps(dict(facts or {}))
        added = db.execute(
            "INSERT INTO reviews (record, reviewer, time, action, label, facts, comment,"
            " machine_label, shown) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (record, reviewer, now(), action, label, corrected, comment, stored.label, shown),
        )
        run.update(record, stored)
        return _stored(run, added.lastrowid)


def undo(run: Run, review: int) -> Review:
    """Take a review back. It stays in the history."""
    with run.transaction() as db:
        db.execute("UPDATE reviews SET undone = ? WHERE id = ? AND undone IS NULL", (now(), review))
        undone = _stored(run, review)
        run.update(undone.record, run.entry(undone.record).record)
    return undone


def reviews_of(run: Run, record: int) -> list[Review]:
    """Oldest first, with those that were taken back."""
    rows = run.query("SELECT * FROM reviews WHERE record = ? ORDER BY id", (record,))
    return [parse_review(row) for row in rows]


def all_reviews(run: Run) -> dict[int, list[Review]]:
    """Each record's reviews, for the records that have any."""
    found: dict[int, list[Review]] = {}
    for review in map(parse_review, run.query("SELECT * FROM reviews ORDER BY id")):
        found.setdefault(review.record, []).append(review)
    return found


def reviewed_entries(run: Run, domain: str) -> Iterator[tuple[Entry, list[Review]]]:
    """The domain's records that a person has decided or corrected, each with its reviews."""
    for id, reviews in sorted(all_reviews(run).items()):
        if (entry := run.entry(id)).reviewed and entry.record.domain == domain:
            yield entry, reviews


def _stored(run: Run, id: int | None) -> Review:
    rows = run.query("SELECT * FROM reviews WHERE id = ?", (id,))
    if not rows:
        raise HybridError(f"{run.folder} has no review {id}.")
    return parse_review(rows[0])


def now() -> str:
    """The time as a review is stamped with it."""
    return datetime.now(UTC).isoformat(timespec="seconds")
