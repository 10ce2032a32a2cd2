"""Statements as Pellet reads them: N-Triples, in ASCII."""

from collections.abc import Iterable
from functools import lru_cache

from rdflib import OWL, RDF, RDFS, BNode, Literal, URIRef
from rdflib.term import Node

from hybrid.ontology.rule import Rule
from hybrid.ontology.swrl_rdf import ENABLED, Triple, add_rule
from hybrid.reasoning.theory import ascii_iri


def rule_triples(rules: Iterable[Rule]) -> str:
    """The rules without their annotations, and with the markers in them declared."""
    triples: set[Triple] = set()
    for rule in rules:
        add_rule(triples, rule)
        for atom in rule.atoms:
            if atom.kind in ("class", "data") and not atom.expression:
                kind = OWL.Class if atom.kind == "class" else OWL.DatatypeProperty
                triples.add((URIRef(atom.predicate), RDF.type, kind))
    annotations = {RDFS.label, RDFS.comment, ENABLED}
    return ntriples(each for each in triples if each[1] not in annotations)


def ntriples(triples: Iterable[Triple]) -> str:
    """One line for each, in order."""
    return "".join(sorted(f"{' '.join(map(spelt, triple))} .\n" for triple in triples))


@lru_cache(4096, typed=True)
def spelt(node: Node) -> str:
    """A node as N-Triples writes it."""
    if isinstance(node, BNode):
        return f"_:b{node.encode().hex() if not node.isalnum() else node}"
    if isinstance(node, Literal):
        text = "".join(
            c if " " <= c <= "~" and c not in '"\\' else f"\\U{ord(c):08X}" for c in node
        )
        return f'"{text}"^^<{node.datatype}>' if node.datatype else f'"{text}"'
    return f"<{ascii_iri(str(node))}>"
