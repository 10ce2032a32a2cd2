"""What a data set holds, and what is wrong with it, to be read before training."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from hybrid.annotations.model import Annotation, Dataset, LabelProblem
from hybrid.core.errors import HybridError
from hybrid.core.facts import Vocabulary

SHOWN = 8  # findings of each kind, as text


@dataclass(frozen=True)
class DatasetSummary:
    images: int
    unlabelled: int
    model_labelled: int
    classes: dict[str, int]
    facts: dict[str, dict[str, int]]  # the count of each level or value
    findings: tuple[LabelProblem, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def lines(self) -> Iterator[str]:
        yield (
            f"{self.images} images: {self.unlabelled} unlabelled, "
            f"{self.model_labelled} model-labelled"
        )
        for name, counts in {"class": self.classes, **self.facts}.items():
            listed = ", ".join(f"{value} {count}" for value, count in counts.items())
            yield f"  {name}: {listed if any(counts.values()) else 'not labelled'}"
        seen = Counter[str]()
        for finding in self.findings:
            seen[finding.kind] += 1
            if seen[finding.kind] <= SHOWN:
                yield f"{finding.severity.capitalize()}: {finding.message}"
        for kind, count in seen.items():
            if count > SHOWN:
                yield f'And {count - SHOWN} more of the kind "{kind}"; --format json lists all.'


def true_facts(
    annotation: Annotation, vocabulary: Vocabulary, *, within: str | None = None
) -> dict[str, str]:
    """What its drawing and its class imply, overruled by the facts that are stated outright.

    A class labels any category that has a value of its name.
    """
    implied = {
        category.name: value
        for category in vocabulary.of_kind("category")
        for value in category.values
        if value.casefold() == (annotation.label or "").casefold()
    }
    coverage = annotation.coverage(within=within) if annotation.cues else {}
    cues = (cue for cue in vocabulary.of_kind("cue") if cue.name in coverage)
    levels = {cue.name: cue.value_at(coverage[cue.name]) for cue in cues}
    return {**implied, **levels, **annotation.facts}


def summarise(
    dataset: Dataset, vocabulary: Vocabulary, *, within: str | None = None
) -> DatasetSummary:
    """`within` names the map that outlines where coverage is measured."""
    facts = {
        variable.name: dict.fromkeys(variable.values, 0)
        for variable in vocabulary.of_kind("cue", "category")
    }
    findings, unlabelled = list(dataset.findings), 0
    for annotation in dataset:
        try:
            stated = true_facts(annotation, vocabulary, within=within)
        except HybridError as error:
            findings.append(LabelProblem("error", "unreadable", str(error)))
            continue
        unlabelled += not stated and annotation.label is None
        for name, value in stated.items():
            facts[name][value] += 1
    labels = Counter(annotation.label for annotation in dataset)
    return DatasetSummary(
        len(dataset),
        unlabelled,
        sum(annotation.model_labelled for annotation in dataset),
        {name: labels[name] for name in vocabulary.classes},
        facts,
        tuple(findings),
    )
