"""Class definitions as the rules that say the same.

For a defined class Pellet tests each image in turn against the whole batch, which takes minutes
where the same condition as a rule takes a second.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, count, islice, product

from rdflib import OWL, RDF, RDFS, XSD, BNode, Graph, Literal, URIRef
from rdflib.term import Node

from hybrid.core.facts import LEVELS
from hybrid.ontology.expressions import facets, members, parts
from hybrid.ontology.rule import SWRLB, Atom, Rule, Term
from hybrid.ontology.swrl_rdf import HY
from hybrid.reasoning.numerals import exact_term

MAX_CASES = 64
_TESTS = {
    "minInclusive": "greaterThanOrEqual",
    "minExclusive": "greaterThan",
    "maxInclusive": "lessThanOrEqual",
    "maxExclusive": "lessThan",
}
_SIMPLE = {
    RDF.type,
    RDF.first,
    RDF.rest,
    OWL.intersectionOf,
    OWL.onProperty,
    OWL.hasValue,
    OWL.someValuesFrom,
}
_SUBJECT = Term("variable", "i")
Cases = list[tuple[Atom, ...]]  # it holds if all the atoms of some case do


class _NoRule(Exception):
    """The expression needs reasoning by cases or by contradiction."""


def is_plain(logic: Graph, rules: Sequence[Rule]) -> bool:
    """Whether Pellet can take a large batch: no class is defined, and nothing needs a guess."""
    if any(atom.kind == "class" and atom.expression for rule in rules for atom in rule.atoms):
        return False
    return not any(_definitions(logic)) and _is_simple(logic, _consequences(logic))


def defined_by_rules(
    logic: Graph, rules: Sequence[Rule], levels: Collection[Node]
) -> tuple[Graph, list[Rule]] | None:
    """The axioms without their definitions, and rules for those. None if no rules can say them."""
    definitions = list(_definitions(logic))
    if not all(isinstance(named, URIRef) for _, _, named in definitions):
        return None
    rest, made = Graph() + logic, []
    converses = {}
    for expression, link, named in definitions:
        rest.remove((expression, link, named))
        rest.remove((named, OWL.equivalentClass, expression))
        if listed := members(logic, logic.value(expression, OWL.oneOf)):
            rest += [(each, RDF.type, named) for each in listed]
            continue
        try:
            cases = _Translator(logic, levels).cases(expression, _SUBJECT)
        except _NoRule:
            return None
        made += [Rule("", case, (Atom("class", str(named), (_SUBJECT,)),)) for case in cases]
        if link == OWL.equivalentClass:
            converses[expression] = named
            for case in members(logic, logic.value(expression, OWL.unionOf)):
                rest.remove((case, RDFS.subClassOf, named))
    # The converse of a definition matters only if something else can put an image in the class.
    concluded = {URIRef(atom.predicate) for rule in rules for atom in rule.head}
    defined = [named for _, _, named in definitions]
    for _ in converses:
        implied = {part for each in _consequences(rest) for part in parts(logic, each)}
        implied |= {*concluded, *rest.subjects(OWL.equivalentClass)}
        for expression, named in converses.items():
            if named in implied or defined.count(named) > 1:
                rest.add((named, RDFS.subClassOf, expression))
    needed = {part for each in _consequences(rest) for part in parts(logic, each)}
    # A rule matches only named values, where a definition also matches one that merely exists.
    promised = {
        p
        for each in needed
        if (each, OWL.someValuesFrom, None) in logic
        for p in logic.objects(each, OWL.onProperty)
    }
    above = {str(up) for p in promised for up in logic.transitive_objects(p, RDFS.subPropertyOf)}
    if any(atom.predicate in above for rule in made for atom in rule.body):
        return None
    for expression, _, _ in definitions:
        for part in parts(logic, expression):
            if isinstance(part, BNode) and part not in needed:
                rest.remove((part, None, None))
    return (rest, made) if is_plain(rest, rules) else None


def _definitions(logic: Graph) -> Iterator[tuple[Node, URIRef, Node]]:
    """Each expression that is enough to make something a member of a class."""
    for link in (RDFS.subClassOf, OWL.equivalentClass):
        for a, b in logic.subject_objects(link):
            if isinstance(a, BNode):
                yield a, link, b
            elif isinstance(b, BNode) and link == OWL.equivalentClass:
                yield b, link, a


def _consequences(logic: Graph) -> set[Node]:
    links = (RDFS.subClassOf, OWL.equivalentClass, RDFS.domain, RDFS.range, RDF.type)
    return {each for link in links for each in logic.objects(None, link)}


def _is_simple(logic: Graph, expressions: set[Node]) -> bool:
    unnamed = {p for each in expressions for p in parts(logic, each) if isinstance(p, BNode)}
    links = (OWL.unionOf, OWL.complementOf, OWL.oneOf, OWL.intersectionOf)
    return all(_SIMPLE.issuperset(logic.predicates(each)) for each in unnamed) and not any(
        isinstance(each, URIRef) for link in links for each in logic.subjects(link)
    )


class _Translator:
    """`levels` holds the properties that have exactly one level as their value."""

    def __init__(self, logic: Graph, levels: Collection[Node]) -> None:
        self._logic, self._levels, self._fresh = logic, levels, count()

    def cases(self, node: Node, subject: Term) -> Cases:
        if isinstance(node, URIRef):
            return [(Atom("class", str(node), (subject,)),)]
        logic = self._logic
        for link in (OWL.unionOf, OWL.intersectionOf):
            if items := members(logic, logic.value(node, link)):
                inner = [self.cases(each, subject) for each in items]
                every = (sum(each, ()) for each in product(*inner))
                cases = list(islice(chain(*inner) if link == OWL.unionOf else every, MAX_CASES + 1))
                if len(cases) > MAX_CASES:
                    raise _NoRule
                return cases
        negated = logic.value(node, OWL.complementOf)
        predicate = logic.value(negated or node, OWL.onProperty)
        if not isinstance(predicate, URIRef):
            raise _NoRule
        values = self._values(negated or node, predicate)
        if values and negated is None:
            return [(_link(predicate, subject, each),) for each in values]
        if values and predicate in self._levels:
            return [
                (_link(predicate, subject, HY[each]),) for each in LEVELS if HY[each] not in values
            ]
        if (filler := logic.value(node, OWL.someValuesFrom)) is None:
            raise _NoRule
        value = Term("variable", f"v{next(self._fresh)}")
        if (predicate, RDF.type, OWL.DatatypeProperty) in logic:
            return [(Atom("data", str(predicate), (subject, value)), *self._tests(filler, value))]
        step = Atom("object", str(predicate), (subject, value))
        return [(step, *case) for case in self.cases(filler, value)]

    def _values(self, restriction: Node, predicate: URIRef) -> list[Node]:
        """The values of which the restriction asks for one, if it lists them."""
        logic = self._logic
        link = (
            OWL.someValuesFrom | OWL.allValuesFrom
            if predicate in self._levels
            else OWL.someValuesFrom
        )
        listed = [
            each
            for head in logic.objects(restriction, link / OWL.oneOf)
            for each in members(logic, head)
        ]
        return [*logic.objects(restriction, OWL.hasValue), *listed]

    def _tests(self, datatype: Node, value: Term) -> Iterator[Atom]:
        if self._logic.value(datatype, OWL.onDatatype) != XSD.decimal:
            raise _NoRule
        for facet, limit in facets(self._logic, datatype):
            if facet not in _TESTS:
                raise _NoRule
            yield Atom("builtin", SWRLB + _TESTS[facet], (value, _term(limit)))


def _link(predicate: URIRef, subject: Term, value: Node) -> Atom:
    return Atom(
        "data" if isinstance(value, Literal) else "object", str(predicate), (subject, _term(value))
    )


def _term(node: Node) -> Term:
    if isinstance(node, Literal):
        return exact_term(Term("literal", str(node), str(node.datatype or "")))
    return Term("individual", str(node))
