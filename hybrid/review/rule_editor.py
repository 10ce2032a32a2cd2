"""Edit one rule: see what it would do to this run, then save it."""

from collections import Counter
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from hybrid.classification.domain import Domain
from hybrid.core.record import Record
from hybrid.core.workspace import BUILT_IN
from hybrid.ontology.source import digest
from hybrid.reasoning.findings import FaultyRules
from hybrid.review.decisions import all_reviewed
from hybrid.review.session import ReviewSession, rules_file
from hybrid.runs import Entry
from hybrid.workbench.check import CheckReport
from hybrid.workbench.draft import ChangedMeanwhile, RuleDraft
from hybrid.workbench.score import RuleSetScore, score_rules

SHOWN = 24


@dataclass(frozen=True)
class Edit:
    domain: str
    version: str  # of the rules file that the editor was opened on
    rule: str  # empty for a new one
    swrl: str
    comment: str
    state: Literal["on", "off", "removed"] = "on"


@dataclass
class Preview:
    """`moves` counts the pictures that would go from one result to another."""

    report: CheckReport
    moves: Counter[tuple[str, str]] = field(default_factory=Counter)
    examples: list[tuple[Entry, str]] = field(default_factory=list)
    scores: tuple[RuleSetScore, RuleSetScore] | None = None  # before and after


def version(domain: Domain) -> str:
    source = domain.rulebook.source
    return digest(source.contents[source.rules])


def is_built_in(domain: Domain) -> bool:
    return rules_file(domain).parent == BUILT_IN / "rules"


def score(session: ReviewSession, domain: Domain) -> RuleSetScore:
    """On the pictures whose class a person gave, with their corrections of the facts."""
    cases = (each for each in all_reviewed(session) if each.corrected.domain == domain.name)
    judged = [each for each in cases if each.decision and each.label and each.corrected.facts]
    records = [each.corrected for each in judged]
    if any(each.provenance["rules"] != domain.rulebook.sha256 for each in records):
        records = domain.decide_many(records)
    labelled = zip(records, judged, strict=True)
    return score_rules(
        domain.rulebook, [(record.facts, str(case.label)) for record, case in labelled]
    )


def preview(session: ReviewSession, edit: Edit) -> Preview:
    """Nothing is written. Rules that cannot run get findings only."""
    domain = session.domain(edit.domain)
    draft = _draft(domain, edit)
    found = Preview(draft.check())
    if found.report.combinations:
        edited = copy(domain)
        edited.rulebook = draft.rulebook()
        for entry, after in _decided_again(session, edited):
            if after != (before := _result(entry.record)):
                found.moves[before, after] += 1
                found.examples += [(entry, after)] * (len(found.examples) < SHOWN)
        found.scores = score(session, domain), score(session, edited)
    return found


def save(session: ReviewSession, edit: Edit) -> Path:
    """Write the edit, and decide the run again.

    A conflict or a gap is saved, since the next edit may be the one that mends it.
    """
    with session.editing:
        domain = session.domain(edit.domain)
        draft = _draft(domain, edit)
        if not (report := draft.check()).combinations:
            raise FaultyRules(draft.path, report.errors)
        if is_built_in(domain):
            draft = _draft(session.editable_domain(edit.domain), edit)
        draft.save()
        session.reload(edit.domain)
    return draft.path


def _draft(domain: Domain, edit: Edit) -> RuleDraft:
    draft = RuleDraft.open(domain.files, rules_file(domain))
    if draft.sha256 != edit.version:
        raise ChangedMeanwhile(
            f"{draft.path} has changed since this page was opened, and is left as it is. "
            "Copy your text, reload the page and make the edit again."
        )
    if not edit.rule:
        return draft.add(edit.swrl, comment=edit.comment)
    if edit.state == "removed":
        return draft.remove(edit.rule)
    draft = draft.switch(edit.rule, edit.state == "on")
    return draft.replace(edit.rule, edit.swrl, comment=edit.comment)


def _decided_again(session: ReviewSession, domain: Domain) -> Iterator[tuple[Entry, str]]:
    """A long run has few distinct sets of facts, and each is decided once."""
    results: dict[object, str] = {}
    for entry in session.run.entries():
        if entry.record.domain == domain.name:
            facts = tuple((each.value, each.number) for each in entry.record.facts.values())
            if facts and facts not in results:
                results[facts] = _result(domain.decide(entry.record))
            yield entry, results.get(facts, entry.record.status)


def _result(record: Record) -> str:
    return record.label or record.status
