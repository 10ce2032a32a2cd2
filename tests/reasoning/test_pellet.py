"""Rules as experts write them, and the faults of Pellet that must not reach a verdict."""

from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from rdflib import Graph

from hybrid.core.errors import HybridError
from hybrid.core.facts import LEVELS
from hybrid.core.workspace import find_domain
from hybrid.ontology.swrl_rdf import add_rule
from hybrid.ontology.swrl_text import parse_rule
from hybrid.reasoning import pellet
from hybrid.reasoning.ntriples import ntriples
from hybrid.reasoning.rulebook import Rulebook

CUES = ("highlight", "shadow", "seafloor", "object")
CLEAR = dict.fromkeys(("leaves", "mud", "plastic_bottle", "water"), "zero") | {"grate": "two"}
TESTS = ("lessThan", "lessThanOrEqual", "greaterThan", "greaterThanOrEqual", "equal", "notEqual")


def opened(domain, rules, reasoner="table"):
    if isinstance(rules, Path):
        return Rulebook.open(find_domain(domain), rules=rules, reasoner=reasoner)
    content = "\n".join(rules).encode()
    return Rulebook.open(
        find_domain(domain), rules=Path("a.swrl"), content=content, reasoner=reasoner
    )


def facts_of(rulebook, given):
    return {name: rulebook.fact(name, str(value)) for name, value in given.items()}


def agreed(domain, rules, *cases):
    """The table's verdicts, once they are shown to be those of the rules as written."""
    table, literal = opened(domain, rules), opened(domain, rules, "pellet")
    facts = [facts_of(table, each) for each in cases]
    verdicts = table.decide_many(facts)
    assert verdicts == literal.decide_many(facts)
    return verdicts


cue, level, number = (
    st.sampled_from(CUES),
    st.sampled_from(LEVELS),
    st.sampled_from(["2", "2.5", "4.0"]),
)
conditions = st.one_of(
    st.builds(
        "{}_{}(?i, {})".format, cue, st.sampled_from(["level", "at_least", "at_most"]), level
    ),
    st.builds(
        "has_coverage(?i, ?c{0}) ^ has_object(?c{0}, {0}) ^ has_coverage_level(?c{0}, {1})".format,
        cue,
        level,
    ),
    st.builds("{0}_level(?i, ?{0}) ^ {1}_level(?i, ?{1}) ^ at_least(?{0}, ?{1})".format, cue, cue),
    st.builds(
        "{0}_level(?i, ?{0}) ^ rank(?{0}, ?n{0}) ^ swrlb:{1}(?n{0}, 2)".format,
        cue,
        st.sampled_from(TESTS),
    ),
    st.builds("length(?i, ?m) ^ swrlb:{}(?m, {})".format, st.sampled_from(TESTS), number),
    st.builds("length(?i, ?m) ^ swrlb:{}({}, ?m)".format, st.sampled_from(TESTS), number),
    st.sampled_from(["shape(?i, hull)", "Length_Unknown(?i)", "Contact(?i)", "Raised(?i)"]),
)
rule_texts = st.builds(
    lambda body, head: f"Image(?i) ^ {' ^ '.join(body)} -> {head}(?i)",
    st.lists(conditions, min_size=1, max_size=2),
    st.sampled_from(["Contact", "Raised", "Ship", "Plane"]),
)


@settings(max_examples=3, phases=[Phase.generate])
@given(st.lists(rule_texts, min_size=8, max_size=8, unique=True), st.randoms(use_true_random=True))
def test_the_table_equals_one_image_pellet_runs_on_generated_rules(rules, rng):
    table, literal = opened("sonar", rules), opened("sonar", rules, "pellet")
    lengths = ["unknown", 0, 2, 2.25, 2.5, 4, 4.0001, 70]
    cases = [
        facts_of(
            table,
            {name: rng.choice(LEVELS) for name in CUES}
            | {"shape": rng.choice(["hull", "none"]), "length": each},
        )
        for each in rng.sample(lengths, len(lengths)) * 2
    ]
    verdicts = table.decide_many(cases)
    assert verdicts[0] == literal.decide(cases[0])
    assert verdicts == literal.decide_many(cases)


def test_the_published_form_and_what_pellet_would_silently_miss_all_fire():
    rules = [
        "published: Image(?p) ^ has_coverage(?p, ?c) ^ Coverage(?c) ^ has_object(?c, mud) "
        "^ has_coverage_level(?c, three) -> Silted(?p)",
        "step: Silted(?i) -> Fully_Blocked(?i)",
        "any_cue: has_coverage(?i, ?c) ^ has_coverage_level(?c, one) -> Some_Debris(?i)",
        "decimal: water_level(?i, ?l) ^ rank(?l, 3.0) -> Much_Debris(?i)",
        "levels: grate_level(?i, ?l) ^ differentFrom(?l, two) -> No_Debris(?i)",
        "# off: never: Image(?i) -> No_Blockage(?i)",
    ]
    cases = [{"mud": "three"}, {"leaves": "one"}, {"water": "three"}, {"grate": "zero"}, {}]
    verdicts = agreed("drain", rules, *(CLEAR | each for each in cases))
    fired = [[step.rule for step in each.trace] for each in verdicts]
    assert fired == [["published", "step"], ["any_cue"], ["decimal"], ["levels"], []]
    assert verdicts[0].trace[0].bindings == {"mud": "three"}
    assert (verdicts[-1].label, verdicts[-1].status) == (None, "no_rule")


def test_arithmetic_on_a_measurement_uses_its_real_value():
    rules = [
        "length(?i, ?m) ^ swrlb:multiply(?ft, ?m, 3.28) ^ swrlb:greaterThan(?ft, 33) -> Ship(?i)"
    ]
    rulebook = opened("sonar", rules)
    assert [rulebook.decide(facts_of(rulebook, {"length": each})).label for each in (10, 10.1)] == [
        None,
        "Ship",
    ]


def test_axioms_show_in_the_trace_and_one_clash_spoils_no_other_image(rules_file):
    axioms = """
    :Silted a owl:Class ; rdfs:subClassOf :Fully_Blocked ; owl:disjointWith :Dry ;
        owl:equivalentClass [ a owl:Class ; owl:intersectionOf ( :Image [
            a owl:Restriction ; owl:onProperty :mud_level ;
            owl:someValuesFrom [ a owl:Class ; owl:oneOf ( :two :three ) ] ] ) ] .
    :Wet a owl:Class ;
        owl:equivalentClass [ a owl:Class ; owl:intersectionOf ( :Image [ a owl:Class ;
            owl:complementOf [
                a owl:Restriction ; owl:onProperty :water_level ; owl:hasValue :zero ] ] ) ] .
    :Dry a owl:Class ."""
    path = rules_file(
        "drain", axioms, "dry: rain(?i, none) -> Dry(?i)", "wet: Wet(?i) -> Partially_Blocked(?i)"
    )
    silted, clash, wet = agreed(
        "drain",
        path,
        CLEAR | {"mud": "two"},
        CLEAR | {"mud": "two", "rain": "none"},
        CLEAR | {"water": "one"},
    )
    assert [(step.swrl, step.bindings) for step in silted.trace] == [
        ("Silted EquivalentTo Image and (mud_level some {two, three})", {"mud": "two"}),
        ("Silted SubClassOf Fully_Blocked", {}),
    ]
    assert (silted.label, wet.label, clash.status) == (
        "Fully_Blocked",
        "Partially_Blocked",
        "conflict",
    )
    assert clash.trace[-1].swrl == "Dry DisjointWith Silted"
    assert opened("drain", path).table.theory.plain


def test_a_range_in_an_axiom_makes_a_bin_whatever_its_number_type(rules_file):
    path = rules_file(
        "sonar",
        """[ a owl:Restriction ; owl:onProperty :length ;
            owl:someValuesFrom [ a rdfs:Datatype ; owl:onDatatype xsd:double ;
                owl:withRestrictions ( [ xsd:minExclusive 2.0e1 ] ) ] ] rdfs:subClassOf :Ship .""",
    )
    base = dict.fromkeys(CUES, "one") | {"shape": "none"}
    verdicts = agreed("sonar", path, base | {"length": 20}, base | {"length": 20.5})
    assert [each.label for each in verdicts] == [None, "Ship"]


def test_a_covering_and_a_listed_class_do_not_slow_pellet_down(rules_file):
    axioms = """:Verdict owl:disjointUnionOf
        ( :Fully_Blocked :Partially_Blocked :No_Blockage :Drain_Not_Visible ) .
    :Rain owl:equivalentClass [ a owl:Class ; owl:oneOf ( :none :light :heavy :unknown ) ] ."""
    rulebook = opened("drain", rules_file("drain", axioms, "rain(?i, none) -> No_Blockage(?i)"))
    assert rulebook.table.theory.plain
    assert rulebook.decide(facts_of(rulebook, {"rain": "none"})).label == "No_Blockage"


def test_disjointness_also_serves_reasoning_by_cases(rules_file):
    axioms = """:Some_Debris owl:disjointWith :No_Debris ;
        rdfs:subClassOf [ a owl:Class ; owl:unionOf ( :No_Debris :Partially_Blocked ) ] ."""
    rulebook = opened("drain", rules_file("drain", axioms, "mud_level(?i, one) -> Some_Debris(?i)"))
    assert rulebook.decide(facts_of(rulebook, {"mud": "one"})).label == "Partially_Blocked"


def test_inferences_that_the_swrltab_wrote_back_change_no_result(rules_file):
    axioms = """:Silted a owl:Class ; rdfs:subClassOf :Blocked .
    :Blocked a owl:Class ; rdfs:subClassOf :Fully_Blocked ."""
    inferred = """
    :Silted rdfs:subClassOf :Silted, :Fully_Blocked, :Verdict, :Image, owl:Thing ;
        owl:equivalentClass :Silted .
    owl:Nothing rdfs:subClassOf :Silted, :Verdict . :three owl:sameAs :three ; a owl:Thing .
    :mud_level rdfs:subPropertyOf :mud_level ; rdfs:domain owl:Thing .
    :rain rdfs:range owl:Thing .
    :old a owl:NamedIndividual, :Image, :Fully_Blocked, :No_Blockage ;
        :mud_level :three ; owl:sameAs :old ."""
    rule = "silted: mud_level(?i, three) -> Silted(?i)"
    clean, written = (
        opened("drain", rules_file("drain", each, rule)) for each in (axioms, axioms + inferred)
    )
    assert (written.vocabulary, written.table.shape) == (clean.vocabulary, clean.table.shape)
    facts = facts_of(clean, {"mud": "three"})
    assert written.decide(facts) == clean.decide(facts)
    assert [step.concludes for step in written.decide(facts).trace] == [
        "Silted",
        "Blocked",
        "Fully_Blocked",
    ]


def test_a_rule_that_pellet_drops_is_an_error_even_if_no_check_foresaw_it():
    graph = Graph()
    add_rule(graph, parse_rule("Image(?i) ^ swrlb:lessThan(?n, 1) -> Ship(?i)"))
    with pytest.raises(HybridError, match="Pellet cannot run a rule"):
        pellet.realize(ntriples(graph), [[]])


def test_rules_that_never_end_are_stopped(rules_file, monkeypatch):
    monkeypatch.setenv("HYBRID_PELLET_SECONDS", "1.5")
    path = rules_file(
        "drain",
        ":count a owl:DatatypeProperty .",
        "Image(?i) -> count(?i, 1)",
        "count(?i, ?n) ^ swrlb:add(?k, ?n, 1) ^ swrlb:abs(?m, ?k) -> count(?i, ?m)",
    )
    with pytest.raises(HybridError, match=r"was stopped\. The rules may never end"):
        opened("drain", path).decide({})
