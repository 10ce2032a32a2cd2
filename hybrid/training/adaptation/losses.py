"""How far one look is from what was said of it: the gradients for its maps and its categories."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from hybrid.core.facts import COVERAGE, Fact
from hybrid.perception.detector import MIN_REGION, Detector, softmax
from hybrid.perception.levels import level_probabilities, usual_spreads
from hybrid.reasoning.rulebook import Rulebook
from hybrid.training.adaptation.features import Array, InnerFeatures
from hybrid.training.adaptation.through_rules import ClassProbability, ClassQuestion

MISTAKEN = 0.01  # the chance that a label is wrong, which bounds the pull of any one
FAINTEST = 1e-3  # added to each coverage, since its cube root is infinitely steep at 0
LENIENCE = 0.5  # of the model's errors; with less slack, a class pins the coverage more closely
NUDGE = 1e-6  # of a coverage, to find the slope of its levels' chances


@dataclass(frozen=True)
class Slopes:
    """The gradient of a loss for a look's logits."""

    maps: Array
    categories: Mapping[str, NDArray[np.float64]]


def drawing_slopes(logits: Array, wanted: Array) -> Array:
    """Cross-entropy on the cells that are known. A small cue counts nearly as a large one does."""
    known = ~np.isnan(wanted)
    shown, wanted = expit(logits) * known, np.nan_to_num(wanted)
    area = (shown + wanted).sum(axis=1) / 2 + 0.05 * known.sum(axis=1) + 1
    return (shown - wanted) / area[:, None]


class StatementLoss:
    """Minus the log of the probability of the levels, values and class that a lesson states."""

    def __init__(self, detector: Detector, rulebook: Rulebook, maps: list[str]) -> None:
        settings, vocabulary = detector.settings, rulebook.vocabulary
        self._detector, self._vocabulary = detector, vocabulary
        self._through_rules = ClassProbability(rulebook)
        self._region = maps.index(settings.region) if settings.region in maps else None
        seen = vocabulary.of_kind("cue", "category")
        self.categories = [each.name for each in seen if each.name in settings.categories]
        self._binned = {}  # each fact that is a coverage in bins: its map, cuts and errors
        for cue in (
            each for each in seen if each.name in maps and each.name not in self.categories
        ):
            errors = settings.spreads.get(cue.name, usual_spreads(cue.cuts))
            self._binned[cue.name] = maps.index(cue.name), cue.cuts, errors
            for each in vocabulary.of_kind("measurement"):
                if each.measure == COVERAGE and each.cue == cue.name and each.cuts:
                    between = np.interp(each.cuts, cue.cuts, errors)
                    self._binned[each.name] = maps.index(cue.name), each.cuts, between

    def question(self, look: InnerFeatures) -> ClassQuestion | None:
        """The lesson's class as the rules see it, with all that was corrected or given."""
        lesson = look.lesson
        stated = {name: Fact.certain(value) for name, value in lesson.facts.items()}
        told = {**lesson.given, **stated}
        return self._through_rules.question(told, lesson.classes) if lesson.classes else None

    def slopes(
        self,
        look: InnerFeatures,
        question: ClassQuestion | None,
        logits: Array,
        categories: Mapping[str, Array],
    ) -> Slopes:
        """At these logits of the maps and the categories."""
        lesson, covers = look.lesson, expit(2 * logits)  # a smooth form of `covered`
        outlined = self._region is not None and lesson.region is None
        area = look.area * (covers[self._region] + MIN_REGION / 10 if outlined else 1)
        coverage = covers @ area / area.sum()

        chances, steepness = {}, {}
        for name, (index, cuts, errors) in self._binned.items():
            nearby = float(coverage[index]) + FAINTEST + np.array([0, NUDGE])
            chances[name], nudged = level_probabilities(nearby, cuts, LENIENCE * np.asarray(errors))
            steepness[name] = (nudged - chances[name]) / NUDGE
        odds = {name: self._odds(name, each) for name, each in categories.items()}
        chances |= {name: each.sum(axis=0) for name, each in odds.items()}

        pulls = {name: np.zeros_like(each) for name, each in chances.items()}
        for name in lesson.facts.keys() & chances.keys():
            value = self._vocabulary[name].values.index(lesson.facts[name])
            pulls[name][value] -= 1 / (chances[name][value] + MISTAKEN)
        if question:
            told = {*lesson.facts, *lesson.given}
            free = {name: each for name, each in chances.items() if name not in told}
            chance, slopes = self._through_rules(question, free)
            for name, slope in slopes.items():
                pulls[name] -= slope / (chance + MISTAKEN)

        by_coverage = np.zeros(len(logits), np.float32)
        for name, slope in steepness.items():
            by_coverage[self._binned[name][0]] += pulls[name] @ slope / area.sum()
        by_cover = np.outer(by_coverage, area)
        if outlined:
            by_cover[self._region] += by_coverage @ (covers - coverage[:, None]) * look.area
        return Slopes(
            by_cover * 2 * covers * (1 - covers),
            {
                name: each @ (pulls[name] - pulls[name] @ chances[name]) / self._heat(name)
                for name, each in odds.items()
            },
        )

    def _odds(self, name: str, logits: Array) -> NDArray[np.float64]:
        """(the model's values, the ontology's): each one's chance, in its place."""
        weighed = softmax(logits / self._heat(name))[:, None] * self._detector.placements[name]
        return weighed / weighed.sum()

    def _heat(self, name: str) -> float:
        return self._detector.settings.temperatures.get(name, 1)
