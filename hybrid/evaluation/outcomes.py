"""What each model said of each labelled image."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from hybrid.annotations import Annotation, Finding
from hybrid.annotations.report import true_facts
from hybrid.core.errors import HybridError
from hybrid.core.facts import Fact
from hybrid.core.parallel import ordered_map
from hybrid.core.record import Record
from hybrid.evaluation.judge import Judge

Report = Callable[[float, float | None], None]


@dataclass(frozen=True)
class Outcome:
    annotation: Annotation
    truth: str | None  # its class, or failing that what the rules make of its true facts
    facts: Mapping[str, str]  # the true ones
    record: Record

    @property
    def right(self) -> bool:
        return self.truth is not None and self.record.label == self.truth


def run(
    judges: Sequence[Judge], annotations: Sequence[Annotation], report: Report | None = None
) -> tuple[list[list[Outcome]], list[Finding]]:
    """Each model's outcomes, and the images that could not be read. An image is decoded once."""
    domain = judges[0].domain
    categories = domain.vocabulary.of_kind("category")

    def examine(
        annotation: Annotation,
    ) -> tuple[dict[str, str], dict[str, Fact], list[Record]] | str:
        try:
            picture = annotation.picture(at_least=max(judge.side for judge in judges))
            facts = true_facts(annotation, domain.vocabulary, within=judges[0].settings.region)
        except HybridError as error:
            return str(error)
        try:
            given = domain.parse(annotation.given)
        except HybridError as error:
            return f"{annotation.image}: {error}"
        by_class = {
            variable.name: value
            for variable in categories
            for value in variable.values
            if value.casefold() == (annotation.label or "").casefold()
        }
        records = [judge.look(picture, str(annotation.image)).record for judge in judges]
        return by_class | facts, given, records

    rows, findings = [], []
    for done, result in enumerate(ordered_map(examine, annotations)):
        if isinstance(result, str):
            findings.append(Finding("error", "unreadable", result))
        else:
            rows.append((annotations[done], *result))
        if report:
            report(done + 1, len(annotations))
    if not rows:
        raise HybridError(f"No image could be read. {findings[0].message}")
    read, facts, given, records = zip(*rows, strict=True)
    unclassed = [index for index, each in enumerate(read) if each.label is None]
    stated = [domain.parse(facts[index]) | given[index] for index in unclassed]
    derived = dict(zip(unclassed, domain.rulebook.decide_many(stated), strict=True))
    truths = [each.label or derived[index].label for index, each in enumerate(read)]
    return [
        list(map(Outcome, read, truths, facts, judge.decide(own, given)))
        for judge, own in zip(judges, zip(*records, strict=True), strict=True)
    ], findings
