"""How large the drawn cues are, and the resolution and level cuts that follow from that."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import cv2
import numpy as np

from hybrid.annotations.model import Annotation, LabelProblem, fitted
from hybrid.core.errors import HybridError
from hybrid.core.facts import Variable, Vocabulary
from hybrid.ontology.knowledge import DEFAULT_CUTS
from hybrid.perception.view import STRIDE

MEASURED_AT = 384
SIZES = (256, 384, 512, 768, 1024)
SPAN = 20  # pixels across, in the view, for all but the smallest fifth of a cue's outlines
ANY_AT_ALL = 0.002  # a level that starts here or lower only says that the cue is there


@dataclass(frozen=True)
class Extent:
    """One cue in one picture."""

    cue: str
    share: float  # of the picture
    span: float  # of its largest patch, as a share of the side of a square picture of that area
    side: float  # of that square, in the picture's own pixels


def extents_of(annotation: Annotation) -> list[Extent]:
    """Of each cue that is drawn. A stroke is taken to mark a patch as wide as it is long."""
    extents = []
    with suppress(HybridError):  # the report on the labels names what cannot be read
        maps = annotation.maps(fitted(annotation.size, MEASURED_AT)) if annotation.shapes else {}
        for cue, drawn in maps.items():
            _, _, patches, _ = cv2.connectedComponentsWithStats((drawn > 0).astype(np.uint8))
            if len(patches) > 1:
                _, _, width, height, area = max(patches[1:].tolist(), key=lambda each: each[-1])
                area = max(width, height) ** 2 if cue in annotation.partial else area
                share, span = float(np.nansum(drawn) / drawn.size), math.sqrt(area / drawn.size)
                extents.append(Extent(cue, share, span, math.sqrt(math.prod(annotation.size))))
    return extents


def fitting_size(extents: Sequence[Extent]) -> int:
    """The least size at which small cues still show, up to the pictures' own."""
    if not extents:
        return SIZES[0]
    cues = {each.cue for each in extents}
    span = min(np.quantile([it.span for it in extents if it.cue == cue], 0.2) for cue in cues)
    needed = next((size for size in SIZES if size * span >= SPAN), SIZES[-1])
    own = round(np.median([each.side for each in extents]) / STRIDE) * STRIDE
    return max(min(needed, own), SIZES[0])


def follows_labels(cue: Variable) -> bool:
    """Whether nobody has given the cue's first cut a meaning of its own."""
    first = (cue.cuts or DEFAULT_CUTS)[0]
    return first == DEFAULT_CUTS[0] or first <= ANY_AT_ALL


def counting_all(vocabulary: Vocabulary) -> Vocabulary:
    """For reading labels: any drawing of a cue that follows its labels is above level zero."""
    return with_fitting_cuts(
        vocabulary, (Extent(it.name, 1e-9, 0, 0) for it in vocabulary.of_kind("cue"))
    )


def left_at_zero(vocabulary: Vocabulary, extents: Sequence[Extent]) -> Iterator[LabelProblem]:
    """A warning for each cue that is drawn below its first cut."""
    for cue in vocabulary.of_kind("cue"):
        if count := sum(it.cue == cue.name and it.share < cue.cuts[0] for it in extents):
            message = (
                f"{cue.name} is drawn but level zero in {count} images, as level one starts at "
                f"{100 * cue.cuts[0]:g}%. If they should count, lower its one_from in the ontology."
            )
            yield LabelProblem("warning", "below_cut", message)


def with_fitting_cuts(vocabulary: Vocabulary, extents: Iterable[Extent]) -> Vocabulary:
    """Where a cue follows its labels, level one starts at half its smallest drawing or less."""
    smallest = {it.cue: it.share for it in sorted(extents, key=lambda it: -it.share)}

    def lowered(cue: Variable) -> Variable:
        first, *others = cue.cuts or DEFAULT_CUTS
        if cue.name not in smallest or smallest[cue.name] >= 2 * first or not follows_labels(cue):
            return cue
        cut = min(smallest[cue.name] / 2, ANY_AT_ALL)
        places = -math.floor(math.log10(cut))
        return replace(
            cue, cuts=(round(math.floor(cut * 10**places) / 10**places, places), *others)
        )

    return replace(vocabulary, variables=tuple(map(lowered, vocabulary.variables)))
