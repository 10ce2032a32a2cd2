"""A file's track and what was searched in it, as Shapely geometries in degrees."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from hybrid.core import geodesy
from hybrid.survey.imagery.draping import unbroken
from hybrid.survey.reading.pieces import Points
from hybrid.survey.searching.coverage import Patch

SEAM = 0.05  # of a patch's pixel: the overlap that lets neighbouring parts fuse


def track_line(track: Sequence[Sequence[float]]) -> Any:
    """A MultiLineString, broken where the position is not known. It may be empty."""
    points = np.reshape(np.array(track, np.float64), (-1, 2))
    known = np.isfinite(points).all(axis=1)
    parts = np.split(points, np.flatnonzero(np.diff(known, prepend=False, append=False)))[1::2]
    return shapely.MultiLineString(
        [np.unwrap(part, period=360, axis=0) for part in parts if len(part) > 1]
    )


def searched_area(patches: Sequence[Patch]) -> Any:
    """A MultiPolygon without the nadir, lost pings and broad shadows. It may be empty."""
    parts = [part for patch in patches for part in _parts(patch)]
    polygons = shapely.get_parts(shapely.union_all(parts))
    return shapely.MultiPolygon([each for each in polygons if each.geom_type == "Polygon"])


def _parts(patch: Patch) -> Iterator[Any]:
    """A patch between each rung and the next. Any longer, it would cross itself on a turn."""
    rungs = np.array(patch.rungs, np.float64)
    if not len(known := rungs[np.isfinite(rungs).all(axis=(1, 2))]):
        return
    origin = known[0, 0]
    rungs = origin + geodesy.wrapped(rungs - origin)  # the date line is no edge
    picture = np.asarray(cv2.imdecode(np.frombuffer(patch.picture, np.uint8), cv2.IMREAD_UNCHANGED))
    height, width = picture.shape[:2]
    seen = _outline(picture[..., -1] > 0 if picture.ndim == 3 else np.ones((height, width), bool))
    step = height / (len(rungs) - 1)

    def to_degrees(points: Points) -> Points:
        down, across = points[:, 1] / step - index, points[:, :1] / width
        left, right = (
            one + (other - one) * down[:, None]
            for one, other in zip(*rungs[index : index + 2], strict=True)
        )
        return left + (right - left) * across

    for stretch in unbroken(geodesy.offsets(rungs, origin)):
        for index in range(*stretch):
            band = shapely.box(-SEAM, index * step - SEAM, width + SEAM, (index + 1) * step + SEAM)
            bent = shapely.transform(seen & band, to_degrees)
            yield shapely.make_valid(bent, method="structure", keep_collapsed=False)


def _outline(mask: NDArray[np.bool_]) -> Any:
    """Contours run through the middles of the edge's pixels, so they are moved out to the edge."""
    contours, tree = cv2.findContours(
        mask.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE
    )
    rings = defaultdict[int, list[Any]](list)  # a shell and then its holes
    for index, contour in enumerate(contours):
        if len(contour) > 2:
            parent = tree[0, index, 3]
            rings[index if parent < 0 else parent].append(contour[:, 0] + 0.5)
    polygons = [shapely.Polygon(shell, holes) for shell, *holes in rings.values()]
    whole = shapely.union_all(shapely.make_valid(polygons, method="structure"))
    return whole.simplify(0.7).buffer(0.5 + SEAM, join_style="mitre", mitre_limit=1.5)
