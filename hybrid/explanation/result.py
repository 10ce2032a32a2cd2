"""What LIME found, and how far to trust it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.core.facts import LEVELS
from hybrid.explanation.options import LimeOptions

GOOD_FIT = 0.5
GOOD_STABILITY = 0.5
FAINT = 0.15  # a region with less than this share of the largest weight is not shown
MAIN = 0.3  # and with more than this it is a main part of the evidence


@dataclass(frozen=True)
class ExplainedOutput:
    """One output of the model that gets a surrogate."""

    name: str  # a class, a cue or a category
    value: str | None  # the fact's value; None for a class
    unit: str  # "log-odds", "probability" or "coverage"
    floor: float  # a smaller change is no change
    ceiling: float = np.inf


@dataclass(frozen=True)
class Surrogate:
    """A linear model of one target: a region's weight is what showing it adds."""

    target: ExplainedOutput
    weights: NDArray[np.float64]
    fit: float  # R squared, on the perturbed images
    stability: float  # the expected Jaccard overlap of the top five regions between two seeds

    @property
    def flat(self) -> bool:
        return bool(np.abs(self.weights).max() < self.target.floor)

    @property
    def weakness(self) -> str | None:
        if self.flat:
            return "No one region matters: hiding parts of the picture hardly changes this."
        if self.fit < GOOD_FIT:
            return "Weak: the regions act together, so one weight for each describes them poorly."
        if self.stability < GOOD_STABILITY:
            return "Weak: another seed would pick other regions. More samples would settle it."
        return None

    def shown(self, options: LimeOptions) -> list[int]:
        """The regions worth showing, strongest first."""
        signed = {"for": self.weights, "against": -self.weights, "both": np.abs(self.weights)}
        strength = signed[options.evidence]
        least = max(self.target.floor, FAINT * np.abs(self.weights).max())
        order = np.argsort(-strength, kind="stable")[: options.features]
        return [int(region) for region in order if strength[region] >= least]


@dataclass(frozen=True)
class Explanation:
    """Surrogates over one set of regions, all fitted to one batch of perturbed images."""

    regions: NDArray[np.intp]  # (height, width) of the view: each pixel's region, from 0
    classes: Mapping[str, Surrogate]  # the verdict first, then its rivals
    facts: Mapping[str, Surrogate]  # each cue and category
    samples: int
    options: LimeOptions

    @property
    def verdict(self) -> Surrogate:
        """Of the label, or of the likeliest class where the rules gave none."""
        return next(iter(self.classes.values()))

    def facts_in(self, region: int) -> list[str]:
        """The facts for which the region is a main part of the evidence, the most so first."""
        shares = {
            name: each.weights[region] / each.weights.max()
            for name, each in self.facts.items()
            if each.weights[region] >= each.target.floor and each.target.value != LEVELS[0]
        }
        return sorted(
            (name for name in shares if shares[name] >= MAIN), key=lambda name: -shares[name]
        )

    def summary(self) -> dict[str, Any]:
        """A record's `explanation`. `report` and `figure` are set once files are written."""
        return {
            "report": None,
            "figure": None,
            "options": asdict(self.options),
            "samples": self.samples,
            "regions": len(self.verdict.weights),
            "classes": {name: self._describe(each) for name, each in self.classes.items()},
            "facts": {name: self._describe(each) for name, each in self.facts.items()},
        }

    def _describe(self, surrogate: Surrogate) -> dict[str, Any]:
        return {
            "unit": surrogate.target.unit,
            "fit": round(surrogate.fit, 3),
            "stability": round(surrogate.stability, 3),
            "weakness": surrogate.weakness,
            "evidence": [
                {
                    "region": region,
                    "weight": round(float(surrogate.weights[region]), 5),
                    "box": self._box(region),
                }
                for region in surrogate.shown(self.options)
            ],
        }

    def _box(self, region: int) -> list[float]:
        """Left, top, right and bottom, as shares of the picture's width and height."""
        rows, columns = self.regions.shape
        left, top, across, down = cv2.boundingRect((self.regions == region).view(np.uint8))
        shares = left / columns, top / rows, (left + across) / columns, (top + down) / rows
        return [round(each, 3) for each in shares]
