"""Round trips through the OWLAPI, which is what Protégé opens and saves files with."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from rdflib.compare import isomorphic

import hybrid
from hybrid.core.errors import HybridError
from hybrid.core.workspace import BUILT_IN, find_domain
from hybrid.ontology.loader import read_document
from hybrid.workbench.draft import RuleDraft

HERE = Path(__file__).parent
JARS = Path("/usr/share/java")
LIBRARIES = "owlapi-* guava caffeine slf4j-api commons-* hppc* xz atinject* rdf4j* jsonld*"
SYNTAXES = ("rdfxml", "owlxml", "turtle", "functional")
SILTED = {
    "leaves": "one",
    "mud": "three",
    "plastic_bottle": "zero",
    "water": "zero",
    "grate": "one",
}
NEW = """deep: Image(?i) ^ water_level(?i, ?l) ^ rank(?l, ?n) ^ swrlb:greaterThan(?n, 2.5)
    ^ differentFrom(?l, one) -> Fully_Blocked(?i)"""


def resave(folder: Path, *files: Path) -> None:
    jars = {jar.resolve() for name in LIBRARIES.split() for jar in JARS.glob(f"{name}.jar")}
    command = [
        "java",
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-Dfile.encoding=UTF-8",
        "-cp",
        os.pathsep.join(map(str, sorted(jars))),
    ]
    done = subprocess.run(
        [*command, HERE / "Resave.java", BUILT_IN / "ontology", folder, *files],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    if not ((JARS / "owlapi-api.jar").exists() and shutil.which("javac")):
        assert not os.environ.get("CI"), "CI must install libowlapi-java and a JDK"
        pytest.skip("needs Debian's libowlapi-java and default-jdk-headless")
    folder = tmp_path_factory.mktemp("protege")
    sonar = hybrid.load("sonar")
    sonar.export_owl([sonar.reason(object="one", shape="hull", length=12.5)], folder / "export.owl")
    rules = [find_domain(name).rules for name in ("drain", "sonar")]
    resave(folder, *rules, HERE / "every-axiom.ofn", folder / "export.owl")
    return folder


def gist(path: Path) -> dict:
    """Protégé reorders rules and atoms."""
    return {
        rule.name: ({*map(str, rule.body)}, {*map(str, rule.head)}, rule.comment, rule.enabled)
        for rule in read_document(path).rules
    }


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_a_rule_changed_in_protege_changes_the_verdict_and_the_trace(saved, syntax):
    path = saved / f"drain-{syntax}.owl"
    assert read_document(path).syntax == syntax
    before, after = (
        hybrid.load("drain").reason(SILTED),
        hybrid.load("drain", rules=path).reason(SILTED),
    )
    assert (before.label, after.label) == ("Fully_Blocked", "Partially_Blocked")
    assert [(step.rule, step.concludes) for step in after.trace] == [
        ("silted", "Partially_Blocked")
    ]
    assert after.trace[0].comment == before.trace[0].comment


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_no_rule_name_or_comment_is_lost(saved, syntax):
    assert gist(saved / f"sonar-{syntax}.owl") == gist(find_domain("sonar").rules)
    assert gist(saved / f"every-axiom-{syntax}.owl") == gist(HERE / "every-axiom.ofn")


@pytest.mark.parametrize("syntax", ["owlxml", "functional"])
def test_axioms_become_the_triples_that_the_owlapi_makes_of_them(saved, syntax):
    theirs = read_document(saved / "every-axiom-rdfxml.owl").graph
    assert isomorphic(read_document(saved / f"every-axiom-{syntax}.owl").graph, theirs)


def test_manchester_syntax_gets_a_message_that_says_how_to_save(saved):
    with pytest.raises(HybridError, match=r"Manchester syntax.*Save as.*RDF/XML"):
        read_document(saved / "drain-manchester.owl")


def test_an_export_opens_with_its_facts_and_inferences(saved):
    text = (saved / "export-functional.owl").read_text("utf-8")
    assert text.count("DLSafeRule(") == len(hybrid.load("sonar").rulebook.rules)
    lines = [line for line in text.splitlines() if "Assertion(" in line and ":image" in line]
    for said in (":Ship ", ":hull)", '"12.5"^^xsd:decimal', "wreck: "):
        assert any(said in line for line in lines), said


def test_edits_leave_the_rest_of_each_file_and_protege_reads_them(saved, tmp_path):
    edited = []
    for syntax in SYNTAXES:
        original = (saved / f"drain-{syntax}.owl").read_text("utf-8")
        draft = RuleDraft.open(find_domain("drain"), saved / f"drain-{syntax}.owl")
        off = draft.switch("clear", False).document.content.decode().splitlines()
        assert sum(a != b for a, b in zip(original.splitlines(), off, strict=True)) == 1
        added = draft.add(NEW, comment='Deep & "still" <water>.')
        assert set(original.splitlines()) <= set(added.document.content.decode().splitlines())
        removed = draft.remove("silted").document.content.decode()
        assert set(removed.splitlines()) <= set(original.splitlines())
        edited.append(tmp_path / f"{syntax}.owl")
        edited[-1].write_bytes(added.switch("clear", False).remove("silted").document.content)
    resave(tmp_path, *edited)
    for path in edited:
        again = gist(path.with_name(f"{path.stem}-functional.owl"))
        assert again == gist(path)
        assert (again["deep"][2], again["clear"][3], "silted" in again) == (
            'Deep & "still" <water>.',
            False,
            False,
        )
