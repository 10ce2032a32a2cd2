"""What each model said of each labelled image."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.annotations import Annotation, LabelProblem
from hybrid.annotations.model import fitted
from hybrid.annotations.report import true_facts
from hybrid.classification.domain import Domain
from hybrid.classification.evidence import Evidence
from hybrid.classification.observing import first_look, prepare
from hybrid.classification.searching import with_contacts
from hybrid.core.errors import HybridError
from hybrid.core.facts import LEVELS, Fact, Vocabulary
from hybrid.core.parallel import Report, ordered_map, reported
from hybrid.core.record import Record
from hybrid.core.workspace import BUILT_IN
from hybrid.evaluation.alterations import boxes_round
from hybrid.evaluation.tested_model import TestedModel
from hybrid.perception.view import in_whole
from hybrid.training.extents import counting_all
from hybrid.training.recipe import read_recipe

OUTLINE_SIDE = 512  # pixels, at most, at which outlines are compared
RINGS = 20  # the largest of a map's patches

Ring = str  # "x,y x,y ...", in shares of the image: a tenth of the memory that lists would take


@dataclass(frozen=True)
class OutlinePair:
    """A cue's true outline, and the one that the model drew."""

    iou: float
    true: list[Ring]
    drawn: list[Ring]


@dataclass(frozen=True)
class Prediction:
    annotation: Annotation
    truth: str | None  # its class, or failing that what the rules make of its true facts
    facts: Mapping[str, str]  # the true ones
    said: Mapping[str, str]  # the model's, to compare with those
    overlaps: Mapping[str, OutlinePair]  # for each cue that has a true outline
    record: Record

    @property
    def right(self) -> bool:
        return self.truth is not None and self.record.label == self.truth


@dataclass(frozen=True)
class _Answer:
    """One model's, before the rules."""

    said: dict[str, str]
    overlaps: dict[str, OutlinePair]
    evidence: Evidence


@dataclass(frozen=True)
class _Seen:
    annotation: Annotation
    facts: dict[str, str]
    given: dict[str, Fact]
    answers: list[_Answer]


def predict(
    tested: Sequence[TestedModel], annotations: Sequence[Annotation], report: Report | None = None
) -> tuple[list[list[Prediction]], list[LabelProblem]]:
    """Each model's predictions, and the images that could not be read. An image is decoded once."""
    see = partial(_see, tested, _for_labels(tested[0].domain))
    read = list(reported(ordered_map(see, annotations), len(annotations), report))
    seen = [each for each in read if isinstance(each, _Seen)]
    findings = [each for each in read if isinstance(each, LabelProblem)]
    if not seen:
        raise HybridError(f"No image could be read. {findings[0].message}")
    domain = tested[0].domain
    stated = [domain.parse(each.facts) | each.given for each in seen if not each.annotation.label]
    derived = iter(domain.rulebook.decide_many(stated))
    truths = [each.annotation.label or next(derived).label for each in seen]
    predictions = []
    for at, model in enumerate(tested):
        answers = [each.answers[at] for each in seen]
        records = model.decide([each.evidence for each in answers], [s.given for s in seen])
        predictions.append(
            [
                Prediction(each.annotation, truth, each.facts, own.said, own.overlaps, record)
                for each, own, truth, record in zip(seen, answers, truths, records, strict=True)
            ]
        )
    return predictions, findings


def _for_labels(domain: Domain) -> Vocabulary:
    """What gives a drawing its true level. A cut that nobody chose does not hide a drawing."""
    with suppress(HybridError):  # a model can be tested without its recipe
        if domain.files.root != BUILT_IN and read_recipe(domain.files.recipe).fits_cuts:
            return counting_all(domain.vocabulary)
    return domain.vocabulary


def _see(
    tested: Sequence[TestedModel], labelled: Vocabulary, annotation: Annotation
) -> _Seen | LabelProblem:
    first = tested[0]
    vocabulary = first.domain.vocabulary
    try:
        given = first.domain.parse(annotation.given)
    except HybridError as error:
        return LabelProblem("error", "bad_row", f"{annotation.image}: {error}")
    try:
        picture = annotation.picture(at_least=max(model.side for model in tested))
        facts = true_facts(annotation, labelled, within=first.settings.region)
        outlines = _outlines(annotation)
    except HybridError as error:
        return LabelProblem("error", "unreadable", str(error))
    if annotation.label and annotation.label == vocabulary.background:
        facts = {model.focus: LEVELS[0] for model in tested if model.focus} | facts
    answers = []
    for model in tested:
        # The labels give a cue's share of the whole image, and a close look does not.
        detector, name = model.detector, str(annotation.image)
        whole = first_look(detector, prepare(detector, picture, name=name, region=None))
        seen = with_contacts(detector, whole)
        categories = {each.name for each in vocabulary.of_kind("category")} & seen.facts.keys()
        said = _said(model, whole, annotation) | {it: seen.facts[it].value for it in categories}
        overlaps = _overlaps(whole, outlines)
        answers.append(_Answer(said, overlaps, seen.without_pixels()))
    return _Seen(annotation, facts, given, answers)


def _said(model: TestedModel, seen: Evidence, annotation: Annotation) -> dict[str, str]:
    """A model that learnt outlines inside boxes is compared with a box by the box round its own."""
    said = {name: fact.value for name, fact in seen.facts.items()}
    if seen.observation and any(source.boxes == "bound" for source in model.sources):
        boxed = {shape.cue for shape in annotation.shapes if shape.kind == "box"}
        for cue in boxed & said.keys() & seen.observation.maps.keys():
            share = float(boxes_round(seen.observation.maps[cue] > 0.5).mean())
            said[cue] = model.domain.vocabulary[cue].value_at(share)
    return said


def _outlines(annotation: Annotation) -> dict[str, NDArray[np.float32]]:
    """The true maps of the cues that are in the image, and are not merely boxed."""
    boxed = {shape.cue for shape in annotation.shapes if shape.kind == "box"}
    if boxed.issuperset(annotation.cues):
        return {}
    maps = annotation.maps(fitted(annotation.size, OUTLINE_SIDE))
    return {cue: true for cue, true in maps.items() if cue not in boxed and (true > 0.5).any()}


def _overlaps(
    seen: Evidence, outlines: Mapping[str, NDArray[np.float32]]
) -> dict[str, OutlinePair]:
    """Intersection over union, where the image is labelled."""
    if seen.observation is None or seen.view is None:
        return {}
    maps, overlaps = seen.observation.maps, {}
    for cue in outlines.keys() & maps.keys():
        true = outlines[cue]
        drawn = (
            in_whole(maps[cue], seen.view.frame, (true.shape[1], true.shape[0])) > 0.5
        ) & ~np.isnan(true)
        iou = (drawn & (true > 0.5)).sum() / (drawn | (true > 0.5)).sum()
        overlaps[cue] = OutlinePair(float(iou), _rings(true > 0.5), _rings(drawn))
    return overlaps


def _rings(mask: NDArray[np.bool_]) -> list[Ring]:
    found, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    largest = sorted(found, key=cv2.contourArea)[-RINGS:]
    corners = (cv2.approxPolyDP(each, 1.5, closed=True)[:, 0] + 0.5 for each in largest)
    return [" ".join(f"{x:.3f},{y:.3f}" for x, y in each / mask.shape[::-1]) for each in corners]
