"""The report of one explained image: a page that stands alone, and a figure."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from hybrid.core.files import write
from hybrid.core.record import Record
from hybrid.explanation.result import Explanation
from hybrid.images.encode import encode
from hybrid.images.picture import Picture
from hybrid.perception.detector import Observation
from hybrid.reasoning.rulebook import Rulebook
from hybrid.reports.figure import draw_figure
from hybrid.reports.pages import render
from hybrid.reports.panels import draw_panels
from hybrid.reports.wording import TRUST

SUFFIXES = ".html", ".png"


def write_case(
    record: Record,
    picture: Picture,
    observation: Observation,
    explanation: Explanation,
    folder: Path,
    *,
    rulebook: Rulebook,
    name: str,
) -> dict[str, str]:
    """Write `name`.html and `name`.png, and return their paths as `report` and `figure`."""
    report, figure = (folder / f"{name}{suffix}" for suffix in SUFFIXES)
    panels = draw_panels(record, picture, observation, explanation)
    with ThreadPoolExecutor(1) as pool:
        drawn = pool.submit(
            lambda: write(figure, encode(draw_figure(record, explanation, panels), "png"))
        )
        page = render(
            "case.html",
            panels=panels,
            explanation=explanation,
            trust_words=TRUST,
            evidence=strongest_regions(explanation, panels.numbers),
            **reasoning(record, rulebook),
        )
        write(report, page)
        drawn.result()
    return {"report": str(report), "figure": str(figure)}


def reasoning(record: Record, rulebook: Rulebook) -> dict[str, Any]:
    """What the macros of verdict.html need."""
    changes: dict[str | None, list[str]] = {}
    for other in rulebook.alternatives(record.facts) if record.facts else ():
        changes.setdefault(other.label, []).append(other.condition)
    doubt = rulebook.second_look(record.facts) if record.facts else None
    return {"record": record, "vocabulary": rulebook.vocabulary, "changes": changes, "doubt": doubt}


def strongest_regions(explanation: Explanation, numbers: Mapping[int, int]) -> list[dict[str, Any]]:
    """The first link of the chain: for each numbered region, the facts that it builds up."""
    weights = explanation.verdict.weights
    return [
        {
            "number": number,
            "share": float(weights[region] / abs(weights).max()),
            "facts": explanation.facts_in(region)[:2],
        }
        for region, number in numbers.items()
    ]
