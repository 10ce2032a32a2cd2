"""Measurements as facts. The ontology says which measure feeds which fact."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hybrid.classification.evidence import Evidence
from hybrid.core.facts import COUNT, Fact, Variable, Vocabulary
from hybrid.core.measures import IN_METRES, OF_AN_OUTLINE, Measure, measure_of
from hybrid.perception.detector import MIN_REGION, Observation
from hybrid.perception.levels import covered
from hybrid.perception.measures import (
    Measured,
    Scale,
    count_patches,
    main_patch,
    measure_object,
    regridded,
)
from hybrid.perception.view import View

DIGITS = 3


def with_measurements(
    evidence: Evidence,
    vocabulary: Vocabulary,
    *,
    outline: Measured | None = None,
    more: Mapping[str, Measure] | None = None,
) -> Evidence:
    """The evidence with each measurement that its maps give, and the `outline` that shows them.

    `outline` is that of the object, if not of the main patch of its map. `more` holds measures that
    come from elsewhere, such as `neighbours`.
    """
    seen, view, picture = evidence.observation, evidence.view, evidence.picture
    if evidence.failure or not (seen and view):
        return evidence
    subject = getattr(vocabulary.playing("object"), "name", "")
    facts, outlined = dict(evidence.facts), defaultdict[str, list[Variable]](list)
    for variable in vocabulary.of_kind("measurement"):
        measure, cue = measure_of(variable), variable.cue or subject
        if more and measure in more:
            facts[variable.name] = measured_fact(variable, more[measure])
        elif cue in seen.maps and measure == COUNT:
            counted = seen.maps[cue] * (1 if seen.region is None else seen.region > 0.5)
            facts[variable.name] = measured_fact(variable, count_patches(counted))
        elif cue in seen.maps and measure in OF_AN_OUTLINE:
            outlined[cue].append(variable)

    def outline_of(cue: str) -> Measured:
        if cue == subject and outline is not None:
            return outline
        assert picture is not None
        grid, (left, top, right, bottom) = view.pixels.shape[1::-1], view.frame
        width, height = picture.size or picture.pixels.shape[1::-1]
        solid = regridded(seen.maps[cue], grid)
        for kept in (view.valid, view.region):
            solid &= True if kept is None else kept
        size = width * (right - left), height * (bottom - top)
        return measured_outline(view, seen, vocabulary, main_patch(solid), size=size, cue=cue)

    extra = dict(evidence.extra)
    for cue in sorted(outlined, key=lambda name: name != subject):
        measured = outline_of(cue)
        for variable in outlined[cue]:
            if found := measured.measures.get(measure_of(variable)):
                facts[variable.name] = measured_fact(variable, found)
        if measured.drawing:
            extra.setdefault("outline", measured.drawing)
    return replace(evidence, facts=facts, extra=extra)


def region_measures(view: View, seen: Observation, outline: str | None) -> dict[str, Measure]:
    """How large the measured region is, and how much of it is no cue. `outline` names its map."""
    measures = {}
    if shares := [fact.coverage for fact in seen.facts.values() if fact.coverage is not None]:
        measures["unexplained"] = Measure(max(1 - sum(shares), 0))
    if view.region is not None:
        measures["given_region"] = Measure(float(view.region.mean()))
    elif outline and outline in seen.maps:
        found = covered(seen.maps[outline])
        measures["found_region"] = Measure(0)
        if (share := float(found.mean())) >= MIN_REGION:
            cut_off = _cut_off(main_patch(found >= found.max() / 2))
            measures |= {"found_region": Measure(share), "cut_off": Measure(cut_off)}
    return measures


def _cut_off(region: NDArray[np.bool_]) -> float:
    """The share of a region's border that is the edge of the picture."""
    edge = region[[0, -1]].sum() + region[:, [0, -1]].sum()
    inner = sum(np.diff(region, axis=axis).sum() for axis in (0, 1))
    return float(edge / (edge + inner))


def measured_outline(
    view: View,
    seen: Observation,
    vocabulary: Vocabulary,
    mask: NDArray[np.bool_],
    *,
    size: Sequence[float],
    scale: Scale | None = None,
    cue: str | None = None,
) -> Measured:
    """Measure a mask of the view, which spans `size` of the source's pixels, with its shadow."""
    shadow = getattr(vocabulary.playing("shadow"), "name", "")
    casts = shadow in seen.maps and shadow != cue
    dark = regridded(seen.maps[shadow], mask.shape[::-1]) if casts else None
    return measure_object(mask, dark, size=tuple(size), valid=view.valid, scale=scale)


def measured_fact(variable: Variable, measure: Measure) -> Fact:
    """A measure as the rules get it, rounded as the record shows it."""
    digits = 2 if measure_of(variable) in IN_METRES else DIGITS
    number, uncertainty = (round(float(x), digits) for x in (measure.number, measure.uncertainty))
    return variable.measured(number, uncertainty, at_least=measure.at_least)
