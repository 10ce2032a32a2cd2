"""Running fixtures through the real detector and the rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hybrid.classification.deciding import decide
from hybrid.classification.domain import Domain
from hybrid.classification.evidence import Evidence
from hybrid.classification.observing import observe
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.parallel import ordered_map
from hybrid.core.record import Record
from hybrid.workbench.fixtures import Fixture, change_fixtures, read_fixtures


@dataclass(frozen=True)
class Difference:
    """`key` is `class`, `status`, `rules`, or `facts` with the `fact` named."""

    key: str
    expected: Any
    found: Any
    fact: str | None = None

    def __str__(self) -> str:
        if self.key == "rules" and self.expected is not None:
            silent = [f"{rule} did not fire" for rule in self.expected if rule not in self.found]
            extra = [f"{rule} also fired" for rule in self.found if rule not in self.expected]
            return f"rules: {'; '.join(silent + extra)}"
        return f"{self.fact or self.key}: expected {_said(self.expected)}, got {_said(self.found)}"


@dataclass(frozen=True)
class FixtureResult:
    fixture: Fixture
    record: Record
    differences: tuple[Difference, ...]

    @property
    def broken(self) -> bool:
        """The case could not be run, so there is no result to accept."""
        return self.record.status == "error"

    @property
    def passed(self) -> bool:
        return not (self.differences or self.broken)

    def to_dict(self) -> dict[str, Any]:
        return {
            "domain": self.record.domain,
            "file": str(self.fixture.path),
            "name": self.fixture.name,
            "passed": self.passed,
            "differences": [vars(each) for each in self.differences],
            "record": self.record.to_dict(),
        }


def run_fixtures(domain: Domain, fixtures: Sequence[Fixture] | None = None) -> list[FixtureResult]:
    """Run the domain's fixtures, asking Pellet at most once."""
    fixtures = read_fixtures(domain.files) if fixtures is None else fixtures
    domain.check_names((), ())
    seen = list(ordered_map(lambda fixture: _seen(domain, fixture), fixtures))
    records = decide(domain.rulebook, seen, [fixture.given for fixture in fixtures])
    return [
        FixtureResult(fixture, record, tuple(_differences(domain, fixture, record)))
        for fixture, record in zip(fixtures, records, strict=True)
    ]


def untested_rules(domain: Domain, results: Sequence[FixtureResult]) -> list[str]:
    """The enabled rules that fired in no case."""
    fired = {step.rule for result in results for step in result.record.trace}
    return [rule.name for rule in domain.rulebook.rules if rule.enabled and rule.name not in fired]


def accept(results: Sequence[FixtureResult]) -> None:
    """Make what was found the expectation."""
    by_file: dict[Path, dict[str, dict[str, Any]]] = {}
    for result in results:
        for each in result.differences:
            case = by_file.setdefault(result.fixture.path, {}).setdefault(result.fixture.name, {})
            if each.fact is None:
                case[each.key] = each.found
            else:
                case.setdefault("facts", {})[each.fact] = each.found
    for path, changes in by_file.items():
        change_fixtures(path, changes)


def _seen(domain: Domain, fixture: Fixture) -> Evidence:
    try:
        domain.parse(fixture.given)
        for name, expected in fixture.facts.items():
            _allowed(domain, name, expected)
        if fixture.image is None:
            return Evidence(None, domain.name)
        return observe(domain.detector, fixture.image, region=fixture.region).without_pixels()
    except HybridError as error:
        return Evidence(None, domain.name).failed("error", str(error))


def _differences(domain: Domain, fixture: Fixture, record: Record) -> Iterator[Difference]:
    if record.status == "error":
        return
    for name, expected in fixture.facts.items():
        fact = record.facts.get(domain.vocabulary[name].name)
        if fact is not None and fact.value not in _allowed(domain, name, expected):
            yield Difference("facts", expected, fact.value, name)
    unfilled = fixture.label is None and fixture.status is None
    fired = [step.rule for step in record.trace]
    if set(fired) != set(fixture.rules) if fixture.rules is not None else unfilled and fired:
        yield Difference("rules", fixture.rules, fired)
    status_differs = fixture.status != record.status and (fixture.status or not record.label)
    if status_differs:
        yield Difference("status", fixture.status, record.status)
    class_differs = (fixture.label or "").casefold() != (record.label or "").casefold()
    if class_differs and (fixture.label or unfilled or status_differs):
        yield Difference("class", fixture.label, record.label)


def _allowed(domain: Domain, name: str, expected: str | Sequence[str]) -> set[str]:
    """The values of "two", "one..three" or ["hull", "airframe"]."""
    variable, allowed = domain.vocabulary[name], set[str]()
    for text in [expected] if isinstance(expected, str) else expected:
        ends = [domain.rulebook.fact(variable.name, end.strip()).value for end in text.split("..")]
        if len(ends) > 2:
            raise UsageError(f'"{text}" is not a range such as "one..three".')
        places = [variable.values.index(end) for end in ends]
        allowed.update(variable.values[min(places) : max(places) + 1])
    return allowed


def _said(value: Any) -> str:
    return ", ".join(value) if isinstance(value, list) else value or "none"
