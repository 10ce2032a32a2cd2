from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import pytest
from rdflib import Graph

from hybrid.core.errors import HybridError
from hybrid.core.workspace import find_domain
from hybrid.ontology.knowledge import Knowledge
from hybrid.ontology.rule import local_name
from hybrid.ontology.source import OntologyFiles
from hybrid.ontology.terms import NewTerm
from hybrid.ontology.writer import copy_domain
from hybrid.workbench.draft import ChangedMeanwhile, RuleDraft

RULE = "sunk: Image(?i) ^ water_level(?i, three) -> Fully_Blocked(?i)"


@pytest.fixture
def files(tmp_path):
    return copy_domain(find_domain("drain"), tmp_path, "gullies")


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_an_edit_and_its_reverse_leave_every_byte(files, newline):
    original = files.rules.read_bytes().replace(b"\n", newline)
    files.rules.write_bytes(original)
    draft = RuleDraft.open(files)
    assert draft.add(RULE).remove("sunk").document.content == original
    assert draft.switch("clear", False).switch("clear", True).document.content == original
    assert (
        draft.replace("clear", RULE)
        .replace("sunk", f"clear: {draft.rules[17].swrl}")
        .document.content
        == original
    )


def test_a_text_file_keeps_its_comments_and_layout(files, tmp_path):
    (path := tmp_path / "a.swrl").write_text(
        f"# Mine.\n\n# Why a.\na:Image(?i)->No_Debris(?i)\n{RULE}"
    )
    draft = (
        RuleDraft.open(files, path)
        .switch("a", False)
        .add("b: Image(?i) -> Some_Debris(?i)", comment="Why b.")
    )
    added = "b: Image(?i) -> Some_Debris(?i)  # Why b.\n"
    assert (
        draft.document.content.decode()
        == f"# Mine.\n\n# Why a.\n# off: a:Image(?i)->No_Debris(?i)\n{RULE}\n{added}"
    )
    assert draft.remove("a").document.content.decode() == f"# Mine.\n\n{RULE}\n{added}"


def test_a_file_whose_rules_are_scattered_can_be_edited(files):
    Graph().parse(data=files.rules.read_bytes(), format="xml").serialize(files.rules, format="xml")
    before = RuleDraft.open(files)
    after = before.remove("silted").switch("clear", False).add(RULE)
    assert {each.name for each in before.rules} ^ {each.name for each in after.rules} == {
        "silted",
        "sunk",
    }
    assert [each.name for each in after.rules if not each.enabled] == ["clear"]
    assert len(after.document.graph) == len(before.document.graph)


def test_a_new_class_is_declared_only_once_a_rule_uses_it(files):
    draft = RuleDraft.open(files).add("a: water_level(?i, three) -> Sunk(?i)")
    assert [each.kind for each in draft.faults()] == ["unknown_name"]
    draft = draft.add("b: Sunk(?i) -> Fully_Blocked(?i)")
    assert draft.faults() == []
    assert (
        b'<owl:Class rdf:about="https://hybrid.example/ontology#Sunk"/>' in draft.document.content
    )


def test_names_must_exist_and_be_distinct(files):
    with pytest.raises(HybridError, match=r'no rule "silt"\. Did you mean "silted"'):
        RuleDraft.open(files).remove("silt")
    with pytest.raises(HybridError, match='has a rule "silted" already'):
        RuleDraft.open(files).add(RULE, name="silted")


def test_of_edits_made_at_once_one_is_saved_and_the_others_are_told(files):
    opened = RuleDraft.open(files)
    drafts = [opened.add(RULE, name=f"sunk_{n}") for n in range(4)]
    with ThreadPoolExecutor() as pool:
        failures = [each.exception() for each in [pool.submit(draft.save) for draft in drafts]]
    assert sum(isinstance(each, ChangedMeanwhile) for each in failures) == 3
    assert files.rules.read_bytes() == drafts[failures.index(None)].document.content
    assert sorted(each.name for each in files.rules.parent.iterdir()) == [
        "catalog-v001.xml",
        "gullies.owl",
    ]


TERMS = [
    NewTerm("class", "Collapsed", comment="The frame has <sunk>."),
    NewTerm("measurement", "slope", unit="%"),
    NewTerm("measurement", "mud_span", measured_by="pixels", measured_on="mud"),
    NewTerm("context", "traffic", ("quiet", "heavy")),
    NewTerm("cut", "mud", ("two", "30%")),
]


@pytest.mark.parametrize("syntax", [None, "xml", "turtle"])
def test_new_terms_reach_the_vocabulary_in_any_layout(files, syntax):
    if syntax:
        Graph().parse(files.ontology, format="xml").serialize(files.ontology, format=syntax)
    before = files.ontology.read_text().splitlines()
    reduce(RuleDraft.define, TERMS, RuleDraft.open(files)).save()
    vocabulary = Knowledge.load(OntologyFiles.read(files)).vocabulary
    assert vocabulary.classes[-1] == "Collapsed"
    assert (vocabulary["slope"].unit, vocabulary["mud_span"].cue) == ("%", "mud")
    assert {*vocabulary["traffic"].values} == {"quiet", "heavy", "unknown"}
    assert vocabulary["mud"].cuts == (0.05, 0.3, 0.5)
    if syntax is None:
        lost = Counter(before) - Counter(files.ontology.read_text().splitlines())
        assert ["two_from" in line for line in lost] == [True]


@pytest.mark.parametrize(
    ("term", "message"),
    [
        (NewTerm("class", "No_Blockage"), 'has "No_Blockage" already'),
        (NewTerm("class", "Tree roots"), 'write "_" for a space'),
        (NewTerm("context", "season"), "Give the values"),
        (NewTerm("measurement", "span", measured_by="pixles"), 'Did you mean "pixels"'),
        (NewTerm("measurement", "span", measured_by="pixels"), "Name the cue"),
        (NewTerm("cut", "mud", ("two", "60%")), "above 5% and below 50%"),
        (NewTerm("cut", "mud", ("zero", "nan")), "Give a level and the share"),
    ],
)
def test_a_faulty_term_is_refused_with_its_cause(files, term, message):
    with pytest.raises(HybridError, match=message):
        RuleDraft.open(files).define(term)


@pytest.mark.parametrize("as_text", [False, True])
def test_an_override_is_written_and_taken_away(files, tmp_path, as_text):
    (path := tmp_path / "a.swrl").write_text(RULE)
    pairs = [("Fully_Blocked", "No_Blockage"), ("Fully_Blocked", "Partially_Blocked")]
    opened = RuleDraft.open(files, path if as_text else None)
    left = opened.override(pairs).override(pairs[:1], on=False).add(RULE, name="next")
    added = [each for each in left.document.overrides if each not in opened.document.overrides]
    assert [tuple(map(local_name, each)) for each in added] == pairs[1:]
    assert left.rules[-1].comment == "" and left.faults() == []
