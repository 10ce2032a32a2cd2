"""Labelled images as facts: what the detector read, and what the labels say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hybrid import annotations
from hybrid.annotations.model import Annotation
from hybrid.annotations.report import true_facts
from hybrid.classification.domain import Domain
from hybrid.classification.observing import DECODED_SIDE, observe
from hybrid.core.errors import HybridError
from hybrid.core.facts import Fact
from hybrid.core.parallel import Report, ordered_map, reported


@dataclass(frozen=True)
class LabelledCase:
    facts: Mapping[str, Fact]  # as `classify` would have them
    label: str
    labelled: Mapping[str, Fact] = field(default_factory=dict)  # as the labels have them
    image: str = ""
    scene: str | None = None

    @property
    def best(self) -> dict[str, Fact]:
        return {**self.facts, **self.labelled}


@dataclass(frozen=True)
class LabelledCases:
    samples: tuple[LabelledCase, ...]
    notes: tuple[str, ...]
    failures: tuple[str, ...]  # files that could not be read


def read_samples(
    domain: Domain, paths: Sequence[Path], report: Report | None = None
) -> LabelledCases:
    """Without a detector, the labelled facts stand in for those that it would read."""
    detects = domain.model.is_file()
    region = domain.detector.settings.region if detects else None
    extra = [region] if region else []
    sets = [annotations.load(path, domain.vocabulary, extra=extra) for path in paths]
    findings = [finding for each in sets for finding in each.findings]
    notes = [each.message for each in findings if each.severity == "warning"]
    failures = [each.message for each in findings if each.severity == "error"]
    labelled = [annotation for each in sets for annotation in each if annotation.label]
    if not labelled:
        raise HybridError(
            f"{paths[0]}: no image has a class of the {domain.name} domain. Put the images in "
            "folders named as its classes, list them in a CSV file with the columns image and "
            "label, or give another --domain."
            + "".join(f"\n{each.message}" for each in findings[:1])
        )

    def sample(annotation: Annotation) -> LabelledCase | HybridError | None:
        try:
            given = domain.parse(annotation.given)
            true = true_facts(annotation, domain.vocabulary, within=region)
            seen = known = {name: Fact.certain(value) for name, value in true.items()}
            if detects:
                picture = annotation.picture(at_least=DECODED_SIDE)
                seen = dict(observe(domain.detector, picture).facts)
        except HybridError as error:
            return error
        image, label = str(annotation.image), str(annotation.label)
        return LabelledCase(seen | given, label, known, image, annotation.group) if seen else None

    read = list(reported(ordered_map(sample, labelled), len(labelled), report))
    samples = [each for each in read if isinstance(each, LabelledCase)]
    failures += [str(each) for each in read if isinstance(each, HybridError)]
    if unlabelled := sum(map(len, sets)) - len(labelled):
        notes.append(f"{unlabelled:,} images have no class, and were left out.")
    if factless := len(labelled) - len(samples):
        notes.append(f"{factless:,} images were unusable or gave no facts, and were left out.")
    if not samples:
        why = "every image is unusable" if detects else "there is no detector and no labelled fact"
        raise HybridError(f"{paths[0]}: there are no facts to work from, because {why}.")
    return LabelledCases(tuple(samples), tuple(notes), tuple(failures))
