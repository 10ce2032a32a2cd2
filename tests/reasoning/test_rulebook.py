import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from hybrid.core.errors import HybridError, UsageError
from hybrid.core.facts import LEVELS, Fact
from hybrid.core.workspace import find_domain
from hybrid.ontology.source import OntologyFiles
from hybrid.ontology.writer import copy_domain
from hybrid.reasoning import answer_cache
from hybrid.reasoning.answers import Answers
from hybrid.reasoning.export import export_owl
from hybrid.reasoning.rulebook import Rulebook
from hybrid.reasoning.values import span
from hybrid.workbench.draft import RuleDraft

WRECK = {"highlight": "one", "shadow": "one", "seafloor": "three", "object": "one", "shape": "hull"}


@pytest.fixture(scope="module")
def book(opened, repository):
    """The first sonar rules, which these tests were written for."""
    return opened("sonar", repository / "tests/stored/sonar-0.1/rules/sonar.owl")


def blurred(rulebook, rng):
    facts = {}
    for each in rulebook.vocabulary.of_kind("cue", "category"):
        chances = dict(zip(each.values, rng.dirichlet([0.3] * len(each.values)), strict=True))
        facts[each.name] = Fact(max(chances, key=chances.get), chances)
    return facts


def test_the_trace_runs_from_the_facts_to_the_class(book, facts_of):
    trace = book.decide(
        facts_of(book, WRECK | {"shape": "compact", "shadow": "zero", "length": 1.5})
    ).trace
    assert [(step.rule, step.bindings, step.concludes) for step in trace] == [
        ("contact", {"object": "one"}, "Contact"),
        ("small_sized", {"length": "1.5"}, "Small_Sized"),
        ("strong_echo", {"highlight": "one"}, "Raised"),
        ("mine_like", {"shape": "compact"}, "Mine"),
    ]


def test_an_open_cue_that_matters_gives_no_label_and_is_named(book, facts_of):
    verdict = book.decide(facts_of(book, {"object": "zero", "shape": "none"}))
    assert (verdict.label, verdict.status) == (None, "no_rule")
    assert verdict.message.endswith("Give seafloor.")
    assert [step.rule for step in verdict.trace] == ["no_contact"]


def test_class_probabilities_sum_the_combinations_that_give_each_class(book, facts_of):
    facts = blurred(book, np.random.default_rng(0))
    expected = dict.fromkeys(book.vocabulary.classes, 0.0)
    for values in product(*(fact.probabilities.items() for fact in facts.values())):
        label = book.decide(
            {name: Fact.certain(v) for name, (v, _) in zip(facts, values, strict=True)}
        ).label
        expected[label] += math.prod(chance for _, chance in values)
    assert book.decide(facts).probabilities == pytest.approx(expected)
    arrays = {
        name: np.tile([*fact.probabilities.values()], (2000, 1)) for name, fact in facts.items()
    }
    assert book.class_probabilities(arrays, {})[-1] == pytest.approx([*expected.values()])
    assert book.class_probabilities(arrays, facts_of(book, WRECK))[:, 0] == pytest.approx(1)


def test_a_label_need_not_be_the_most_probable_class(book, facts_of):
    shape = Fact("hull", {"hull": 0.4, "irregular": 0.3, "none": 0.3})
    verdict = book.decide(facts_of(book, WRECK) | {"shape": shape})
    assert (verdict.label, verdict.probability) == ("Ship", pytest.approx(0.4))


def test_rules_too_tangled_for_a_diagram_still_give_probabilities(book):
    facts = blurred(book, np.random.default_rng(0))
    expected = book.decide(facts).probabilities
    tangled = Rulebook(book.source, Answers(book.theory, replace(book.answers.kept, edges=[])))
    found = dict.fromkeys(expected, 0) | tangled.decide(facts).probabilities
    assert found == pytest.approx(expected, abs=0.002)


def test_alternatives_are_true_smallest_and_likeliest_first(book, facts_of):
    facts = facts_of(book, WRECK) | {"shape": Fact("hull", {"hull": 0.8, "airframe": 0.2})}
    found = book.alternatives(facts)
    assert found[0].sentence == "If shape is airframe: Plane."
    for other in found:
        ((name, values),) = other.changes.items()
        assert {book.decide(facts | {name: Fact.certain(each)}).label for each in values} == {
            other.label
        }
    doubt = book.second_look(facts)
    assert (doubt.name, doubt.chance) == ("shape", pytest.approx(0.2))
    assert book.second_look(facts_of(book, WRECK)) is None


def test_where_no_one_fact_changes_the_verdict_two_are_offered(facts_of):
    drain = Rulebook.open(find_domain("drain"))
    given = {
        "leaves": "three",
        "mud": "three",
        "plastic_bottle": "zero",
        "water": "zero",
        "grate": "one",
    }
    assert {tuple(each.changes) for each in drain.alternatives(facts_of(drain, given))} == {
        ("leaves", "mud"),
        ("grate", "found_region"),
    }


def test_why_not_names_the_conditions_that_failed_through_intermediate_classes(book, facts_of):
    (failure,) = book.why_not(facts_of(book, WRECK | {"length": 120}), "Plane")
    assert failure.sentence == (
        'Rule "aircraft" needs shape to be airframe (it is hull), and length to be '
        "2 to under 100 or unknown (it is 120)."
    )


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("Shadow", " TWO ", "two"),
        ("seafloor", "20%", "two"),
        ("length", "3,5", "2 to under 4"),
        ("length", "4 m", "4 to under 100"),
        ("length", "", "unknown"),
        ("length", "3,5 +/- 1 m", "2 to under 4"),
        ("length", "At least 100", "100 or more"),
        ("shape", "Unknown", "unknown"),
    ],
)
def test_facts_are_read_as_people_type_them(book, name, text, value):
    assert book.fact(name, text).value == value


@pytest.mark.parametrize("text", ["1,200", "-3", "nan", "1e999", "12 ft", "5%"])
def test_a_measurement_that_is_unclear_is_refused(book, text):
    with pytest.raises(UsageError, match="Give a number from 0 up"):
        book.fact("length", text)


@pytest.mark.parametrize(("name", "text"), [("shadow_coverage", "30"), ("shadow_count", "2.5")])
def test_a_share_and_a_count_are_held_to_what_they_can_be(book, name, text):
    with pytest.raises(UsageError, match=r"Give a (share|whole number)"):
        book.fact(name, text)


def test_sets_of_values_read_as_words(book):
    length, shadow = book.vocabulary["length"], book.vocabulary["shadow"]
    assert [span(shadow, each) for each in (LEVELS[:2], LEVELS[1:], LEVELS[1:3])] == [
        "at most one",
        "at least one",
        "one or two",
    ]
    assert [
        span(length, each) for each in (length.values[:2], length.values[:4], length.values[2:])
    ] == ["under 4", "known", "4 or more or unknown"]


def test_an_edit_is_picked_up_asked_once_and_kept(tmp_path, runs, monkeypatch):
    monkeypatch.setenv("HYBRID_CACHE", str(tmp_path / "cache"))
    files = copy_domain(find_domain("drain"), tmp_path, "drain")
    shipped, silted = Rulebook.open(files), {"mud": Fact.certain("three")}
    assert (shipped.decide(silted).label, runs) == ("Fully_Blocked", [])

    RuleDraft.open(files).switch("clear", False).save()
    assert Rulebook.open(files).sha256 != shipped.sha256
    rng = np.random.default_rng(0)
    for facts in (blurred(shipped, rng) for _ in range(20)):
        expected = {**shipped.decide(facts).probabilities, "No_Blockage": 0.0}
        found = Rulebook.open(files).decide(facts).probabilities
        assert {"No_Blockage": 0.0, **found} == pytest.approx(expected)
    assert len(runs) == 1

    (stored,) = (tmp_path / "cache" / "answers").glob("*.gz")
    stored.write_bytes(stored.read_bytes()[:-20])
    assert answer_cache.find(OntologyFiles.read(files), tmp_path) is None


def test_cost_follows_the_rules_and_not_the_number_of_combinations(rules_file, opened, runs):
    cues = [f"cue{n}" for n in range(30)]
    axioms = "".join(f":{c} a :Cue . :{c}_level a owl:ObjectProperty .\n" for c in cues)
    rules = [f"{cue}_level(?i, three) -> Fully_Blocked(?i)" for cue in cues]
    book = opened("drain", rules_file(axioms, *rules))
    verdict = book.decide({"cue0": Fact.certain("zero")})
    assert verdict.probabilities == {"Fully_Blocked": pytest.approx(1 - 0.75**29)}
    assert verdict.message.count("cue") == 29 and len(runs) == 1


def test_a_change_in_an_imported_file_is_picked_up(rules_file):
    shared = rules_file("<a:shared> a owl:Ontology .", "a: Image(?i) -> No_Blockage(?i)")
    main = rules_file("<a:main> a owl:Ontology; owl:imports <a:shared> .")
    assert Rulebook.open(find_domain("drain"), rules=main).decide({}).label == "No_Blockage"
    shared.write_text(shared.read_text().replace("No_Blockage", "Fully_Blocked"))
    assert Rulebook.open(find_domain("drain"), rules=main).rules[0].gives == ("Fully_Blocked",)


def test_an_export_replaces_only_an_earlier_export(book, tmp_path, facts_of):
    images = [
        ("a/wreck.png", facts_of(book, WRECK)),
        ("b/wreck.png", facts_of(book, {"object": "zero"})),
    ]
    (tmp_path / "mine.owl").write_text("my own")
    with pytest.raises(HybridError, match="not an earlier export"):
        export_owl(book, images, tmp_path / "mine.owl")
    for _ in range(2):
        export_owl(book, images, tmp_path / "case.owl")
    assert (tmp_path / "case.owl").read_text().count("wreck.png</rdfs:label>") == 2
