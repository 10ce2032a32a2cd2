from pathlib import Path

import pytest

from hybrid.core.errors import HybridError
from hybrid.core.workspace import find_domain
from hybrid.ontology.knowledge import Knowledge
from hybrid.ontology.source import OntologyFiles
from hybrid.reasoning.lint import lint
from hybrid.reasoning.rulebook import Rulebook
from hybrid.reasoning.shapes import validate


def knowledge_of(path, text=None):
    return Knowledge.load(OntologyFiles.read(find_domain("sonar"), path, text and text.encode()))


@pytest.mark.parametrize(
    ("rule", "kind", "message"),
    [
        ("shadow_levl(?i, one) -> Ship(?i)", "unknown_name", 'Did you mean "shadow_level"'),
        ("shadow(?i, one) -> Ship(?i)", "unknown_name", 'Did you mean "shadow_level"'),
        ("shadow_level(?i, tree) -> Ship(?i)", "unknown_name", 'Did you mean "three"'),
        ("shadow_level(?i, hull) -> Ship(?i)", "unknown_name", "not a value of shadow_level"),
        ("Image(?i) -> ship(?i)", "unknown_name", 'Did you mean "Ship"'),
        ("Image(?i) -> Zebra(?i)", "unknown_name", "add a rule that uses it"),
        ("Image(?i) -> Pipeline(?i)", "unknown_name", "hybrid rules define class Pipeline"),
        ("Image(i) -> Ship(i)", "unknown_name", "A variable is written ?i"),
        (
            "length(?i, ?m) ^ swrlb:greaterThen(?m, 1) -> Ship(?i)",
            "unknown_builtin",
            '"greaterThan"',
        ),
        ("Image(?i) -> sqwrl:select(?i)", "unknown_builtin", "no built-in sqwrl:select"),
        ("length(?i, ?m) ^ swrlb:lessThan(?m) -> Ship(?i)", "arguments", "takes 2 arguments"),
        ("shape(?i) -> Ship(?i)", "arguments", "needs a value"),
        ("shape(?i, hull, body) -> Ship(?i)", "arguments", "takes two"),
        ('length(?i, ?m) ^ swrlb:greaterThan(?m, "1") -> Ship(?i)', "wrong_type", "without quotes"),
        (
            "shadow_level(?i, ?l) ^ swrlb:lessThan(?l, 2) -> Ship(?i)",
            "wrong_type",
            "rank(?level, ?n)",
        ),
        ("length(?i, unknown) -> Ship(?i)", "wrong_type", "use Length_Unknown(?i)"),
        ("shadow_level(?i, 2) -> Ship(?i)", "wrong_type", "zero, one, two, three"),
        ("Image(?i) -> Ship(?j)", "unbound_variable", "?j is unbound"),
        ("Image(?i) ^ swrlb:add(?a, ?a, 1) -> Ship(?i)", "unbound_variable", "?a is unbound"),
        ("Image(?i) ^ differentFrom(?i, ?j) -> Ship(?i)", "unbound_variable", "?j is unbound"),
        (
            "Image(?p) ^ has_object(?c, shadow) ^ has_coverage_level(?c, two) -> Ship(?p)",
            "untied_variable",
            "another image's shadow. Add has_coverage(?p, ?c). "
            "Corrected: Image(?p) ^ has_coverage(?p, ?c) ^ has_object",
        ),
        (
            "shadow_level(?i, ?l) ^ object_level(?j, ?l) -> Ship(?i)",
            "untied_variable",
            "Corrected: shadow_level(?i, ?l) ^ object_level(?i, ?l) -> Ship(?i)",
        ),
        (
            "Image(?i) ^ Image(?j) ^ differentFrom(?i, ?j) -> Ship(?i)",
            "untied_variable",
            "?j is not tied",
        ),
        ("shape(?i, ?s) -> Small_Shape(?s)", "untied_variable", "?s is not the image"),
        ("Small_Shape(?s) -> Vehicle_Shape(?s)", "untied_variable", "?s is not the image"),
        ("shape(?i, none) -> object_level(?i, zero)", "conclusion", "cannot change a fact"),
        ("length(?i, ?m) ^ swrlb:add(?n, ?m, 1) -> length(?i, ?n)", "endless", "never end"),
    ],
)
def test_a_faulty_rule_is_an_error_that_says_how_to_mend_it(rule, kind, message):
    finding = lint(knowledge_of(Path("a.swrl"), f"slip: {rule}"))[0]
    assert (finding.kind, finding.is_error, finding.rules) == (kind, True, ("slip",))
    assert message in finding.message


def test_faulty_rules_do_not_open_unless_they_are_switched_off(tmp_path):
    (path := tmp_path / "a.swrl").write_text("slip: Image(?i) -> Ship(?j)")
    with pytest.raises(HybridError, match=r'a\.swrl, rule "slip": \?j is unbound'):
        Rulebook.open(find_domain("sonar"), rules=path)
    path.write_text("# off: slip: Image(?i) -> Ship(?j)")
    assert not Rulebook.open(find_domain("sonar"), rules=path).rules[0].enabled


@pytest.mark.parametrize(
    "axiom",
    [
        ":shape_of a owl:ObjectProperty ; owl:inverseOf :shape .",
        ":shadow_level a owl:InverseFunctionalProperty .",
        ":Ship rdfs:subClassOf [ owl:onProperty :shape ; owl:allValuesFrom :Small_Shape ] .",
        ":Image owl:hasKey ( :shape ) .",
    ],
)
def test_an_axiom_that_lets_images_see_each_other_is_an_error(rules_file, axiom):
    assert [each.kind for each in lint(knowledge_of(rules_file(axiom)))] == ["leaking_axiom"]


def test_shapes_check_the_domain_and_the_facts_in_it(rules_file):
    axioms = """:weed a :Cue . :four a :Level . :hull :one_from 0.1 .
    :example :shape :three ; :length -2 ; :has_coverage [ :has_object :shadow, :object ] ."""
    found = validate(knowledge_of(rules_file(axioms)))
    errors = " ".join(each.message for each in found if each.is_error)
    for said in (
        "four: the only levels",
        "hull: it has a cut",
        "example: shape must",
        "example: length must",
        "exactly one has_object",
    ):
        assert said in errors
    assert [each.message.split(":")[0] for each in found if not each.is_error] == [
        "weed_at_least",
        "weed_at_most",
        "weed_level",
    ]


def test_too_many_combinations_for_pellet_are_refused_before_it_runs(rules_file, opened, runs):
    cues = [f"cue{n}" for n in range(10)]
    axioms = "".join(f":{each} a :Cue . :{each}_level a owl:ObjectProperty .\n" for each in cues)
    rule = " ^ ".join(f"{each}_level(?i, ?l)" for each in cues) + " -> Ship(?i)"
    with pytest.raises(HybridError, match="the limit is 262,144"):
        opened("sonar", rules_file(axioms, rule)).decide({})
    assert runs == []
