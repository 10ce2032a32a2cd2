"""SHACL checks of a domain, and of the facts that are asserted into it."""

from collections.abc import Iterable, Sequence

from rdflib import OWL, RDF, SH, XSD, BNode, Graph, Literal
from rdflib.term import Node

from hybrid.core.workspace import BUILT_IN
from hybrid.ontology.expressions import describe
from hybrid.ontology.knowledge import CUE_PROPERTIES, Knowledge
from hybrid.ontology.swrl_rdf import HY, add_list
from hybrid.reasoning.findings import RuleFinding
from hybrid.reasoning.pellet import assertions

SHAPES = BUILT_IN / "ontology" / "shapes.ttl"


def validate(knowledge: Knowledge, images: Sequence[Iterable[str]] = ()) -> list[RuleFinding]:
    """`images` are statements as Pellet is given them."""
    import pyshacl

    data = Graph().parse(data=assertions(images), format="nt") + knowledge.graph
    _, report, _ = pyshacl.validate(data, shacl_graph=_shapes(knowledge), inplace=True)
    findings = {
        RuleFinding(
            "shacl" if (result, SH.resultSeverity, SH.Violation) in report else "shacl_warning",
            f"{describe(data, report.value(result, SH.focusNode))}: "
            f"{report.value(result, SH.resultMessage)}",
        )
        for result in report.objects(None, SH.result)
    }
    return sorted(findings, key=lambda each: each.message)


def _shapes(knowledge: Knowledge) -> Graph:
    """The shapes that hold for every domain, and one for each of this domain's facts."""
    shapes = Graph().parse(data=SHAPES.read_bytes(), format="turtle")

    def add(message: str, *said: tuple[Node, Node]) -> None:
        shape = BNode()
        for predicate, value in (
            (RDF.type, SH.PropertyShape),
            (SH.message, Literal(message)),
            *said,
        ):
            shapes.add((shape, predicate, value))

    for name, (kind, node) in knowledge.variables.items():
        path = knowledge.cue_property(name, "level") if kind == "cue" else node
        one = (SH.targetSubjectsOf, path), (SH.path, path), (SH.maxCount, Literal(1))
        if kind == "measurement":
            zero = Literal(0, datatype=XSD.decimal)
            add(f"{name} must be one number, from 0 up.", *one, (SH.minInclusive, zero))
            continue
        values = knowledge.values(name)
        allowed = add_list(shapes, [*values.values(), *[HY.unknown] * (kind == "category")])
        add(f"{name} must be one of {', '.join(values)}.", *one, (SH["in"], allowed))
        for suffix in CUE_PROPERTIES if kind == "cue" else ():
            add(
                f"declare it as an object property, so that rules can use the cue {name}.",
                (SH.targetNode, knowledge.cue_property(name, suffix)),
                (SH.path, RDF.type),
                (SH.hasValue, OWL.ObjectProperty),
                (SH.severity, SH.Warning),
            )
    return shapes
