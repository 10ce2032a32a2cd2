"""A map of the ground: a cue for each pixel, a verdict for each tile, and the area of each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from hybrid.classification.deciding import decide
from hybrid.classification.domain import Domain
from hybrid.classification.evidence import Evidence
from hybrid.classification.facts import cue_fact
from hybrid.classification.observing import no_evidence
from hybrid.core.errors import HybridError
from hybrid.core.record import UNFAMILIAR, Record
from hybrid.images.picture import Picture
from hybrid.images.quality import fault
from hybrid.survey.reading.pieces import TILE, Box
from hybrid.survey.seabed.segmentation import NO_DATA, Segmentation, read_ground

NONE_OF_THEM = "other"
NOT_MAPPED = "no data"


@dataclass(frozen=True)
class GroundMap:
    indices: NDArray[np.uint8]  # one for each pixel
    legend: Mapping[int, str]  # only what the detector can tell
    records: Sequence[Record]  # one for each tile, with its `source` and `box`
    pixel_m: float | None = None

    @property
    def pixels(self) -> dict[str, int]:
        """How many pixels each name of the legend has."""
        return {name: int((self.indices == index).sum()) for index, name in self.legend.items()}


def map_ground(
    domain: Domain, picture: Picture, *, source: str, pixel_m: float | None = None, tile: int = TILE
) -> GroundMap:
    """Map a picture of any length. At the default `tile` the detector sees its own resolution."""
    detector = domain.detector
    cues = [cue.name for cue in domain.vocabulary.of_kind("cue")]
    cues = [name for name in cues if name in detector.settings.maps]
    if not cues:
        raise HybridError(
            f"{detector.path}: this model draws no maps. Train the shared architecture."
        )
    if reason := fault(picture):
        raise HybridError(f"{source}: {reason}")
    ground = read_ground(detector, picture, cues, detector.settings.size * tile // TILE)
    blank = no_evidence(detector, source, picture)
    tiles = [
        _tile_evidence(
            domain, ground, cues, box, replace(blank, extra={"source": source, "box": list(box)})
        )
        for box in _tiles(ground.indices.shape, tile)
    ]
    legend = dict(enumerate([*cues, NONE_OF_THEM])) | {NO_DATA: NOT_MAPPED}
    return GroundMap(ground.indices, legend, decide(domain.rulebook, tiles), pixel_m)


def _tile_evidence(
    domain: Domain, ground: Segmentation, cues: Sequence[str], box: Box, blank: Evidence
) -> Evidence:
    """Coverage is counted on the map itself, so a verdict can be checked against it by eye."""
    left, top, right, bottom = box
    counts = np.bincount(ground.indices[top:bottom, left:right].ravel(), minlength=NO_DATA + 1)
    mapped, settings = counts[:NO_DATA].sum(), domain.detector.settings
    if mapped < counts[NO_DATA]:
        return blank.failed("unusable", ground.refusal or "Most of this tile has no data.")
    facts = {
        name: cue_fact(domain.vocabulary[name], float(count / mapped), settings.spreads)
        for name, count in zip(cues, counts, strict=False)
    }
    unfamiliar = ground.unfamiliar[top:bottom, left:right].mean() > 0.5
    return replace(blank, facts=facts, doubts=(UNFAMILIAR,) if unfamiliar else ())


def _tiles(shape: Sequence[int], tile: int) -> Iterator[Box]:
    """Tiles of about `tile` pixels that cover the picture exactly, with no slivers at its edges."""
    rows, columns = (
        pairwise(
            np.linspace(0, extent, max(round(extent / tile), 1) + 1).round().astype(int).tolist()
        )
        for extent in shape
    )
    return ((left, top, right, bottom) for (top, bottom), (left, right) in product(rows, columns))
