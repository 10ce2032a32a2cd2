"""What one learning came to."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from hybrid.classification.domain import Domain
from hybrid.core.record import Record
from hybrid.training.adaptation.scoring import Score
from hybrid.workbench.regression import FixtureResult, run_fixtures

FORMAT = 1
_NOUNS = {
    "classes": ("class", "classes"),
    "facts": ("corrected fact", "corrected facts"),
    "outlines": ("outlined picture", "outlined pictures"),
    "contacts": ("real contact", "real contacts"),
    "false_alarms": ("false alarm", "false alarms"),
}


@dataclass(frozen=True)
class FixtureChange:
    """A fixture that the new model decides otherwise, or that starts or stops passing."""

    name: str
    before: str
    after: str
    passed: bool
    passes: bool
    differences: Sequence[str]  # from what it expects, with the new model

    def __str__(self) -> str:
        state = "passes" if self.passes else f"fails ({'; '.join(self.differences)})"
        change = self.after if self.after == self.before else f"{self.before} -> {self.after}"
        return (
            f"{self.name}: {change}. It {'still' if self.passed == self.passes else 'now'} {state}."
        )


@dataclass(frozen=True)
class Learnt:
    """`scores` are of the new lessons, each judged by a model that had not learnt its scene."""

    domain: str
    model: Path
    replaced: bool
    message: str
    lessons: Mapping[str, int] = field(default_factory=dict)  # how many of each kind were new
    scores: Sequence[Score] = ()
    fixtures: Sequence[FixtureChange] = ()
    left_out: Sequence[str] = ()

    @property
    def taught(self) -> str:
        """A sentence on what was new, if anything was."""
        counts = [f"{n} {_NOUNS[kind][n > 1]}" for kind, n in self.lessons.items() if n]
        return f"New from reviewers: {', '.join(counts)}." if counts else ""

    def lines(self) -> list[str]:
        """The report in sentences."""
        lines = [self.taught] * bool(self.taught)
        lines += ["On scenes held out from learning:"] * bool(self.scores)
        lines += [f"  {each}" for each in self.scores]
        if self.replaced and self.scores:
            lines.append("Fixtures that change:" if self.fixtures else "No fixture changes.")
        return [*lines, *(f"  {each}" for each in self.fixtures), self.message]

    def to_dict(self) -> dict[str, Any]:
        """As `--format json` prints it."""
        return {"format": FORMAT, **asdict(self), "model": str(self.model)}


def fixture_changes(domain: Domain, model: bytes) -> list[FixtureChange]:
    """Run the domain's fixtures with its own model and with this one."""
    rules = Path(named) if (named := domain.origin["rules"]) else None
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.onnx")).write_bytes(model)
        after = run_fixtures(Domain(domain.files, rules=rules, model=path))

    def outcome(result: FixtureResult) -> tuple[str, bool]:
        return _verdict(result.record), result.passed

    return [
        FixtureChange(
            new.fixture.name,
            _verdict(old.record),
            _verdict(new.record),
            passed=old.passed,
            passes=new.passed,
            differences=[str(each) for each in new.differences],
        )
        for old, new in zip(run_fixtures(domain), after, strict=True)
        if outcome(old) != outcome(new)
    ]


def _verdict(record: Record) -> str:
    return f"{record.label}, {record.status}" if record.label else record.status
