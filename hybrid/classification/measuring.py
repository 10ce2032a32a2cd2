"""Measurements as facts. The ontology says which measure feeds which fact."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hybrid.classification.evidence import Evidence
from hybrid.core.facts import COUNT, Fact, Variable, Vocabulary
from hybrid.core.measures import OF_AN_OUTLINE, Measure, measure_of
from hybrid.perception.measures import (
    Measured,
    Scale,
    count_patches,
    main_patch,
    measure_object,
    regridded,
)

DIGITS = 3


def with_measurements(
    evidence: Evidence,
    vocabulary: Vocabulary,
    *,
    mask: NDArray[np.bool_] | None = None,
    size: tuple[float, float] | None = None,
    scale: Scale | None = None,
    more: Mapping[str, Measure] | None = None,
) -> Evidence:
    """The evidence with each measurement that its maps give, and the `outline` that shows them.

    `mask` is the object, if not the main patch of its map, and `size` the view's extent in the
    source's pixels. `more` holds measures that come from elsewhere, such as `neighbours`.
    """
    seen, view, picture = evidence.observation, evidence.view, evidence.picture
    if evidence.failure or not (seen and view and picture):
        return evidence
    if size is None:
        width, height = picture.size or picture.pixels.shape[1::-1]
        size = width * (view.frame[2] - view.frame[0]), height * (view.frame[3] - view.frame[1])
    subject, shadow = (each and each.name for each in map(vocabulary.playing, ("object", "shadow")))
    facts, outlined = dict(evidence.facts), defaultdict[str, list[Variable]](list)
    for variable in vocabulary.of_kind("measurement"):
        measure, cue = measure_of(variable), variable.cue or subject or ""
        if more and measure in more:
            facts[variable.name] = measured_fact(variable, more[measure])
        elif cue in seen.maps and measure == COUNT:
            counted = seen.maps[cue] * (1 if seen.region is None else seen.region > 0.5)
            facts[variable.name] = measured_fact(variable, count_patches(counted))
        elif cue in seen.maps and measure in OF_AN_OUTLINE:
            outlined[cue].append(variable)

    def outline_of(cue: str) -> Measured:
        grid = view.pixels.shape[1::-1] if mask is None else mask.shape[::-1]
        valid = None if view.valid is None else regridded(view.valid, grid)
        solid = mask if cue == subject else None
        if solid is None:
            solid = regridded(seen.maps[cue], grid) & (True if valid is None else valid)
            solid = main_patch(
                solid if view.region is None else solid & regridded(view.region, grid)
            )
        casts = shadow in seen.maps and shadow != cue
        dark = regridded(seen.maps[str(shadow)], grid) if casts else None
        return measure_object(solid, dark, size=size, valid=valid, scale=scale)

    extra = {key: each for key, each in evidence.extra.items() if key != "outline"}
    for cue in sorted(outlined, key=lambda name: name != subject):
        measured = outline_of(cue)
        for variable in outlined[cue]:
            facts.pop(variable.name, None)
            if found := measured.measures.get(measure_of(variable)):
                facts[variable.name] = measured_fact(variable, found)
        if measured.drawing:
            extra.setdefault("outline", measured.drawing)
    return replace(evidence, facts=facts, extra=extra)


def measured_fact(variable: Variable, measure: Measure) -> Fact:
    """A measure as the rules get it, rounded as the record shows it."""
    number, uncertainty = (round(float(x), DIGITS) for x in (measure.number, measure.uncertainty))
    return variable.measured(number, uncertainty, at_least=measure.at_least)
