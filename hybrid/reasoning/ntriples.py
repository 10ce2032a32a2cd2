"""Statements as Pellet reads them: N-Triples, in ASCII."""

from collections.abc import Iterable

from rdflib import BNode, Literal
from rdflib.term import Node

from hybrid.reasoning.theory import ascii_iri


def ntriples(triples: Iterable[tuple[Node, Node, Node]]) -> str:
    return "".join(sorted(f"{' '.join(map(spelt, triple))} .\n" for triple in triples))


def spelt(node: Node) -> str:
    if isinstance(node, BNode):
        return f"_:b{node.encode().hex() if not node.isalnum() else node}"
    if isinstance(node, Literal):
        text = "".join(
            c if " " <= c <= "~" and c not in '"\\' else f"\\U{ord(c):08X}" for c in node
        )
        return f'"{text}"^^<{node.datatype}>' if node.datatype else f'"{text}"'
    return f"<{ascii_iri(str(node))}>"
