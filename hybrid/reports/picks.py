"""One page of the explanations that best represent a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hybrid.core.files import write
from hybrid.core.record import Record
from hybrid.explanation.pick import reasons, submodular_pick
from hybrid.explanation.result import Explanation, Surrogate
from hybrid.images.picture import Picture
from hybrid.reports.overlays import LimeLayers, fitted, laid_over
from hybrid.reports.pages import data_uri, render
from hybrid.reports.panels import SMALL


@dataclass(frozen=True)
class PickCandidate:
    """All that the page needs of one explained image, in about 60 kB."""

    record: Record
    reasons: Mapping[str, float]
    verdict: Surrogate
    picture: str
    lime: str


def candidate(record: Record, picture: Picture, explanation: Explanation) -> PickCandidate:
    small = fitted(picture.pixels, SMALL)
    lime = laid_over(small, LimeLayers(explanation, small.size).draw(explanation.verdict))
    found = reasons(record, explanation)
    return PickCandidate(record, found, explanation.verdict, data_uri(small), data_uri(lime))


def write_picks(
    candidates: Sequence[PickCandidate], path: Path, *, count: int = 6
) -> list[dict[str, Any]]:
    """Pick at most `count`, write their page, and return them as JSON values."""
    picks = submodular_pick([each.reasons for each in candidates], count)
    chosen = [(pick, candidates[pick.index]) for pick in picks]
    write(path, render("picks.html", chosen=chosen, candidates=len(candidates)))
    return [
        {
            "image": each.record.image,
            "label": each.record.label,
            "adds": list(pick.adds),
            "coverage": round(pick.coverage, 3),
        }
        for pick, each in chosen
    ]
