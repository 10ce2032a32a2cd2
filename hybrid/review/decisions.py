"""What people made of a record, beside what the machine said."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from hybrid.classification.domain import Domain
from hybrid.core.errors import UsageError
from hybrid.core.facts import Fact
from hybrid.core.record import Record
from hybrid.review.session import ReviewSession
from hybrid.runs import Entry
from hybrid.runs.decisions import Action, Review, corrections, current_label, decision, outcome
from hybrid.runs.reviews import add_review, all_reviews, reviews_of


@dataclass(frozen=True)
class Reviewed:
    """`entry.record` is the machine's own; `corrected` is the rules' verdict on people's facts."""

    entry: Entry
    reviews: Sequence[Review]
    corrected: Record

    @property
    def decision(self) -> Review | None:
        return decision(self.reviews)

    @property
    def outcome(self) -> str | None:
        return outcome(self.reviews)

    @property
    def label(self) -> str | None:
        """A person's class where there is one, else the rules'."""
        return current_label(self.reviews, self.corrected.label)

    @property
    def comments(self) -> list[Review]:
        return [each for each in self.reviews if each.comment and not each.undone]


def reviewed(
    session: ReviewSession, entry: Entry, reviews: Sequence[Review] | None = None
) -> Reviewed:
    reviews = reviews_of(session.run, entry.id) if reviews is None else reviews
    record = entry.record
    if facts := corrections(reviews):
        domain = session.domain(record.domain)
        record = domain.decide(record, _still_known(domain, facts))
    return Reviewed(entry, reviews, record)


def all_reviewed(session: ReviewSession) -> Iterator[Reviewed]:
    """Only the records on which someone has said something that stands."""
    for id, reviews in sorted(all_reviews(session.run).items()):
        if not all(each.undone for each in reviews):
            yield reviewed(session, session.run.entry(id), reviews)


def decide(
    session: ReviewSession,
    entry: Entry,
    *,
    reviewer: str,
    action: Action,
    label: str | None = None,
    facts: Mapping[str, str] | None = None,
    comment: str = "",
) -> Review:
    """Check a decision against the domain, and store it. It is on disk when this returns."""
    domain, parsed = session.domain(entry.record.domain), {}
    if action in ("accept", "relabel"):
        label = domain.class_named(label or entry.record.label or "")
    elif action == "correct":
        if not (facts and entry.record.facts):
            raise UsageError("There is no fact to correct.")
        before, parsed = reviewed(session, entry).corrected, domain.parse(facts)
        after = domain.decide(before, parsed).label
        label = None if after == before.label else after
    elif action == "comment" and not comment.strip():
        raise UsageError("The comment is empty.")
    return add_review(
        session.run,
        entry.id,
        reviewer=reviewer.strip() or session.reviewer,
        action=action,
        label=None if action in ("reject", "comment") else label,
        facts={name: _as_text(fact) for name, fact in parsed.items()},
        comment=comment.strip(),
    )


def _as_text(fact: Fact) -> str:
    return fact.value if fact.number is None else str(fact.number)


def _still_known(domain: Domain, facts: Mapping[str, str]) -> dict[str, Fact]:
    """A correction of a fact that the ontology has since lost stays in the history only."""
    known: dict[str, Fact] = {}
    for name, value in facts.items():
        with suppress(UsageError):
            known |= domain.parse({name: value})
    return known
