"""The sonar vocabulary, rules and fixtures of release 0.1, with the table that it gave for them."""

import csv
import gzip
from pathlib import Path

import pytest

import hybrid
from hybrid.workbench.fixtures import read_file
from hybrid.workbench.regression import run_fixtures

RELEASED = Path(__file__).parent / "sonar-0.1"
LENGTHS = {"under 2": 1, "2 to under 4": 2, "4 to under 100": 99, "100 or more": 100}


@pytest.fixture(scope="module", params=["its own workspace", "the built-in vocabulary"])
def released(request):
    if request.param == "its own workspace":
        return hybrid.load("sonar", workspace=RELEASED)
    return hybrid.load("sonar", rules=RELEASED / "rules" / "sonar.owl")


def test_every_combination_of_facts_has_the_verdict_and_trace_that_it_had(released):
    with gzip.open(RELEASED / "verdicts.csv.gz", "rt") as file:
        rows = list(csv.DictReader(file))
    expected = [(row.pop("class"), row.pop("status"), row.pop("rules")) for row in rows]
    facts = [released.parse(row | {"length": LENGTHS.get(row["length"], "")}) for row in rows]
    found = [
        (each.label, each.status, ", ".join(step.rule for step in each.trace))
        for each in released.rulebook.decide_many(facts)
    ]
    assert len(found) == 8960 and found == expected


def test_the_fixtures_pass(released):
    results = run_fixtures(released, read_file(RELEASED / "data/sonar/rule-fixtures.toml"))
    assert len(results) > 10 and [each.fixture.name for each in results if not each.passed] == []


def test_an_old_workspace_gains_measurements_doubts_and_values_with_no_edit(tmp_path):
    (rules := tmp_path / "new.swrl").write_text(
        "shadow_count(?i, ?n) ^ swrlb:greaterThan(?n, 5) -> Fish(?i) ^ priority(?i, 3)\n"
        "object_coverage(?i, ?c) ^ swrlb:lessThan(?c, 0.01) -> Doubt(?i)  # It is faint.\n"
    )
    old = hybrid.load("sonar", workspace=RELEASED, rules=rules)
    verdict = old.rulebook.decide(old.parse({"shadow_count": 6, "object": "0.5%"}))
    assert (verdict.label, verdict.message, verdict.values) == (
        "Fish",
        "It is faint.",
        {"priority": 3},
    )
