"""The pictures of one explained case, which its page and its figure share."""

from collections.abc import Mapping
from dataclasses import dataclass

from PIL import Image

from hybrid.core.record import Record
from hybrid.explanation.result import Explanation
from hybrid.images.picture import Picture
from hybrid.perception.detector import Observation
from hybrid.perception.view import WHOLE, part_of
from hybrid.reports.marks import contacts_layer, outline_layer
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
    picture: Image.Image  # the whole of it, with a box round each contact
    measured: Image.Image | None  # the part that was looked at, with its outline
    outlined: bool  # it shows where coverage was measured
    verdict: Image.Image
    numbers: Mapping[int, int]  # the verdict's strongest regions, and the number on each
    maps: Mapping[str, Image.Image]
    facts: Mapping[str, Image.Image]  # LIME
    classes: Mapping[str, Image.Image]  # LIME


def numbered(explanation: Explanation) -> dict[int, int]:
    strongest = explanation.verdict.shown(explanation.options)[:NUMBERED]
    return {region: number for number, region in enumerate(strongest, 1)}


def draw_panels(
    record: Record, picture: Picture, observation: Observation, explanation: Explanation
) -> Panels:
    """All but the first show the part of the picture that the verdict is about."""
    part = part_of(picture, record.extra.get("frame", WHOLE))
    large, small = fitted(part.pixels, LARGE), fitted(part.pixels, SMALL).convert("L")
    whole = (
        with_region(large, observation.region) if part is picture else fitted(picture.pixels, LARGE)
    )
    numbers, layers = numbered(explanation), LimeLayers(explanation, small.size)
    return Panels(
        laid_over(whole, contacts_layer(record, whole.size), grey=False),
        laid_over(large, outline_layer(record, large.size)) if "outline" in record.extra else None,
        part is picture and is_partial(observation.region),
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
