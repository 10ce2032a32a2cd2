import math
from itertools import product

import numpy as np
import pytest

from hybrid.core.errors import HybridError, UsageError
from hybrid.core.facts import LEVELS, Fact
from hybrid.core.workspace import find_domain
from hybrid.ontology.writer import copy_domain
from hybrid.reasoning import kept, pellet
from hybrid.reasoning.export import export_owl
from hybrid.reasoning.rulebook import Rulebook
from hybrid.reasoning.values import span
from hybrid.workbench.draft import RuleDraft

WRECK = {"highlight": "one", "shadow": "one", "seafloor": "three", "object": "one", "shape": "hull"}


@pytest.fixture(scope="module")
def book():
    return Rulebook.open(find_domain("sonar"))


@pytest.fixture
def runs(monkeypatch):
    """The number of images in each real run of Pellet."""
    sizes, realize = [], pellet.realize
    monkeypatch.setattr(
        pellet, "realize", lambda world, images: sizes.append(len(images)) or realize(world, images)
    )
    return sizes


def facts_of(rulebook, given):
    return {name: rulebook.fact(name, str(value)) for name, value in given.items()}


def blurred(rulebook, rng):
    facts = {}
    for each in rulebook.vocabulary.of_kind("cue", "category"):
        chances = dict(zip(each.values, rng.dirichlet([0.3] * len(each.values)), strict=True))
        facts[each.name] = Fact(max(chances, key=chances.get), chances)
    return facts


def test_the_trace_runs_from_the_facts_to_the_class(book):
    trace = book.decide(
        facts_of(book, WRECK | {"shape": "compact", "shadow": "zero", "length": 1.5})
    ).trace
    assert [(step.rule, step.bindings, step.concludes) for step in trace] == [
        ("contact", {"object": "one"}, "Contact"),
        ("small_sized", {"length": "1.5"}, "Small_Sized"),
        ("strong_echo", {"highlight": "one"}, "Raised"),
        ("mine_like", {"shape": "compact"}, "Mine"),
    ]


def test_an_open_cue_that_matters_gives_no_label_and_is_named(book):
    verdict = book.decide(facts_of(book, {"object": "zero", "shape": "none"}))
    assert (verdict.label, verdict.status) == (None, "no_rule")
    assert verdict.message.endswith("Give seafloor.")
    assert [step.rule for step in verdict.trace] == ["no_contact"]


def test_class_probabilities_sum_the_combinations_that_give_each_class(book):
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


def test_a_label_that_is_not_the_most_probable_class_is_uncertain(book):
    shape = Fact("hull", {"hull": 0.4, "irregular": 0.3, "none": 0.3})
    verdict = book.decide(facts_of(book, WRECK) | {"shape": shape})
    assert (verdict.label, verdict.status, verdict.probability) == (
        "Ship",
        "uncertain",
        pytest.approx(0.4),
    )


def test_alternatives_are_true_smallest_and_likeliest_first(book):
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


def test_where_no_one_fact_changes_the_verdict_two_are_offered():
    drain = Rulebook.open(find_domain("drain"))
    given = {
        "leaves": "three",
        "mud": "three",
        "plastic_bottle": "zero",
        "water": "zero",
        "grate": "one",
    }
    assert {tuple(each.changes) for each in drain.alternatives(facts_of(drain, given))} == {
        ("leaves", "mud")
    }


def test_why_not_names_the_conditions_that_failed_through_intermediate_classes(book):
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
    ],
)
def test_facts_are_read_as_people_type_them(book, name, text, value):
    assert book.fact(name, text).value == value


@pytest.mark.parametrize("text", ["1,200", "-3", "nan", "1e999", "12 ft", "5%"])
def test_a_measurement_that_is_unclear_is_refused(book, text):
    with pytest.raises(UsageError, match="Give a number from 0 up"):
        book.fact("length", text)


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


def test_an_edit_is_picked_up_filled_as_needed_and_kept(tmp_path, runs, monkeypatch):
    monkeypatch.setenv("HYBRID_CACHE", str(tmp_path / "cache"))
    files = copy_domain(find_domain("sonar"), tmp_path, "sonar")
    shipped = Rulebook.open(files)
    assert (shipped.decide(facts_of(shipped, WRECK)).label, runs) == ("Ship", [])

    RuleDraft.open(files).switch("wreck", False).save()
    edited = Rulebook.open(files)
    assert edited.sha256 != shipped.sha256
    assert edited.decide(facts_of(edited, WRECK)).status == "no_rule"
    assert Rulebook.open(files).decide(facts_of(edited, WRECK)).status == "no_rule"
    assert runs == [128]

    rng = np.random.default_rng(0)
    for facts in (blurred(edited, rng) for _ in range(200)):
        expected = {**shipped.decide(facts).probabilities, "Ship": 0.0}
        assert {"Ship": 0.0, **edited.decide(facts).probabilities} == pytest.approx(
            expected, abs=0.002
        )
    assert runs == [128, 432]

    (stored,) = (tmp_path / "cache" / "answers").glob("*.gz")
    stored.write_bytes(stored.read_bytes()[:-20])
    assert kept.find(edited.source, tmp_path, kept.key_of(edited.source)) is None


def test_a_change_in_an_imported_file_is_picked_up(rules_file):
    shared = rules_file("drain", "<a:shared> a owl:Ontology .", "a: Image(?i) -> No_Blockage(?i)")
    main = rules_file("drain", "<a:main> a owl:Ontology; owl:imports <a:shared> .")
    assert Rulebook.open(find_domain("drain"), rules=main).decide({}).label == "No_Blockage"
    shared.write_text(shared.read_text().replace("No_Blockage", "Fully_Blocked"))
    assert Rulebook.open(find_domain("drain"), rules=main).rules[0].gives == ("Fully_Blocked",)


def test_an_export_replaces_only_an_earlier_export(book, tmp_path):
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
