from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hybrid.core.errors import HybridError
from hybrid.ontology.loader import read_document
from hybrid.ontology.rule import HYBRID, SWRLB, XSD, Atom, Rule, Term
from hybrid.ontology.swrl_text import format_rules, parse_rule, parse_rules

PLAIN = "Image(?i) ^ mud_level(?i, three) -> Fully_Blocked(?i)"
names = st.from_regex(r"[A-Za-zé][a-z_0-9]{5,8}", fullmatch=True)
sentences = st.text(st.characters(categories=["L", "N", "P", "S"]) | st.just(" "), max_size=20)
terms = st.one_of(
    names.map(lambda name: Term("variable", name)),
    names.map(lambda name: Term("individual", HYBRID + name)),
    st.integers().map(lambda number: Term("literal", str(number), f"{XSD}integer")),
    sentences.map(lambda text: Term("literal", text, f"{XSD}string")),
)
atoms = st.one_of(
    st.builds(Atom, st.just("class"), names.map(HYBRID.__add__), st.tuples(terms)),
    st.builds(Atom, st.just("builtin"), names.map(SWRLB.__add__), st.tuples(terms, terms, terms)),
)
sides = st.lists(atoms, min_size=1, max_size=3).map(tuple)
tidy = sentences.map(lambda text: " ".join(text.split()).lstrip("# "))
rules = st.builds(Rule, tidy.filter(bool), sides, sides, tidy, st.booleans())


@given(st.lists(rules, max_size=3))
def test_what_is_written_is_read_back(written):
    assert parse_rules(format_rules(written), source="a.swrl") == tuple(written)


@given(st.text('()?^,:->"#\\ aB1.', max_size=40))
def test_any_text_is_a_rule_or_a_message(text):
    with suppress(HybridError):
        assert parse_rule(text).head


@pytest.mark.parametrize(
    "text",
    [
        "Image(?i), mud_level(?i, three) -> Fully_Blocked(?i)",
        "Image(?i) ∧ mud_level(?i,three) → Fully_Blocked(?i)",
        "autogen0:Image(?i)^autogen0:mud_level(?i, autogen0:three)->autogen0:Fully_Blocked(?i)",
        "drain:Image(?i) ^ drain:mud_level(?i, drain:three) -> drain:Fully_Blocked(?i)",
        "drain:Image(?i) ^ mud_level(?i, three) -> Fully_Blocked(?i)",
        f"\tImage ( ?i )  ^\n {PLAIN[12:]} .",
        f"<{HYBRID}Image>(?i) ^ :mud_level(?i, three) -> Fully_Blocked(?i)",
    ],
)
def test_the_spellings_of_protege_and_of_people_mean_the_same(text):
    assert parse_rule(text).swrl == PLAIN


@pytest.mark.parametrize("start", ["Rule 1: ", "Rule 1:", '"Rule 1" : '])
def test_a_name_comes_first(start):
    rule = parse_rule(start + PLAIN)
    assert (rule.name, rule.swrl) == ("Rule 1", PLAIN)


def test_what_owlready2s_parser_rejects_or_misreads_is_read():
    rule = parse_rule(
        'length(?i, ?m) ^ swrlb:lessThan(?m, "2.5"^^xsd:decimal) '
        "^ shape(?i, true_hull) -> false_alarm(?i)"
    )
    assert rule.body[0].predicate == f"{HYBRID}length"
    assert rule.body[1].arguments[1] == Term("literal", "2.5", f"{XSD}decimal")
    assert rule.swrl.endswith("shape(?i, true_hull) -> false_alarm(?i)")


def test_a_file_from_windows_keeps_its_names_sentences_and_switches():
    text = f"\ufeff#\xa0Silt\xa0seals it.\r\na: {PLAIN}\r\n\r\n# off: b: {PLAIN} # Later.\r\n"
    text += f"# {PLAIN}\r\n{PLAIN}"
    found = read_document(Path("a.swrl"), text.encode()).rules
    assert [(each.name, each.comment, each.enabled) for each in found] == [
        ("a", "Silt seals it.", True),
        ("b", "Later.", False),
        ("rule_3", "", True),
    ]


def test_and_may_be_typed_as_a_word():
    assert parse_rule(PLAIN.replace("^", "AND")) == parse_rule(PLAIN)


def test_a_slip_is_placed_and_explained():
    with pytest.raises(
        HybridError, match=r'a.swrl, line 2: expected "\^" or "->", but found "mud_level"'
    ):
        parse_rules(f"{PLAIN}\n{PLAIN.replace('^', '')}", source="a.swrl")
