"""The `contacts` in a picture's record: which of them gives its verdict, and how they are kept."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from hybrid.classification.evidence import NOT_OUTLINED, OF_A_CONTACT, Evidence
from hybrid.core.facts import Fact
from hybrid.core.record import Record


def most_significant(contacts: Sequence[Record], background: str | None) -> Record:
    """The picture's record: that of the contact which matters most, with all of them listed.

    No contact that is cleared can hide one that is not. The rules' `priority` comes next, and then
    what is strong, large and surely named.
    """

    def rank(record: Record) -> tuple[bool, float, float]:
        left, top, right, bottom = record.extra["box"]
        weight = record.extra["strength"] * math.sqrt(max(right - left, bottom - top))
        priority = record.values.get("priority")
        urgency = priority if isinstance(priority, int | float) else math.inf
        return record.label == background, urgency, -weight * (record.probability or 1)

    first, *others = sorted(contacts, key=rank)
    listed = [_entry(first), *(_entry(it) | {"facts": it.to_dict()["facts"]} for it in others)]
    return replace(first, extra={**first.extra, "contacts": listed})


def stored_contacts(record: Record) -> tuple[Evidence, ...]:
    """The evidence of each contact that a record lists. The first one's facts are the record's."""

    def evidence(entry: Mapping[str, Any]) -> Evidence:
        facts = {name: Fact(**fact) for name, fact in entry.get("facts", {}).items()}
        extra = {key: entry[key] for key in OF_A_CONTACT if key in entry}
        doubts = (NOT_OUTLINED,) * (NOT_OUTLINED.kind in entry["doubts"])
        return Evidence(record.image, record.domain, facts or record.facts, doubts, extra=extra)

    return tuple(map(evidence, record.extra.get("contacts", ())))


def _entry(record: Record) -> dict[str, Any]:
    verdict = {"label": record.label, "status": record.status, "probability": record.probability}
    place = {key: record.extra[key] for key in OF_A_CONTACT if key in record.extra}
    return {**verdict, "doubts": [doubt.kind for doubt in record.doubts], **place}
