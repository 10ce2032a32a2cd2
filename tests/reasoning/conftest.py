from pathlib import Path

import pytest
from rdflib import Graph

from hybrid.core.workspace import find_domain
from hybrid.ontology.swrl_rdf import add_rule
from hybrid.ontology.swrl_text import parse_rules
from hybrid.reasoning import pellet
from hybrid.reasoning.rulebook import Rulebook

PREFIXES = """@prefix : <https://hybrid.example/ontology#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


@pytest.fixture
def rules_file(tmp_path):
    """Make a Turtle file from axioms, and rules in text."""

    def make(axioms: str, *rules: str) -> Path:
        path, graph = tmp_path / f"rules-{len([*tmp_path.iterdir()])}.ttl", Graph()
        for rule in parse_rules("\n".join(rules), source="rules"):
            add_rule(graph, rule)
        path.write_text(f"{PREFIXES}{axioms}\n{graph.serialize(format='nt')}")
        return path

    return make


@pytest.fixture(scope="session")
def opened():
    """Open a domain with other rules: a file, or lines of text."""

    def open_rules(domain, rules, reasoner="table"):
        content = None if isinstance(rules, Path) else "\n".join(rules).encode()
        path = Path("a.swrl") if content is not None else rules
        return Rulebook.open(find_domain(domain), rules=path, content=content, reasoner=reasoner)

    return open_rules


@pytest.fixture(scope="session")
def facts_of():
    return lambda book, given: {name: book.fact(name, str(each)) for name, each in given.items()}


@pytest.fixture(scope="session")
def agreed(opened, facts_of):
    """The verdicts from kept answers, once they are shown to be those of the rules as written."""

    def decide(domain, rules, *cases):
        table, literal = opened(domain, rules), opened(domain, rules, "pellet")
        facts = [facts_of(table, each) for each in cases]
        verdicts = table.decide_many(facts)
        assert verdicts == literal.decide_many(facts)
        return verdicts

    return decide


@pytest.fixture
def runs(monkeypatch):
    """The number of images in each real run of Pellet."""
    sizes, realize = [], pellet.realize
    monkeypatch.setattr(
        pellet, "realize", lambda world, images: sizes.append(len(images)) or realize(world, images)
    )
    return sizes
