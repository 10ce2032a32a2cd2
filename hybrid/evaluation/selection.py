"""Which images a model may be tested on."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hybrid.annotations import Annotation, Dataset, LabelProblem, load
from hybrid.annotations.scenes import with_scenes
from hybrid.core.errors import HybridError
from hybrid.core.facts import LEVELS
from hybrid.evaluation.tested_model import TestedModel


@dataclass(frozen=True)
class Choice:
    """Without `paths`, the images that training held out."""

    paths: Sequence[Path] = ()
    classes: Sequence[str] = ()
    rename: Mapping[str, str] = field(default_factory=dict)
    group: str | None = None
    include_trained: bool = False


@dataclass(frozen=True)
class Selection:
    annotations: tuple[Annotation, ...]  # each has a group
    source: str
    notes: tuple[str, ...]  # what a reader of the figures must know
    findings: tuple[LabelProblem, ...]


def select(tested: Sequence[TestedModel], choice: Choice, *, search: bool = False) -> Selection:
    """The labelled images that none of the models has seen, nor any copy of them in the set.

    For a `search`, boxes keep the labels that their files give, and an image may have none.
    """
    first = tested[0]
    classes = [first.domain.class_named(name) for name in choice.classes]
    dataset = _named(tested, choice, search) if choice.paths else _held_out(first, choice, search)
    source = ", ".join(map(str, choice.paths)) or "the images that training held out"
    notes, findings = [], dataset.findings
    if search:
        clear = None, first.domain.vocabulary.background
        labelled = [it for it in dataset if (it.shapes or it.label in clear) and not it.partial]
        findings = tuple(each for each in findings if each.kind != "unknown_label")
        if bare := sum(not (each.annotated or each.label) for each in labelled):
            notes.append(f"{bare} images have no label file, and count as holding no object.")
    else:
        drawn = (each.without_strokes() for each in dataset)
        labelled = [each for each in drawn if each.label or each.facts or each.cues]
    if unlabelled := len(dataset) - len(labelled):
        notes.append(
            f"Left out {unlabelled} images that have no {'boxes' if search else 'labels'}."
        )
    labelled = [each for each in labelled if not classes or each.label in classes]
    if not labelled:
        raise HybridError(
            f"{source}: no image has a label of the {first.domain.name} domain"
            f"{' among ' + ', '.join(classes) if classes else ''}. Put the images in folders named "
            "as its classes, list them in a CSV file with the columns image and label, or give "
            "another --domain." + "".join(f"\n{each.message}" for each in dataset.findings[:1])
        )
    kept = with_scenes(labelled)
    seen = _seen(kept, tested)
    if seen and choice.include_trained:
        notes.append(
            f"{len(seen)} of these images, or their scenes, were trained on. The figures are "
            "too good, and say nothing of new images."
        )
    elif len(seen) == len(kept):
        raise HybridError(
            f"{source}: all {len(kept)} images, or their scenes, were trained on. Name other "
            "images, or none to use those that training held out."
        )
    elif seen:
        kept = tuple(each for each in kept if each.image not in seen)
        notes.append(f"Left out {len(seen)} images that were trained on, or whose scene was.")
    if not choice.paths and any(each.group is None for each in labelled):
        notes.append(
            "Training split at random, so copies of these images may have been trained on."
        )
    if guessed := sum(each.model_labelled for each in kept):
        notes.append(f"{guessed} images are model-labelled, so their labels may be wrong.")
    return Selection(kept, source, tuple(notes), findings)


def has_only_boxes(model: TestedModel, choice: Choice) -> bool:
    """Whether the named images' labels are boxes, with no class or fact: a search's labels."""
    dataset = _named([model], choice, search=True)
    boxed = any(shape.kind == "box" for each in dataset for shape in each.shapes)
    return boxed and not any(each.label or each.facts for each in dataset)


def _load(model: TestedModel, path: Path, rename: Mapping[str, str], group: str | None) -> Dataset:
    extra = [model.settings.region] if model.settings.region else []
    return load(path, model.domain.vocabulary, rename=rename, group=group, extra=extra)


def _named(tested: Sequence[TestedModel], choice: Choice, search: bool) -> Dataset:
    """Labels are renamed as for training, and a class has the facts that the recipe gave it."""
    sources = [source for model in reversed(tested) for source in model.sources if not search]
    rename = {old: new for source in sources for old, new in source.rename.items()}
    facts = {label: source.facts for source in sources for label in source.classes}
    rename |= choice.rename
    whole = sum(
        (_load(tested[0], path, rename, choice.group) for path in choice.paths), Dataset(())
    )
    return whole.keeping(
        replace(each, facts={**facts.get(each.label or "", {}), **each.facts})
        for each in {each.image: each for each in whole}.values()
    )


def _held_out(model: TestedModel, choice: Choice, search: bool) -> Dataset:
    root, listed = model.domain.files.root, model.settings.training.get("held_out", [])
    held = {(root / entry["image"]).resolve(): entry["group"] for entry in listed}
    found: dict[Path, Annotation] = {}
    findings: list[LabelProblem] = []
    for source in model.sources:
        path = (root / Path(source.path).expanduser()).resolve()
        if not (held and path.exists()):
            continue
        rename = choice.rename if search else {**source.rename, **choice.rename}
        dataset = _load(model, path, rename, source.group)
        findings += dataset.findings
        for each in dataset:
            if (not source.classes or each.label in source.classes) and (
                image := each.image.resolve()
            ) in held:
                found[image] = replace(
                    each,
                    group=held[image],
                    label=source.label or each.label,
                    facts={**dict.fromkeys(source.absent, LEVELS[0]), **source.facts, **each.facts},
                )
    if not held:
        raise HybridError(
            f"The model of {model.name} lists no images as held out from training. Name a folder "
            "or a CSV file of labelled images, or label more images in full and train again."
        )
    if not found:
        raise HybridError(
            f"The images held out from training {model.name} are not where they were. Name a "
            "folder or a CSV file of labelled images."
        )
    lost = [f"{image}: this held-out image is gone." for image in held.keys() - found.keys()]
    findings += [LabelProblem("error", "missing", message) for message in sorted(lost)]
    return Dataset(tuple(found.values()), tuple(dict.fromkeys(findings)))


def _seen(annotations: Sequence[Annotation], tested: Sequence[TestedModel]) -> set[Path]:
    trained = {each for model in tested for each in model.settings.training.get("trained_on", [])}

    def was_trained_on(annotation: Annotation) -> bool:
        with annotation.image.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16] in trained

    groups = {each.group for each in annotations if was_trained_on(each)}
    return {each.image for each in annotations if each.group in groups}
