import csv
import socket
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hybrid.core.errors import HybridError
from hybrid.core.workspace import find_domain
from hybrid.ontology import source
from hybrid.ontology.loader import read_document, with_imports
from hybrid.workbench.draft import RuleDraft

RDF = """<?xml version="1.0"?>{doctype}
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
    xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#" xmlns:owl="http://www.w3.org/2002/07/owl#">
{body}</rdf:RDF>"""
EVERY_AXIOM = (Path(__file__).parent / "every-axiom.ofn").read_bytes()
OWL = b"@prefix owl: <http://www.w3.org/2002/07/owl#> .\n"
DOUBLING = b"_:n%d owl:unionOf (_:n%d _:n%d) .\n"


def rdf(body: str, doctype: str = "") -> bytes:
    return RDF.format(body=body, doctype=doctype and f"<!DOCTYPE rdf:RDF [{doctype}]>").encode()


def ontology(path: Path, name: str, *imports: str) -> Path:
    lines = "".join(f'<owl:imports rdf:resource="https://a.example/{each}"/>' for each in imports)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(
        rdf(f'<owl:Ontology rdf:about="https://a.example/{name}">{lines}</owl:Ontology>')
    )
    return path


def test_other_peoples_files_give_their_true_rule_count_and_can_be_edited(shared_data):
    folder = shared_data / "formats" / "swrl"
    rows = list(csv.DictReader((folder / "expected.csv").read_text().splitlines()))
    assert len(rows) >= 13
    for row in rows:
        draft = RuleDraft.open(find_domain("drain"), folder / row["file"])
        assert len(draft.rules) == int(row["rules"]), row["file"]
        assert all("->" in rule.swrl for rule in draft.rules)
        off = draft.switch(draft.rules[0].name, False)
        assert not off.rules[0].enabled
        assert abs(len(off.document.content) - len(draft.document.content)) < 300, row["file"]


def test_imports_are_found_by_catalog_and_by_iri_and_may_be_circular(tmp_path):
    main = ontology(tmp_path / "main.owl", "main", "listed", "beside")
    ontology(tmp_path / "far away" / "x.owl", "listed", "main")
    ontology(tmp_path / "other-name.owl", "beside")
    (tmp_path / "catalog-v001.xml").write_text(
        '<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog"><group>'
        '<uri name="https://a.example/listed" uri="far%20away/x.owl"/></group></catalog>'
    )
    found, missing = with_imports([read_document(main)])
    assert ({each.path.name for each in found}, missing) == (
        {"main.owl", "x.owl", "other-name.owl"},
        [],
    )


def test_a_missing_import_is_named_and_never_fetched(tmp_path, monkeypatch):
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *given, **_: attempts.append(given) or [])
    _, missing = with_imports([read_document(ontology(tmp_path / "main.owl", "main", "gone"))])
    assert "https://a.example/gone" in missing[0]
    assert attempts == []


def test_a_python_module_annotation_imports_nothing(tmp_path, monkeypatch):
    (tmp_path / "named_in_ontology.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    namespace = "http://www.lesfleursdunormal.fr/static/_downloads/owlready_ontology.owl#"
    body = f"""<owl:Ontology rdf:about="a:b">
    <python_module xmlns="{namespace}">named_in_ontology</python_module></owl:Ontology>"""
    assert len(read_document(tmp_path / "a.owl", rdf(body)).graph) == 2
    assert "named_in_ontology" not in sys.modules


def test_namespace_entities_load():
    content = rdf(
        '<owl:Class rdf:about="&ns;A"/>', '<!ENTITY a "https://a.example/"><!ENTITY ns "&a;x#">'
    )
    assert [*map(str, read_document(Path("a.owl"), content).graph.subjects())] == [
        "https://a.example/x#A"
    ]


def test_an_older_file_with_another_encoding_and_untyped_atoms_loads():
    body = """<s:Imp xmlns:s="http://www.w3.org/2003/11/swrl#" rdf:ID="Rule-1">
    <rdfs:comment>Größe</rdfs:comment><s:body rdf:parseType="Collection"><rdf:Description>
    <s:propertyPredicate rdf:resource="#age"/><s:argument1><s:Variable rdf:ID="x"/></s:argument1>
    <s:argument2>old</s:argument2></rdf:Description></s:body></s:Imp>"""
    text = rdf(body).decode().replace("?>", ' encoding="ISO-8859-1"?>')
    (rule,) = read_document(Path("a.owl"), text.encode("latin-1")).rules
    assert (rule.name, rule.comment, rule.swrl) == ("Rule-1", "Größe", 'age(?x, "old") ->')


def test_external_entities_are_never_read(tmp_path):
    (tmp_path / "other.txt").write_text("not for ontologies")
    body = '<owl:Class rdf:about="a:b"><rdfs:label>&e;</rdfs:label></owl:Class>'
    content = rdf(body, f'<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">')
    with pytest.raises(HybridError, match="external entities are never read"):
        read_document(tmp_path / "a.owl", content)


LAUGHS = '<!ENTITY e0 "ha">' + "".join(
    f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 11)
)


@pytest.mark.parametrize(
    ("body", "doctype"),
    [
        ("<rdfs:label>&e10;</rdfs:label>", LAUGHS),
        ("<rdfs:label>&e;</rdfs:label>", '<!ENTITY e "&e10;">' + LAUGHS),
        (f'<owl:Class rdf:about="{"&e;" * 600_000}"/>', f'<!ENTITY e "{"x" * 250}">'),
        ("<owl:Class/>" * 1000, f'<!ATTLIST owl:Class rdfs:label CDATA "{"x" * 100_000}">'),
    ],
    ids=["nested", "declared-later", "under-a-hundredfold", "attribute-default"],
)
def test_explosively_expanding_xml_is_refused(body, doctype):
    with pytest.raises(HybridError, match="expands too far"):
        read_document(Path("a.owl"), rdf(body, doctype))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            b"Ontology(SubClassOf(<a:a> " + b"ObjectComplementOf(" * 5000 + b"<a:b>" + b")" * 5002,
            "nested too deeply",
        ),
        (rdf("<owl:Class><owl:complementOf>" * 300), "nested too deeply"),
        (OWL + b"<a:a> <a:b> " + b"[ <a:b> " * 5000, "nested too deeply"),
        (OWL + b"".join(DOUBLING % (n, n + 1, n + 1) for n in range(30)), "100,000 parts"),
        (OWL + DOUBLING % (0, 0, 0), "contains itself"),
        (rdf(f"<rdfs:label>{'a&amp;' * 200_000}</rdfs:label>"), "250,000 characters"),
        (b"Image(?i) -> A(?i)\n" * 2001, "The limit is 2,000"),
        (b"Image(?i) ^ " * 2000 + b"A(?i) -> B(?i)", "20,000 characters"),
        (EVERY_AXIOM[:-200], "never closed|not a name"),
        (rdf("<owl:Class")[:-5], "XML cannot be read.*line 4"),
        (b'[{"@id": "a:b"}]', "Save as"),
        (b"<!DOCTYPE html><html><body>Not found</body></html>", "not an ontology"),
        (b"", "is empty"),
        ("silted: Größe(?i) -> B(?i)".encode("cp1252"), "UTF-8"),
    ],
    ids=[
        "deep",
        "deep-xml",
        "deep-turtle",
        "doubling",
        "circular",
        "long-text",
        "many-rules",
        "long-rule",
        "cut-functional",
        "cut-xml",
        "json-ld",
        "html",
        "empty",
        "not-utf-8",
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(content, message):
    with pytest.raises(HybridError, match=rf"^a\.owl.*({message})"):
        read_document(Path("a.owl"), content)


def test_a_file_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 2**20)
    (tmp_path / "a.owl").write_bytes(b" " * 2**21)
    with pytest.raises(HybridError, match="larger than 1 MB"):
        read_document(tmp_path / "a.owl")


@given(st.integers(0, len(EVERY_AXIOM)), st.integers(0, 30), st.text('()":<>#^@ aB', max_size=4))
def test_damaged_functional_syntax_loads_or_gets_a_message(at, lost, put):
    with suppress(HybridError):
        content = EVERY_AXIOM[:at] + put.encode() + EVERY_AXIOM[at + lost :]
        assert all("->" in rule.swrl for rule in read_document(Path("a.ofn"), content).rules)


def test_a_namespace_may_hold_accents():
    body = '<owl:Class xmlns:my="https://a.example/épaves#" rdf:about="a:b"/>'
    assert len(read_document(Path("a.owl"), rdf(body)).graph) == 1
