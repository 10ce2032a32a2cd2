"""Edit a rule or the vocabulary, or mend a file that can no longer be read."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from hybrid.classification.domain import Domain
from hybrid.core.errors import HybridError
from hybrid.core.files import write
from hybrid.ontology.loader import read_document
from hybrid.ontology.source import digest, read_source
from hybrid.ontology.terms import NewTerm, TermKind
from hybrid.reasoning.findings import FaultyRules, RuleFinding
from hybrid.review.rule_history import recorded_edit
from hybrid.review.session import ReviewSession, domain_files, rules_file
from hybrid.workbench.draft import ChangedMeanwhile, RuleDraft


@dataclass(frozen=True)
class RuleEdit:
    """What the rule editor's form holds."""

    domain: str
    version: str  # of the rules file that the editor was opened on
    rule: str  # empty for a new one
    swrl: str
    comment: str
    state: Literal["on", "off", "removed"] = "on"
    new_class: str = ""  # which the rule concludes, and the vocabulary gains with it
    overriding: bool = False  # the new class overrides all the others
    reviewer: str = ""

    def applied(self, draft: RuleDraft) -> RuleDraft:
        """The rules with the edit made. Nothing is written."""
        _check_version(draft.path, draft.sha256, self.version)
        if self.state == "removed":
            return draft.remove(self.rule)
        if self.new_class:
            others = draft.verdicts if self.overriding else ()
            draft = draft.define(NewTerm("class", self.new_class))
            draft = draft.override([(self.new_class, other) for other in others])
        if not self.rule:
            return draft.add(self.swrl, comment=self.comment)
        draft = draft.switch(self.rule, self.state == "on")
        return draft.replace(self.rule, self.swrl, comment=self.comment)

    def faults(self, before: RuleDraft) -> list[RuleFinding]:
        """What stops the edited rule from running, or would if it were switched on."""
        if self.state == "removed":
            return []
        after = replace(self, state="on").applied(before)
        return [each for each in after.faults() if set(each.rules) - self._others(before)]

    def described(self, before: RuleDraft, after: RuleDraft) -> tuple[str, str, str]:
        """The history's words for the edit, with the rule's old and new text."""
        old, new = (
            next((rule for rule in draft.rules if rule.name not in self._others(before)), None)
            for draft in (before, after)
        )
        if old and new:
            switched = "switched on" if new.enabled else "switched off"
            verb = "changed" if old.enabled == new.enabled else switched
        else:
            verb = "added" if new else "removed"
        summary = f"{verb} the rule {new.name if new else self.rule}"
        if self.new_class:
            summary += f", with the new class {self.new_class}"
        return summary, old.swrl if old else "", new.swrl if new else ""

    def _others(self, before: RuleDraft) -> set[str]:
        return {rule.name for rule in before.rules} - {self.rule}


@dataclass(frozen=True)
class TermEdit:
    """What the vocabulary's form holds. An override's `name` wins over its `values`."""

    domain: str
    kind: TermKind | Literal["override"]
    name: str
    values: str = ""  # with commas between them; of a cut, its share
    level: str = ""  # that a cut starts
    comment: str = ""
    unit: str = ""
    measured_by: str = ""
    measured_on: str = ""
    state: Literal["on", "off"] = "on"  # of an override
    reviewer: str = ""

    def applied(self, draft: RuleDraft) -> RuleDraft:
        """The rules and the vocabulary with the edit made. Nothing is written."""
        if self.kind == "override":
            return draft.override([(self.name, self.values)], on=self.state == "on")
        return draft.define(self._term(self.kind))

    def faults(self, before: RuleDraft) -> list[RuleFinding]:
        """What would newly stop the rules from running."""
        known = before.faults()
        return [each for each in self.applied(before).faults() if each not in known]

    def described(self, before: RuleDraft, after: RuleDraft) -> tuple[str, str, str]:
        """As a rule edit's, though no rule's text changes."""
        if self.kind != "override":
            return f"defined {self._term(self.kind)}", "", ""
        verb = "let" if self.state == "on" else "no longer let"
        return f"{verb} {self.name} override {self.values}", "", ""

    def _term(self, kind: TermKind) -> NewTerm:
        name, *values = ("_".join(it.split()) for it in (self.name, *re.split("[,;]", self.values)))
        if kind == "cut":
            values = [self.level, self.values.strip().removesuffix("%").strip() + "%"]
        measure = self.unit.strip(), self.measured_by, self.measured_on
        return NewTerm(kind, name, tuple(filter(None, values)), self.comment.strip(), *measure)


Edit = RuleEdit | TermEdit


@dataclass(frozen=True)
class UnreadableFile:
    """One of a domain's files, whose syntax is broken."""

    path: Path
    problem: str
    text: str
    version: str

    @property
    def line(self) -> int:
        """The line that the problem names, or else the first."""
        return int(found[1]) if (found := re.search(r"\bline (\d+)", self.problem)) else 1


def open_draft(domain: Domain) -> RuleDraft:
    """The domain's rules as they are written, whether or not they can run."""
    return RuleDraft.open(domain.files, rules_file(domain))


def save_edit(session: ReviewSession, edit: Edit) -> Path:
    """Write the edit, unless what it switches on cannot run. Returns the rules file.

    A conflict, a gap or another rule's fault is saved, since the next edit may mend it.
    """
    before = open_draft(session.unread_domain(edit.domain))
    after = edit.applied(before)
    if edit.state == "on" and (faults := edit.faults(before)):
        raise FaultyRules(after.path, faults)
    unchecked = session.runnable != edit and not after.faults()
    if unchecked and not (report := after.check()).combinations:
        raise FaultyRules(after.path, report.errors)
    about = edit.domain, edit.reviewer, *edit.described(before, after)
    with recorded_edit(session, *about, rules_only=after.ontology is None) as domain:
        (draft := edit.applied(open_draft(domain))).save()
    return draft.path


def unreadable_file(domain: Domain) -> UnreadableFile | None:
    """The first of the domain's files that does not parse."""
    for path in domain_files(domain).values():
        content = read_source(path)
        try:
            read_document(path, content)
        except HybridError as error:
            return UnreadableFile(
                path, str(error), content.decode(errors="replace"), digest(content)
            )
    return None


def mend_file(session: ReviewSession, name: str, text: str, *, version: str, reviewer: str) -> Path:
    """Replace the unreadable file's text with one that parses."""
    with recorded_edit(session, name, reviewer, "mended a file's text") as domain:
        broken = unreadable_file(domain)
        if broken is None:
            raise ChangedMeanwhile("The file has been mended meanwhile. Open the rules page again.")
        _check_version(broken.path, broken.version, version)
        content = (text.replace("\n", "\r\n") if "\r\n" in broken.text else text).encode()
        read_document(broken.path, content)
        write(broken.path.resolve(), content)
    return broken.path


def _check_version(path: Path, found: str, expected: str) -> None:
    if found != expected:
        raise ChangedMeanwhile(
            f"{path} has changed since this page was opened, and is left as it is. "
            "Copy your text, reload the page and make the edit again."
        )
