"""Rules as experts write them, and the faults of Pellet that must not reach a verdict."""

import pytest
from rdflib import Graph

from hybrid.core.errors import HybridError
from hybrid.ontology.swrl_rdf import add_rule
from hybrid.ontology.swrl_text import parse_rule
from hybrid.reasoning import pellet
from hybrid.reasoning.export import export_owl
from hybrid.reasoning.ntriples import ntriples

CUES = ("highlight", "shadow", "seafloor", "object")
CLEAR = dict.fromkeys(("leaves", "mud", "plastic_bottle", "water"), "zero") | {"grate": "two"}


def test_the_published_form_and_what_pellet_would_silently_miss_all_fire(agreed):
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


def test_roots_and_negative_powers_fire(agreed):
    start, seen = (
        "length(?i, ?m) ^ swrlb:pow(?x, ?m,",
        dict.fromkeys(CUES, "one") | {"shape": "none"},
    )
    rules = [
        f'{start} "0.5"^^xsd:double) ^ swrlb:greaterThan(?x, 2) -> Ship(?i)',
        f"{start} -1.0) ^ swrlb:greaterThan(?x, 0.4) -> Mine(?i)",
        f"{start} ?e) ^ height(?i, ?e) ^ swrlb:greaterThan(?x, 1.7) -> Plane(?i)",
        "length(?i, ?m) ^ swrlb:subtract(?d, ?m, 4) ^ swrlb:divide(?q, 1, ?d) "
        "^ swrlb:pow(?x, ?q, 0.5) ^ swrlb:greaterThan(?x, 9) -> Fish(?i)",
    ]
    cases = [{"length": each} for each in (9, 2, 2.1, 4, 0)] + [{"length": 3, "height": 0.5}]
    verdicts = agreed("sonar", rules, *(seen | each for each in cases))
    assert [each.label for each in verdicts] == ["Ship", "Mine", "Mine", None, None, "Plane"]


def test_a_built_in_that_only_pellet_can_work_out_gets_the_real_number(opened, facts_of, runs):
    rules = ["length(?i, ?m) ^ swrlb:round(?n, ?m) ^ swrlb:equal(?n, 3) -> Ship(?i)"]
    for _ in range(2):
        book = opened("sonar", rules)
        verdicts = book.decide_many([facts_of(book, {"length": each}) for each in (2.4, "2.6±0")])
        assert [each.label for each in verdicts] == [None, "Ship"]
    assert runs == [2, 2]  # the second finds nothing more


def test_a_value_that_merely_exists_counts_for_a_definition(rules_file, agreed):
    crew = "[ a owl:Restriction ; owl:onProperty :calls_for ; owl:someValuesFrom :Crew ]"
    axioms = f""":calls_for a owl:ObjectProperty . :Crew a owl:Class .
    :Choked a owl:Class ; rdfs:subClassOf {crew} . {crew} rdfs:subClassOf :Fully_Blocked ."""
    path = rules_file(axioms, "choked: leaves_level(?i, three) -> Choked(?i)")
    (verdict,) = agreed("drain", path, CLEAR | {"leaves": "three"})
    assert verdict.label == "Fully_Blocked"
    assert [step.decisive for step in verdict.trace] == [True, True]


def test_axioms_show_in_the_trace_and_one_clash_spoils_no_other_image(rules_file, opened, agreed):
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
        axioms, "dry: rain(?i, none) -> Dry(?i)", "wet: Wet(?i) -> Partially_Blocked(?i)"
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
    assert opened("drain", path).theory.plain


def test_a_range_in_an_axiom_makes_a_bin_whatever_its_number_type(
    rules_file, opened, agreed, facts_of, tmp_path
):
    path = rules_file(
        """:Long rdfs:subClassOf :Ship ;
            owl:equivalentClass [ a owl:Restriction ; owl:onProperty :length ;
            owl:someValuesFrom [ a rdfs:Datatype ; owl:onDatatype xsd:double ;
                owl:withRestrictions ( [ xsd:minExclusive 2.0e1 ] ) ] ] .""",
    )
    base = dict.fromkeys(CUES, "one") | {"shape": "none"}
    verdicts = agreed("sonar", path, base | {"length": 20}, base | {"length": 20.5})
    assert [each.label for each in verdicts] == [None, "Ship"]
    book = opened("sonar", path)
    export_owl(book, [("wreck", facts_of(book, {"length": 25}))], tmp_path / "case.owl")
    assert pellet.realize(Graph().parse(tmp_path / "case.owl").serialize(format="nt"), []) == []


def test_a_covering_and_a_listed_class_do_not_slow_pellet_down(rules_file, opened, facts_of):
    axioms = """:Verdict owl:disjointUnionOf
        ( :Fully_Blocked :Partially_Blocked :No_Blockage :Drain_Not_Visible ) .
    :Rain owl:equivalentClass [ a owl:Class ; owl:oneOf ( :none :light :heavy :unknown ) ] ."""
    rulebook = opened("drain", rules_file(axioms, "rain(?i, none) -> No_Blockage(?i)"))
    assert rulebook.theory.plain
    assert rulebook.decide(facts_of(rulebook, {"rain": "none"})).label == "No_Blockage"


def test_disjointness_also_serves_reasoning_by_cases(rules_file, opened, facts_of):
    axioms = """:Some_Debris owl:disjointWith :No_Debris ;
        rdfs:subClassOf [ a owl:Class ; owl:unionOf ( :No_Debris :Partially_Blocked ) ] ."""
    rulebook = opened("drain", rules_file(axioms, "mud_level(?i, one) -> Some_Debris(?i)"))
    assert rulebook.decide(facts_of(rulebook, {"mud": "one"})).label == "Partially_Blocked"


def test_inferences_that_the_swrltab_wrote_back_change_no_result(rules_file, opened, facts_of):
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
        opened("drain", rules_file(each, rule)) for each in (axioms, axioms + inferred)
    )
    assert (written.vocabulary, written.theory.axes) == (clean.vocabulary, clean.theory.axes)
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


def test_rules_that_never_end_are_stopped(rules_file, monkeypatch, opened):
    monkeypatch.setenv("HYBRID_PELLET_SECONDS", "1.5")
    path = rules_file(
        ":count a owl:DatatypeProperty .",
        "Image(?i) -> count(?i, 1)",
        "count(?i, ?n) ^ swrlb:add(?k, ?n, 1) ^ swrlb:abs(?m, ?k) -> count(?i, ?m)",
    )
    with pytest.raises(HybridError, match=r"was stopped\. The rules may never end"):
        opened("drain", path).decide({})
