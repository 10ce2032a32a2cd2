"""Storing what a reviewer says of a record, and taking it back."""

from collections.abc import Mapping

from hybrid.core.errors import UsageError
from hybrid.core.facts import Fact
from hybrid.review.session import ReviewSession
from hybrid.runs import Entry
from hybrid.runs.decisions import Action, Review, person
from hybrid.runs.reviews import add_review, undo
from hybrid.survey.searching.contacts import update_contacts


def store_review(
    session: ReviewSession,
    entry: Entry,
    *,
    reviewer: str,
    action: Action,
    label: str | None = None,
    shown: str | None = None,
    facts: Mapping[str, str] | None = None,
    comment: str = "",
) -> Review:
    """Check a review against the domain, and store it. It is on disk when this returns."""
    domain, parsed = session.domain(entry.record.domain), {}
    if action == "accept" and not (label or entry.corrected.label):
        raise UsageError("There is no verdict to accept. Press R to give it a class.")
    if action in ("accept", "relabel"):
        label = domain.class_named(label or entry.corrected.label or "")
    elif action == "correct":
        if not (facts and entry.record.facts):
            raise UsageError("There is no fact to correct.")
        parsed = domain.parse(facts)
        after = domain.decide(entry.corrected, parsed).label
        label = None if after == entry.corrected.label else after
    elif action == "comment" and not comment.strip():
        raise UsageError("The comment is empty.")
    review = add_review(
        session.run,
        entry.id,
        reviewer=session.signature(reviewer),
        action=action,
        label=None if action in ("reject", "comment") else label,
        facts={name: _as_text(fact) for name, fact in parsed.items()},
        comment=comment.strip(),
        shown=shown,
    )
    session.changed(domain, entry.record.extra.get("camera"))
    return review


def take_back(session: ReviewSession, id: int, *, reviewer: str) -> Review:
    """Undo one's own review. Another's can be overruled, which leaves both in the history."""
    with session.run.transaction():
        review = undo(session.run, id)
        if person(review.reviewer) != person(session.signature(reviewer)):
            raise UsageError(
                f"Only {review.reviewer} can undo this. To overrule it, give your own decision."
            )
    record = session.run.entry(review.record).record
    domain = session.domain(record.domain)
    if review.action == "mark":
        update_contacts(session.run, domain)
    session.changed(domain, record.extra.get("camera"))
    return review


def _as_text(fact: Fact) -> str:
    return fact.value if fact.number is None else str(fact.number)
