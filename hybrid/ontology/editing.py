"""Change one rule in a file and leave every other byte, so that diffs show only the change."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from rdflib import RDF, Graph, Literal, URIRef

from hybrid.core.errors import HybridError
from hybrid.ontology.dialects import DIALECTS
from hybrid.ontology.loader import Document, read_document
from hybrid.ontology.restating import serialized
from hybrid.ontology.rule import Rule
from hybrid.ontology.swrl_rdf import ENABLED, add_rule, read_rules, remove_rule
from hybrid.ontology.swrl_text import OFF, format_rules, rule_lines
from hybrid.ontology.syntax import parse_graph

Declarations = Sequence[tuple[URIRef, str]]
_SWITCH = re.compile(rb'(isRuleEnabled\b.*?[">\s])(?:true|false)\b', re.DOTALL)


def edit(
    document: Document, index: int | None, rule: Rule | None, declare: Declarations = ()
) -> Document:
    """Put `rule` in the place of rule number `index`. No index adds it; no rule removes that one.

    The result is read back, and must hold exactly the rules and statements that were meant.
    """
    wanted = list(document.rules)
    wanted[slice(len(wanted), None) if index is None else slice(index, index + 1)] = (
        [rule] if rule else []
    )
    if document.syntax == "swrl":
        attempts = [_in_text]
    else:
        attempts = [_spliced, _rewritten] if document.syntax in ("rdfxml", "turtle") else [_spliced]
    for attempt in attempts:
        with suppress(HybridError):
            edited = read_document(document.path, attempt(document, index, rule, declare))
            kept = 0 <= len(edited.graph) - len(document.graph) <= len(declare)
            if kept and _gist(edited.rules) == _gist(wanted):
                return edited
    raise HybridError(f"{document.path}: this change cannot be written safely. Make it in Protégé.")


def _gist(rules: Sequence[Rule]) -> list[tuple[str, str, bool]]:
    return sorted((each.swrl, " ".join(each.comment.split()), each.enabled) for each in rules)


def _only_switches(document: Document, index: int | None, rule: Rule | None) -> bool:
    if index is None or rule is None:
        return False
    return replace(document.rules[index], enabled=rule.enabled) == rule


def _in_text(
    document: Document, index: int | None, rule: Rule | None, declare: Declarations
) -> bytes:
    text = document.content.decode()
    lines, newline = text.splitlines(keepends=True), "\r\n" if "\r\n" in text else "\n"
    new = format_rules([rule] if rule else []).replace("\n", newline)
    if index is None:
        return (text + newline * (text[-1:] not in "\n") + new).encode()
    at = rule_lines(text)[index]
    if rule and _only_switches(document, index, rule):
        bare = lines[at].lstrip("\ufeff \t").removeprefix(OFF).lstrip()
        lines[at] = bare if rule.enabled else f"{OFF} {bare}"
    else:
        comment = document.rules[index].comment
        above = " ".join(lines[at - 1].split()).strip("\ufeff#/ ")
        described = bool(at and comment and above == comment)
        lines[at - described : at + 1] = [new]
    return "".join(lines).encode()


def _spliced(
    document: Document, index: int | None, rule: Rule | None, declare: Declarations
) -> bytes:
    content = document.content
    dialect = DIALECTS[document.syntax](content)
    newline = "\r\n" if b"\r\n" in content else "\n"
    inside = newline + dialect.indent

    def block(lines: list[str]) -> bytes:
        return (inside + inside.join(lines) + newline).encode() if lines else b""

    added = b"".join(block(dialect.declaration(*each)) for each in declare)
    if index is None:
        added += block(dialect.rule(rule)) if rule else b""
    content = content[: dialect.end] + added + content[dialect.end :]
    if index is None:
        return content
    if len(dialect.rules) != len(document.rules):
        raise HybridError("The rules are not each in one piece.")
    start, end = dialect.rules[index]
    before, old, after = content[:start], content[start:end], content[end:]
    if rule is None:
        before = re.sub(rb"(?<=\n)\r?\n\Z", b"", before.rstrip(b" \t"))
        return before + re.sub(rb"\A[ \t]*\r?\n", b"", after)
    if not _only_switches(document, index, rule):
        return before + inside.join(dialect.rule(rule)).encode() + after
    new, found = _SWITCH.subn(rb"\1true" if rule.enabled else rb"\1false", old, count=1)
    if not found:
        lines = dialect.annotation(ENABLED, Literal(rule.enabled))
        annotation = "".join(f"{inside}    {line}" for line in lines).encode()
        new = re.sub(dialect.opening, lambda match: match[0] + annotation, old, count=1)
    return before + new + after


def _rewritten(
    document: Document, index: int | None, rule: Rule | None, declare: Declarations
) -> bytes:
    """For files from tools that scatter a rule's statements, where no span holds it."""
    graph: Graph = parse_graph(document.content, document.syntax, document.path)
    node = None if index is None else list(read_rules(graph, source=str(document.path)))[index]
    if node is not None and rule and _only_switches(document, index, rule):
        graph.set((node, ENABLED, Literal(rule.enabled)))
    else:
        if node is not None:
            remove_rule(graph, node)
        if rule:
            add_rule(graph, rule)
    for kind, iri in declare:
        graph.add((URIRef(iri), RDF.type, kind))
    return serialized(graph, document.syntax)
