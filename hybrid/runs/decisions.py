"""What a record's reviews add up to. `rules_label` is the rules' class on the corrected facts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

Action = Literal["accept", "reject", "relabel", "correct", "comment", "mark"]
OUTCOMES = {
    "accept": "accepted",
    "correct": "corrected",
    "relabel": "relabelled",
    "reject": "rejected",
}


@dataclass(frozen=True)
class Review:
    """One thing that one person said of a record."""

    id: int
    record: int
    reviewer: str
    time: str  # ISO 8601, UTC
    action: Action
    label: str | None  # the class given; for a correction, the new class that it led to then
    facts: Mapping[str, str]  # corrected facts, by name
    comment: str
    machine_label: str | None  # what the rules said at that time, of the detector's facts
    undone: str | None  # when it was taken back
    shown: str | None = None  # the verdict on the reviewer's screen, which is what `reject` denies


def corrections(reviews: Sequence[Review]) -> dict[str, str]:
    """The latest correction of each fact that was not taken back."""
    kept = (each for each in reviews if not each.undone)
    return {name: value for each in kept for name, value in each.facts.items()}


def decision(reviews: Sequence[Review]) -> Review | None:
    """The latest word on the class. A correction is one only if it changed the class."""
    said = (each for each in reversed(reviews) if each.label or each.action == "reject")
    return next((each for each in said if not each.undone), None)


def outcome(reviews: Sequence[Review]) -> str | None:
    """One of `OUTCOMES`' values, or None if nobody has decided or corrected anything."""
    if said := decision(reviews):
        return OUTCOMES[said.action]
    return OUTCOMES["correct"] if corrections(reviews) else None


def current_label(reviews: Sequence[Review], rules_label: str | None) -> str | None:
    """A person's class where there is one, and none after a rejection.

    A correction gives facts, not a class, so after one the class is whatever the rules make of
    the corrections that still stand.
    """
    said = decision(reviews)
    return rules_label if said is None or said.action == "correct" else said.label


def given_label(reviews: Sequence[Review], rules_label: str | None) -> str | None:
    """The current class if a person chose it or saw a correction give it, and so vouches for it."""
    said = decision(reviews)
    return said.label if said and said.label == current_label(reviews, rules_label) else None


def person(name: str) -> str:
    """The same for all spellings of a reviewer's name that differ in case or spaces."""
    return " ".join(name.casefold().split())


def by_reviewer(reviews: Sequence[Review]) -> list[list[Review]]:
    """The reviews that stand, a list for each person."""
    found: dict[str, list[Review]] = {}
    for review in reviews:
        if not review.undone:
            found.setdefault(person(review.reviewer), []).append(review)
    return list(found.values())


def is_disputed(reviews: Sequence[Review], rules_label: str | None) -> bool:
    """Whether two people's last words differ, on the class or on a fact."""
    latest, people = decision(reviews), by_reviewer(reviews)
    words = filter(None, map(decision, people))
    labels = {current_label(reviews, rules_label) if it is latest else it.label for it in words}
    values = {pair for own in people for pair in corrections(own).items()}
    return len(labels) > 1 or len(values) > len(dict(values))
