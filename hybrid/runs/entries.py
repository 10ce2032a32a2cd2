"""A record's row: what the machine said, what people said, and the current state of the two."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hybrid.core.record import Record
from hybrid.runs import decisions
from hybrid.runs.decisions import Review

ENTRY = "records.id, key, record, position IS NULL, corrected, said"  # the columns of an Entry
UNDECIDED = ""  # in the column `rules`, until the rules have seen the record's corrections

# The queue's order: what the rules could not settle, then doubt, then what could not be seen.
URGENCY = {"conflict": 0, "no_rule": 1, "uncertain": 2, "error": 4, "unusable": 5, "decided": 6}
REVIEWED = 10


@dataclass(frozen=True)
class Entry:
    """A stored record. One that a rerun no longer gives stays, `superseded`, for its reviews."""

    id: int
    key: str
    record: Record  # the machine's own
    superseded: bool
    corrected: Record  # the rules' verdict on the facts as people corrected them
    said: Mapping[str, Any] = field(default_factory=dict)  # `decision`, `comments`, `marked_by`

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> "Entry":
        """From the columns that `ENTRY` names."""
        id, key, text, superseded, corrected, said = row[:6]
        record = parse_record(text)
        amended = parse_record(corrected) if corrected else record
        return cls(id, key, record, bool(superseded), amended, json.loads(said) if said else {})

    @property
    def decision(self) -> Mapping[str, Any] | None:
        """What people decided, as docs/record.schema.json describes it."""
        return self.said.get("decision")

    @property
    def reviewed(self) -> bool:
        """Whether a person has decided or corrected anything."""
        return self.decision is not None

    @property
    def outcome(self) -> str | None:
        """`accepted`, `corrected`, `relabelled` or `rejected`, once a person has decided."""
        return self.decision["outcome"] if self.decision else None

    @property
    def current(self) -> Record:
        """The record that every output shows: a person's word, where there is one."""
        if not self.said:
            return self.record
        record, extra = self.corrected, {**self.record.extra, **self.said}
        for name, fact in record.facts.items():
            if fact.source == "user" and fact.number is not None and f"{name}_m" in extra:
                extra[f"{name}_m"] = fact.number
        record = replace(record, extra=extra, explanation=self.record.explanation)
        if not self.decision or (
            self.outcome == "corrected" and self.decision["label"] == record.label
        ):
            return record
        label = self.decision["label"]
        refusal = f"{self.decision['reviewer']} rejected the verdict, and gave no other class."
        return replace(
            record,
            label=label,
            status="decided" if label else "conflict",
            probability=record.probabilities.get(label, 0.0) if label else None,
            message=None if label else refusal,
            doubts=(),
        )

    @property
    def is_contact(self) -> bool:
        """Whether it is on a scan's contact list, as a file that was not searched is too."""
        return "rank" in self.record.extra

    @property
    def is_overruled(self) -> bool:
        """Whether people have changed the machine's class, or the facts that it came from."""
        said = self.decision
        return bool(said and (said["corrections"] or said["label"] != self.record.label))

    def is_dismissed(self, background: str | None) -> bool:
        """Whether this is a contact of which a person has said that nothing is there."""
        if not (self.decision and self.is_contact):
            return False
        if self.outcome == "corrected" and self.record.label == self.decision["label"]:
            return False
        plain = background is not None and self.decision["label"] == background
        return plain or self.outcome == "rejected"


def parse_record(text: str) -> Record:
    """A record from the JSON in which a run keeps it."""
    return Record.from_dict(json.loads(text))


def record_text(record: Record) -> str:
    """The JSON in which a run keeps a record."""
    return json.dumps(record.to_dict(), separators=(",", ":"), allow_nan=False)


def parse_review(row: Sequence[Any]) -> Review:
    """A review from its whole row."""
    values = list(row)
    values[6] = json.loads(values[6])
    return Review(*values)


def write_entry(
    db: sqlite3.Connection, id: int, record: Record, corrected: Record | None = None
) -> Record:
    """Store a record with all that follows from it and its reviews, and return it as stored.

    An explanation argues the machine's verdict, so a record that people overrule loses its own.
    """
    sql = "SELECT key, position IS NULL, record, corrected, said FROM records WHERE id = ?"
    key, superseded, earlier, earlier_corrected, said = db.execute(sql, (id,)).fetchone()
    rows = db.execute("SELECT * FROM reviews WHERE record = ? ORDER BY id", (id,))
    text, reviews = record_text(record), list(map(parse_review, rows))
    facts = decisions.corrections(reviews)
    same = text == earlier and earlier_corrected
    if not corrected and same and facts == json.loads(said)["decision"]["corrections"]:
        corrected = parse_record(earlier_corrected)
    awaits_rules = bool(facts) and corrected is None
    last = decisions.decision(reviews)
    expected = last.label if awaits_rules and last and last.action == "correct" else None
    said = _said(reviews, record, expected or (corrected or record).label)
    entry = Entry(id, key, record, bool(superseded), corrected or record, said)
    if record.explanation and entry.is_overruled:
        return write_entry(db, id, replace(record, explanation=None), corrected)
    current = entry.current
    comments = (each["text"] for each in said.get("comments", ()))
    words = [current.image, current.extra.get("camera"), current.label, current.message, *comments]
    columns = {
        "domain": record.domain,
        "rules": UNDECIDED if awaits_rules else record.provenance.get("rules"),
        "label": current.label,
        "status": current.status,
        "latitude": record.extra.get("latitude"),
        "longitude": record.extra.get("longitude"),
        "reviewed": entry.reviewed,
        "words": "\n".join(filter(None, words)).casefold(),
        "record": text,
        "corrected": record_text(corrected) if corrected else None,
        "said": json.dumps(said) if said else None,
    }
    changes = ", ".join(f"{name} = ?" for name in columns)
    db.execute(f"UPDATE records SET {changes} WHERE id = ?", (*columns.values(), id))
    rank = URGENCY[record.status] + (record.probability or 0) + REVIEWED * entry.reviewed
    tags = set() if superseded else {(tag, rank, id) for tag in _tags(entry, current)}
    held = set(db.execute("SELECT * FROM tags WHERE id = ?", (id,)))
    db.executemany("DELETE FROM tags WHERE tag = ? AND rank = ? AND id = ?", held - tags)
    db.executemany("INSERT INTO tags VALUES (?, ?, ?)", tags - held)
    return record


def _said(reviews: Sequence[Review], record: Record, rules_label: str | None) -> dict[str, Any]:
    """The keys that the reviews which stand add to the current record."""
    standing = [each for each in reviews if not each.undone]
    said: dict[str, Any] = {}
    if outcome := decisions.outcome(standing):
        last = decisions.decision(standing) or [each for each in standing if each.facts][-1]
        said["decision"] = {
            "outcome": outcome,
            "label": decisions.current_label(standing, rules_label),
            "reviewer": last.reviewer,
            "time": last.time,
            "corrections": decisions.corrections(standing),
            "disputed": decisions.is_disputed(standing, rules_label),
            "machine_label": record.label,
            "machine_status": record.status,
        }
    for each in standing:
        if each.comment:
            said.setdefault("comments", []).append({"by": each.reviewer, "text": each.comment})
        if each.action == "mark":
            said["marked_by"] = each.reviewer
    return said


def _tags(entry: Entry, current: Record) -> set[str]:
    return {
        "",
        f"status:{entry.outcome or entry.record.status}",
        f"reviewed:{'yes' if entry.reviewed else 'no'}",
        *(["reviewed:disputed"] if entry.decision and entry.decision["disputed"] else []),
        *([f"label:{current.label}"] if current.label else []),
        *(f"rule:{step.rule}" for step in current.trace),
        *(f"fact:{name}={fact.value}" for name, fact in current.facts.items()),
    }
