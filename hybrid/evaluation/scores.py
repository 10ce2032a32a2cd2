"""One model's figures on one set of images."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hybrid.core.facts import Vocabulary
from hybrid.evaluation import metrics
from hybrid.evaluation.metrics import Bin, ClassScore, Confusion, Estimate, proportion
from hybrid.evaluation.predictions import OutlinePair, Prediction

NO_LABEL = "no label"
MISTAKES = 12


@dataclass(frozen=True)
class FactScore:
    accuracy: Estimate | None
    confusion: Confusion


@dataclass(frozen=True)
class Mistake:
    image: str
    truth: str
    label: str | None
    status: str
    probability: float | None
    facts: dict[str, str]
    rules: list[str]
    worst_outline: dict[str, OutlinePair]  # that of the cue which it drew worst, if any is known


@dataclass(frozen=True)
class Scores:
    """An image with no label counts as wrong. A figure with no images behind it is None."""

    name: str
    images: int
    scenes: int
    accuracy: Estimate | None
    macro_f1: Estimate | None
    decided: Estimate | None
    decided_accuracy: Estimate | None
    calibration_error: float | None
    gain: Estimate | None  # in accuracy, over the first model on the same images
    statuses: dict[str, int]
    classes: dict[str, ClassScore]
    confusion: Confusion
    facts: dict[str, FactScore]
    iou: dict[str, Estimate | None]  # of each cue, over the images in which it is outlined
    alone: dict[str, Estimate | None]  # accuracy from one category, or from all levels
    reliability: list[Bin]
    error_curve: list[tuple[float, float]]
    mistakes: list[Mistake]


def score(
    name: str,
    predictions: Sequence[Prediction],
    vocabulary: Vocabulary,
    *,
    against: Sequence[Prediction] | None = None,
) -> Scores:
    classed = [each for each in predictions if each.truth]
    truths = np.array([each.truth for each in classed], str)
    answers = np.array([each.record.label or NO_LABEL for each in classed], str)
    scenes = np.array([each.annotation.group for each in classed], str)
    chances = np.array([each.record.probability or 0.0 for each in classed])
    decided = np.array([each.record.status == "decided" for each in classed], bool)
    right, answered = truths == answers, answers != NO_LABEL
    bins = metrics.reliability(chances[answered], right[answered])
    gain = None
    if against and classed:
        gain = metrics.difference([each.right for each in against if each.truth], right, scenes)
    return Scores(
        name,
        len(predictions),
        len({each.annotation.group for each in predictions}),
        proportion(right, scenes),
        metrics.macro_f1(truths, answers, scenes) if classed else None,
        proportion(decided, scenes),
        proportion(right[decided], scenes[decided]),
        metrics.calibration_error(bins),
        gain,
        dict(Counter(each.record.status for each in predictions).most_common()),
        {
            label: metrics.class_score(truths == label, answers == label, scenes)
            for label in vocabulary.classes
            if label in truths
        },
        metrics.confusion(truths.tolist(), answers.tolist(), vocabulary.classes),
        _fact_scores(predictions, vocabulary),
        _iou(predictions),
        _alone(classed, vocabulary),
        bins,
        metrics.error_curve(chances, right) if classed else [],
        _mistakes(classed),
    )


def _fact_scores(predictions: Sequence[Prediction], vocabulary: Vocabulary) -> dict[str, FactScore]:
    scores = {}
    for variable in vocabulary.of_kind("cue", "category"):
        name = variable.name
        if known := [each for each in predictions if name in each.facts and name in each.said]:
            true = [each.facts[name] for each in known]
            said = [each.said[name] for each in known]
            scenes = [str(each.annotation.group) for each in known]
            accuracy = proportion(np.array(true) == np.array(said), scenes)
            scores[name] = FactScore(accuracy, metrics.confusion(true, said, variable.values))
    return scores


def _iou(predictions: Sequence[Prediction]) -> dict[str, Estimate | None]:
    scores = {}
    for cue in sorted({cue for each in predictions for cue in each.overlaps}):
        own = [each for each in predictions if cue in each.overlaps]
        scenes = [str(each.annotation.group) for each in own]
        scores[cue] = metrics.mean([each.overlaps[cue].iou for each in own], scenes)
    return scores


def _alone(predictions: Sequence[Prediction], vocabulary: Vocabulary) -> dict[str, Estimate | None]:
    """How much of the class a part of the facts tells without the rules."""
    detected = {name for each in predictions for name in each.record.facts}
    parts = {each.name: [each.name] for each in vocabulary.of_kind("category")}
    parts["levels"] = [each.name for each in vocabulary.of_kind("cue")]
    truths = [str(each.truth) for each in predictions]
    scenes = [each.annotation.group for each in predictions]

    def values(prediction: Prediction, names: list[str]) -> tuple[str, ...]:
        return tuple(fact.value for name, fact in prediction.record.facts.items() if name in names)

    return {
        part: metrics.lookup_accuracy([values(each, names) for each in predictions], truths, scenes)
        for part, names in parts.items()
        if detected.intersection(names) and len(detected) > 1  # one fact alone is the whole model
    }


def _mistakes(predictions: Sequence[Prediction]) -> list[Mistake]:
    """The most confident wrong answer of each scene, the worst first."""
    worst: dict[str | None, Prediction] = {}
    for each in sorted(predictions, key=lambda each: -(each.record.probability or 0)):
        if not each.right:
            worst.setdefault(each.annotation.group, each)
    return [
        Mistake(
            str(each.annotation.image),
            str(each.truth),
            each.record.label,
            each.record.status,
            each.record.probability,
            {n: fact.value for n, fact in each.record.facts.items() if fact.source != "default"},
            [step.rule for step in each.record.trace],
            dict(sorted(each.overlaps.items(), key=lambda pair: pair[1].iou)[:1]),
        )
        for each in list(worst.values())[:MISTAKES]
    ]
