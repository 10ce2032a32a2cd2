"""The ground that a whole survey covered, and the gaps in it. Overlaps count once."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import shapely
from pyproj import Geod

from hybrid.images.encode import to_png
from hybrid.images.picture import Picture
from hybrid.runs import Run
from hybrid.survey.outputs.shapes import searched_area
from hybrid.survey.searching.ledger import Ledger


@dataclass(frozen=True)
class SurveyArea:
    """Shapely areas in degrees. A gap is within the sonar's reach, and was seen in no file."""

    by_source: Mapping[str, Any]
    m2_by_source: Mapping[str, float]
    searched: Any
    searched_m2: float
    gaps_m2: float


def coverage_of(ledger: Ledger) -> SurveyArea:
    """From the patches of all the files that have a position."""
    searches = ledger.run.query("SELECT source, stamp FROM scan_files JOIN jobs USING (source)")
    return _coverage(ledger.run, tuple(searches))


@lru_cache(1)  # the review app asks again after every decision
def _coverage(run: Run, searches: tuple[tuple[str, str], ...]) -> SurveyArea:
    ledger = Ledger(run)
    whole = to_png(Picture(np.zeros((256, 256), np.uint8)))
    by_source, swaths = {}, []
    for source, _ in searches:
        patches = ledger.patches(source)
        by_source[source] = searched_area(patches)
        swaths.append(searched_area([replace(each, picture=whole) for each in patches]))
    searched = shapely.union_all(list(by_source.values()))
    seen, reached = _square_metres(searched), _square_metres(shapely.union_all(swaths))
    sizes = {source: _square_metres(area) for source, area in by_source.items()}
    return SurveyArea(by_source, sizes, searched, seen, max(reached - seen, 0.0))


def _square_metres(area: Any) -> float:
    return abs(Geod(ellps="WGS84").geometry_area_perimeter(shapely.orient_polygons(area))[0])
