from pathlib import Path

import pytest

from hybrid.core.workspace import find_domain
from hybrid.workbench.draft import RuleDraft

PREFIXES = """@prefix : <https://hybrid.example/ontology#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


@pytest.fixture
def rules_file(tmp_path):
    """Make a Turtle file from axioms, and rules in text."""

    def make(domain: str, axioms: str, *rules: str) -> Path:
        path = tmp_path / f"rules-{len([*tmp_path.iterdir()])}.ttl"
        path.write_text(PREFIXES + axioms + "\n")
        draft = RuleDraft.open(find_domain(domain), path)
        for rule in rules:
            draft = draft.add(rule)
        draft.save()
        return path

    return make
