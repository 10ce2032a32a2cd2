"""The pictures of one explained case, which its page and its figure share."""

from collections.abc import Mapping
from dataclasses import dataclass

from PIL import Image

from hybrid.explanation.result import Explanation
from hybrid.images.picture import Picture
from hybrid.perception.detector import Observation
from hybrid.reports.overlays import (
    LimeLayers,
    cue_colour,
    cue_layer,
    fitted,
    is_partial,
    laid_over,
    with_region,
)

LARGE, SMALL = 560, 288
NUMBERED = 5


@dataclass(frozen=True)
class Panels:
    picture: Image.Image
    outlined: bool  # it shows where coverage was measured
    verdict: Image.Image
    numbers: Mapping[int, int]  # the verdict's strongest regions, and the number on each
    maps: Mapping[str, Image.Image]
    facts: Mapping[str, Image.Image]  # LIME
    classes: Mapping[str, Image.Image]  # LIME


def numbered(explanation: Explanation) -> dict[int, int]:
    strongest = explanation.verdict.shown(explanation.options)[:NUMBERED]
    return {region: number for number, region in enumerate(strongest, 1)}


def draw_panels(picture: Picture, observation: Observation, explanation: Explanation) -> Panels:
    large, small = fitted(picture.pixels, LARGE), fitted(picture.pixels, SMALL).convert("L")
    numbers, layers = numbered(explanation), LimeLayers(explanation, small.size)
    return Panels(
        with_region(large, observation.region),
        is_partial(observation.region),
        laid_over(large, LimeLayers(explanation, large.size).draw(explanation.verdict, numbers)),
        numbers,
        {
            name: laid_over(
                small, cue_layer(each, cue_colour(index), small.size, observation.region)
            )
            for index, (name, each) in enumerate(observation.maps.items())
            if name in observation.facts
        },
        {name: laid_over(small, layers.draw(each)) for name, each in explanation.facts.items()},
        {name: laid_over(small, layers.draw(each)) for name, each in explanation.classes.items()},
    )
