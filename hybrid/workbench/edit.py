"""Save an edit, and say at once what it does."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hybrid.core.cache import locked
from hybrid.core.errors import HybridError
from hybrid.core.workspace import DomainFiles
from hybrid.reasoning.findings import FaultyRules
from hybrid.workbench.check import CheckReport
from hybrid.workbench.diff import Diff, diff
from hybrid.workbench.draft import RuleDraft


@dataclass(frozen=True)
class EditEffect:
    path: Path
    report: CheckReport
    diff: Diff | None  # None if the rules could not run before, or cannot now

    def to_dict(self) -> dict[str, Any]:
        """As `--format json` prints it."""
        return {"file": self.path, **self.report.to_dict(), "diff": self.diff}


def apply_edit(
    files: DomainFiles, rules: Path | None, change: Callable[[RuleDraft], RuleDraft]
) -> EditEffect:
    """Refuses an edit that brings in a rule that cannot run.

    A conflict or a gap is saved and reported, since the next edit may be the one that mends it.
    Edits of one file take turns, each starting from what the last one saved.
    """
    with locked(Path(f"{(rules or files.rules).resolve()}.edit")):
        return _apply(files, rules, change)


def _apply(
    files: DomainFiles, rules: Path | None, change: Callable[[RuleDraft], RuleDraft]
) -> EditEffect:
    before = RuleDraft.open(files, rules)
    after = change(before)
    running = {(rule.name, rule.swrl) for rule in before.rules if rule.enabled}
    new = {rule.name for rule in after.rules if (rule.name, rule.swrl) not in running}
    overriding = {*after.document.overrides} - {*before.document.overrides}
    faults = after.faults()
    if faults := [f for f in faults if new & {*f.rules} or (overriding and f.kind == "override")]:
        raise FaultyRules(after.path, faults)
    answered, changes = None, None
    with ThreadPoolExecutor(1) as pool:  # Pellet answers for both versions at once
        with suppress(HybridError):
            earlier = before.rulebook()
            answered = pool.submit(earlier.answers.formulas)
        report = after.check()
    if report.combinations:
        if answered and not answered.exception():
            with suppress(HybridError):
                changes = diff(earlier, after.rulebook())
    elif stopped := [each for each in report.errors if new and each.kind == "reasoner"]:
        raise FaultyRules(after.path, stopped)
    after.save()
    only_terms = after.ontology and after.document.content == before.document.content
    return EditEffect(files.ontology if only_terms else after.path, report, changes)
