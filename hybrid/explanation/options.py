"""What a user can choose about an explanation."""

from dataclasses import dataclass

from hybrid.core.errors import UsageError

METHODS = ("balanced", "stock")
SEGMENTERS = ("slic", "quickshift")
EVIDENCE = ("both", "for", "against")
LIMITS = {"regions": (7, 127), "samples": (16, 100_000), "features": (1, 1000), "classes": (1, 20)}


@dataclass(frozen=True)
class LimeOptions:
    """`stock` is the lime package's own image explainer, with the published settings."""

    seed: int = 0
    method: str = "balanced"
    segmenter: str | None = None  # None: SLIC when balanced, quickshift when stock
    regions: int = 15
    samples: int | None = None  # None: until the ranking settles when balanced, 300 when stock
    features: int = 10  # the most regions shown
    classes: int = 3  # the verdict and its closest rivals
    evidence: str = "both"

    def __post_init__(self) -> None:
        choices = {"method": METHODS, "segmenter": (None, *SEGMENTERS), "evidence": EVIDENCE}
        for name, known in choices.items():
            if (value := getattr(self, name)) not in known:
                listed = ", ".join(filter(None, known))
                raise UsageError(f'LIME has no {name} "{value}". Choose from: {listed}.')
        for name, (low, high) in {**LIMITS, "seed": (0, 2**32 - 1)}.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise UsageError(f"LIME's {name} must be from {low} to {high}, not {value}.")
