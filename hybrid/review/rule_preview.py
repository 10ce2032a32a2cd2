"""What an edit would do to this run's pictures and to the domain's fixtures."""

from collections import Counter
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from itertools import islice

from hybrid.classification.domain import Domain
from hybrid.classification.facts import still_known
from hybrid.core.record import Record
from hybrid.reasoning.findings import RuleFinding
from hybrid.review.rule_editor import Edit, open_draft
from hybrid.review.session import BrokenRules, ReviewSession
from hybrid.runs import Entry, Run
from hybrid.runs.decisions import given_label
from hybrid.runs.reviews import reviewed_entries
from hybrid.workbench.check import CheckReport
from hybrid.workbench.regression import FixtureResult, run_fixtures
from hybrid.workbench.score import RuleSetScore, score_rules

SHOWN = 24
AT_ONCE = 2000


@dataclass
class Preview:
    """`moves` counts the pictures that the rules would take from one result to another."""

    report: CheckReport
    dormant: list[RuleFinding]  # the faults of a rule that is switched off
    can_save: bool
    moves: Counter[tuple[str, str]] = field(default_factory=Counter)
    examples: list[tuple[Entry, str]] = field(default_factory=list)
    scores: tuple[RuleSetScore, RuleSetScore] | None = None  # before and after
    broken: list[FixtureResult] = field(default_factory=list)  # these pass today
    failing: int = 0  # the fixtures that fail today, and still would


def preview_edit(session: ReviewSession, edit: Edit) -> Preview:
    """Nothing is written. Rules that cannot run, before or after, get findings only."""
    before = open_draft(session.unread_domain(edit.domain))
    after, faults = edit.applied(before), edit.faults(before)
    report, is_on = after.check(), edit.state == "on"
    can_save = bool(report.combinations or after.faults()) and not (is_on and faults)
    found = Preview(report, [] if is_on else faults, can_save)
    if not report.combinations:
        return found
    session.runnable = edit
    try:
        domain = session.domain(edit.domain)
    except BrokenRules:
        return found
    changed = copy(domain)
    changed.rulebook = after.rulebook()
    for entry, new in _decided_again(session.run, changed):
        if new != (old := _result(entry.corrected)):
            found.moves[old, new] += 1
            found.examples += [(entry, new)] * (len(found.examples) < SHOWN)
    found.scores = score(session.run, domain), score(session.run, changed)
    failing = [each for each in run_fixtures(changed) if not each.passed]
    today = run_fixtures(domain, [each.fixture for each in failing])
    found.broken = [new for new, old in zip(failing, today, strict=True) if old.passed]
    found.failing = len(failing) - len(found.broken)
    return found


def score(run: Run, domain: Domain) -> RuleSetScore:
    """On the pictures whose class a person gave, with their corrections of the facts."""
    judged = [
        (entry.corrected, label)
        for entry, reviews in reviewed_entries(run, domain.name)
        if entry.record.facts and (label := given_label(reviews, entry.corrected.label))
    ]
    records = [record for record, _ in judged]
    if any(each.provenance["rules"] != domain.rulebook.sha256 for each in records):
        records = domain.decide_many(records)
    pairs = zip(records, judged, strict=True)
    return score_rules(domain.rulebook, [(record.facts, label) for record, (_, label) in pairs])


def _decided_again(run: Run, domain: Domain) -> Iterator[tuple[Entry, str]]:
    """From the facts as people corrected them."""
    entries = (
        each
        for each in run.entries()
        if each.record.domain == domain.name and each.record.facts and not each.superseded
    )
    while batch := list(islice(entries, AT_ONCE)):
        corrections = [
            still_known(domain.rulebook, each.decision["corrections"] if each.decision else {})
            for each in batch
        ]
        records = domain.decide_many([each.record for each in batch], corrections)
        yield from zip(batch, map(_result, records), strict=True)


def _result(record: Record) -> str:
    return record.label or record.status
