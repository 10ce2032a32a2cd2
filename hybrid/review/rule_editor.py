"""Edit one rule, or mend a file that can no longer be read."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from hybrid.classification.domain import Domain
from hybrid.core.errors import HybridError
from hybrid.core.files import write
from hybrid.ontology.loader import read_document
from hybrid.ontology.source import digest, read_source
from hybrid.reasoning.findings import FaultyRules, RuleFinding
from hybrid.review.rule_history import recorded_edit
from hybrid.review.session import ReviewSession, domain_files, rules_file
from hybrid.workbench.draft import ChangedMeanwhile, RuleDraft


@dataclass(frozen=True)
class RuleEdit:
    """What the editor's form holds."""

    domain: str
    version: str  # of the rules file that the editor was opened on
    rule: str  # empty for a new one
    swrl: str
    comment: str
    state: Literal["on", "off", "removed"] = "on"
    reviewer: str = ""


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


def edited(before: RuleDraft, edit: RuleEdit) -> RuleDraft:
    """The rules with the edit made. Nothing is written."""
    _check_version(before.path, before.sha256, edit.version)
    if not edit.rule:
        return before.add(edit.swrl, comment=edit.comment)
    if edit.state == "removed":
        return before.remove(edit.rule)
    draft = before.switch(edit.rule, edit.state == "on")
    return draft.replace(edit.rule, edit.swrl, comment=edit.comment)


def own_faults(before: RuleDraft, edit: RuleEdit) -> list[RuleFinding]:
    """What stops the edited rule from running, or would if it were switched on."""
    if edit.state == "removed":
        return []
    after = edited(before, replace(edit, state="on"))
    others = {rule.name for rule in before.rules} - {edit.rule}
    return [each for each in after.faults() if set(each.rules) - others]


def save_edit(session: ReviewSession, edit: RuleEdit) -> Path:
    """Write the edit, unless it leaves its own rule on and unable to run.

    A conflict, a gap or another rule's fault is saved, since the next edit may mend it.
    """
    before = open_draft(session.unread_domain(edit.domain))
    after = edited(before, edit)
    if edit.state == "on" and (faults := own_faults(before, edit)):
        raise FaultyRules(after.path, faults)
    if not after.faults() and not (report := after.check()).combinations:
        raise FaultyRules(after.path, report.errors)
    with recorded_edit(session, edit.domain, edit.reviewer, *_described(before, after, edit)) as it:
        (draft := edited(open_draft(it), edit)).save()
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


def _described(before: RuleDraft, after: RuleDraft, edit: RuleEdit) -> tuple[str, str, str]:
    """The history's words for an edit, with the rule's old and new text."""
    others = {rule.name for rule in before.rules} - {edit.rule}
    old, new = (
        next((rule for rule in draft.rules if rule.name not in others), None)
        for draft in (before, after)
    )
    if old and new:
        switched = "switched on" if new.enabled else "switched off"
        verb = "changed" if old.enabled == new.enabled else switched
    else:
        verb = "added" if new else "removed"
    name = new.name if new else edit.rule
    return f"{verb} the rule {name}", old.swrl if old else "", new.swrl if new else ""
