"""Doubts, overrides, values, measurements and decisive steps."""

import subprocess
from statistics import NormalDist

import pytest
from rdflib import Graph

from hybrid.core.errors import HybridError
from hybrid.core.facts import Fact
from hybrid.core.verdict import Doubt
from hybrid.reasoning import pellet
from hybrid.reasoning.export import export_owl
from hybrid.workbench.decision_table import condensed

RULES = """
contact: object_at_least(?i, one) -> Contact(?i)
raised: Contact(?i) ^ shadow_at_least(?i, one) -> Raised(?i)
something: Contact(?i) -> Unknown_Contact(?i)
look: Unknown_Contact(?i) -> priority(?i, 1) ^ note(?i, "Look again.")
long: Contact(?i) ^ length(?i, ?l) ^ width(?i, ?w) ^ swrlb:multiply(?x, 3, ?w) ^ swrlb:greaterThan(?l, ?x) -> Long(?i)
hull: Long(?i) -> Ship(?i)
salvage: Ship(?i) -> priority(?i, 3) ^ note(?i, "Chart it.") ^ Contact(?i)
large: Ship(?i) ^ length(?i, ?l) ^ swrlb:greaterThan(?l, 50) -> priority(?i, 2)
disagree: Long(?i) ^ shape(?i, airframe) -> Doubt(?i)  # The witnesses disagree.
alone: Long(?i) ^ shape(?i, unknown) -> note(?i, "By outline alone.")
tall: Raised(?i) ^ height(?i, ?h) ^ swrlb:greaterThan(?h, 1) -> Mine(?i)
bare: object_level(?i, zero) ^ seafloor_coverage(?i, ?c) ^ swrlb:greaterThan(?c, 0.3) -> Seafloor(?i)
# overrides: Ship > Mine > Unknown_Contact
""".splitlines()  # noqa: E501
SEEN = dict.fromkeys(("highlight", "shadow", "seafloor", "object"), "one") | {"shape": "hull"}
WRECK = SEEN | {"length": 30, "width": 5}


@pytest.fixture(scope="module")
def book(opened):
    return opened("sonar", RULES)


@pytest.fixture(scope="module")
def decide(book, facts_of):
    return lambda given, **more: book.decide(facts_of(book, given) | more)


def test_pellet_agrees_on_each_kind_of_conclusion(agreed):
    shapes = ({"shape": each} for each in ("hull", "airframe", "unknown"))
    cases = [*(WRECK | each for each in shapes), SEEN | {"height": 2}, SEEN]
    assert [(each.label, each.status) for each in agreed("sonar", RULES, *cases)] == [
        ("Ship", "decided"),
        ("Ship", "uncertain"),
        ("Ship", "decided"),
        ("Mine", "decided"),
        ("Unknown_Contact", "decided"),
    ]


def test_only_the_steps_that_the_class_rests_on_are_decisive(decide):
    trace = decide(WRECK | {"height": 2}).trace
    assert [step.rule for step in trace if step.decisive] == [
        "contact",
        "long",
        "hull",
        "Ship overrides Mine",
        "Ship overrides Unknown_Contact",
    ]
    assert {"raised", "tall", "something", "salvage"} <= {s.rule for s in trace if not s.decisive}
    assert not any(step.decisive for step in decide(SEEN | {"object": "zero"}).trace)


def test_a_doubt_gives_its_sentence_as_the_reason(decide):
    verdict = decide(WRECK | {"shape": "airframe"})
    assert verdict.doubts == (Doubt("rule", "The witnesses disagree."),)
    assert "disagree" in [step.rule for step in verdict.trace if step.decisive]


def test_values_come_from_the_class_that_stands(decide):
    assert decide(SEEN).values == {"priority": 1, "note": "Look again."}
    assert decide(WRECK).values == {"priority": 3, "note": "Chart it."}
    assert decide(WRECK | {"length": 60, "shape": "unknown"}).values == {
        "priority": 2,
        "note": "By outline alone. Chart it.",
    }


def test_a_calculation_is_exact_and_starts_no_java(decide, monkeypatch):
    decide(WRECK)
    monkeypatch.delattr(subprocess, "run")
    sizes = [(0.3, 0.1), (0.3000001, 0.1), (2.1, 0.7), (15, 5), (1, 0), (1, "unknown")]
    ships = [decide(SEEN | {"length": a, "width": b}).label == "Ship" for a, b in sizes]
    assert ships == [False, True, False, False, True, False]


def test_a_calculation_shows_in_why_not_what_if_and_the_table(book, facts_of):
    (unmet,) = book.why_not(facts_of(book, WRECK | {"width": 12}), "Ship")
    assert unmet.sentence == 'Rule "hull" needs length > 3 * width (length is 30 and width is 12).'
    (overridden,) = book.why_not(facts_of(book, WRECK), "Unknown_Contact")
    assert overridden.sentence == 'Rule "something" fired, but Ship overrides it.'
    changes = [each.sentence for each in book.alternatives(facts_of(book, WRECK))]
    assert "If length > 3 * width is false: Unknown_Contact." in changes
    assert [line.region.spans for line in condensed(book) if line.result == "Ship"] == [
        {"object": "at least one", "length > 3 * width": "true"}
    ]


def test_uncertainty_flows_into_the_class_probabilities(decide):
    above = 1 - NormalDist(1.2, 0.2).cdf(1)
    assert decide(SEEN | {"height": "1.2±0.2"}).probabilities == pytest.approx(
        {"Mine": above, "Unknown_Contact": 1 - above}, abs=1e-5
    )
    longer = 1 - (NormalDist(16, 1) - 3 * NormalDist(5, 0.5)).cdf(0)
    verdict = decide(SEEN | {"length": "16±1", "width": "5±0.5"})
    assert verdict.probability == pytest.approx(longer, abs=0.04)


def test_a_lower_limit_may_be_larger_and_never_smaller(decide):
    assert decide(SEEN | {"height": ">=1.1"}).probabilities == {"Mine": 1}
    low = decide(SEEN | {"height": "at least 0.9"})
    assert low.label == "Unknown_Contact" and low.probabilities["Mine"] > 0.8


def test_a_cues_coverage_and_its_level_go_together(book, decide, facts_of):
    empty = {"object": "zero"}
    labels = [decide(empty | {"seafloor": each}).label for each in ("40%", "25%", "two")]
    assert labels == ["Seafloor", None, None]
    assert book.complete(facts_of(book, {"seafloor_coverage": 0.6}))["seafloor"].value == "three"
    seen = Fact("two", {"one": 0.25, "two": 0.75}, coverage=0.4)
    assert decide(empty, seafloor=seen).probability == pytest.approx(0.75)
    corrected = book.complete({"seafloor": seen}) | facts_of(book, {"seafloor": "zero"})
    assert book.complete(corrected)["seafloor_coverage"].value == "unknown"


def test_an_export_with_an_override_is_consistent(book, facts_of, tmp_path):
    export_owl(book, [("wreck", facts_of(book, WRECK))], tmp_path / "case.owl")
    assert pellet.realize(Graph().parse(tmp_path / "case.owl").serialize(format="nt"), []) == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Ship > Plane > Ship", "a circle of overrides"),
        ("Ship > Contact", "only a verdict can be overridden"),
        ("Shipp > Plane", 'Did you mean "Ship"'),
        ("Ship > ", "line 1: write an override as in"),
    ],
)
def test_a_faulty_override_is_refused(opened, line, message):
    with pytest.raises(HybridError, match=message):
        opened("sonar", [f"# overrides: {line}"])
