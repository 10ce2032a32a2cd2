"""Numbers that a person can check with a ruler, taken from an object's mask and its shadow's.

Masks are (rows, columns) on any grid, and span one picture. Points are (x, y).
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.core.measures import Measure

Mask = NDArray[np.bool_]
Points = NDArray[np.float64]

SIDE = 160  # the longer side of the grid on which masks are measured
DIRECTIONS = np.array([(math.cos(turn), math.sin(turn)) for turn in np.radians(range(180))])
# One standard deviation of each error.
SPAN_ERROR = 0.12  # of a distance across an outline, besides a pixel at each end
SHADOW_ERROR = 0.2
SHARE_ERROR = 0.09  # of solidity, symmetry and regularity, besides what few pixels add
ALTITUDE_ERROR = 0.1
RANGE_ERROR = 0.03
ALIKE, NEAR = 2.0, 10.0  # a neighbour is within this factor in size, and this many spans away


@dataclass(frozen=True)
class Scale:
    """What a survey knows of a picture. `height` takes a shadow's two ends, in its pixels."""

    pixel_m: float | None = None
    range_m: float | None = None
    away: tuple[float, float] | None = None  # the direction in which shadows must fall
    height: Callable[[Points, Points], float | None] | None = None


@dataclass(frozen=True)
class Measured:
    """`drawing` shows what was measured, in fractions of the picture.

    `outline` and `shadow` are lists of polygons; `length`, `width` and `shadow_length` are lines.
    """

    measures: Mapping[str, Measure] = field(default_factory=dict)
    drawing: Mapping[str, Any] = field(default_factory=dict)


def measure_object(
    mask: Mask,
    shadow: Mask | None = None,
    *,
    size: Sequence[float] | None = None,
    valid: Mask | None = None,
    scale: Scale | None = None,
) -> Measured:
    """Measure all of `mask` as one object. What cannot be known is left out.

    `size` is the picture's (width, height) in its own pixels, if the masks are on another grid.
    Of `shadow`, only what lies against the object counts.
    """
    size, scale = size or mask.shape[::-1], scale or Scale()
    pixel = max(size) / min(SIDE, 2 * max(mask.shape))  # a cell's side, in the picture's pixels
    grid = max(round(size[0] / pixel), 1), max(round(size[1] / pixel), 1)
    solid, seen = regridded(mask, grid), None if valid is None else regridded(valid, grid)
    if not solid.any():
        return Measured()
    measures, drawing = _shape(solid, seen, pixel)
    if shadow is not None:
        cast = _cast_shadow(solid, regridded(shadow, grid), scale.away)
        of_shadow, drawn = _shadow(solid, cast, seen, pixel, scale.away)
        length, span = of_shadow["shadow_length"], measures["pixels"]
        measures |= of_shadow | {"shadow_ratio": length.times(1 / span.number)}
        drawing |= drawn
        ends = drawn.get("shadow_length")
        height = scale.height(*ends * pixel) if scale.height and ends is not None else None
        if height is not None and math.isfinite(height):
            error = math.hypot(length.uncertainty / length.number, ALTITUDE_ERROR)
            measures["height"] = Measure(height, height * error, length.at_least)
    for name in measures.keys() & {"length", "width", "shadow_length"}:
        in_pixels = measures.pop(name)
        if scale.pixel_m:
            measures[name] = in_pixels.times(scale.pixel_m)
    if scale.range_m is not None and math.isfinite(scale.range_m):
        measures["range"] = Measure(scale.range_m, RANGE_ERROR * scale.range_m)
    return Measured(measures, moved(drawing, (0, 0), (1 / grid[0], 1 / grid[1])))


def moved(drawing: Mapping[str, Any], corner: Sequence[float], extent: Sequence[float]) -> dict:
    """A drawing in a larger picture, of which its own takes `extent` from `corner`."""

    def placed(points: Any) -> list[list[float]]:
        return (np.multiply(points, extent) + corner).round(4).tolist()

    return {
        name: list(map(placed, each)) if name in ("outline", "shadow") else placed(each)
        for name, each in drawing.items()
    }


def main_patch(mask: Mask) -> Mask:
    """The largest patch of a mask, with the fragments that lie close to it."""
    reach = int(math.sqrt(np.count_nonzero(mask)) / 4) + 1
    return patch_in(mask, np.s_[:, :], reach=reach | 1)


def patch_in(mask: Mask, window: tuple[slice, slice], *, reach: int) -> Mask:
    """The patch that covers most of a window, if any does. Gaps under `reach` do not part one."""
    if not mask[window].any():
        return np.zeros_like(mask)
    if _count(mask) == 1:
        return mask
    labels = _patches(_grown(mask, reach))
    return mask & (labels == int(np.bincount(labels[window][mask[window]]).argmax()))


def count_patches(cue_map: NDArray[np.float32]) -> Measure:
    """How many separate patches a map shows. It is as unsure as other thresholds make it."""
    low, usual, high = (_count(cue_map > bar) for bar in (0.35, 0.5, 0.65))
    return Measure(usual, max(abs(low - usual), abs(high - usual)) / 2)


def count_neighbours(
    centres: Sequence[Sequence[float]],
    spans: Sequence[float],
    counted: Sequence[bool] | bool = True,
) -> list[Measure]:
    """For each contact, how many of about its size lie near it, as in a field of boulders."""
    places, sizes = np.reshape(centres, (-1, 2)), np.asarray(spans)

    def count(place: Points, span: float) -> Measure:
        alike, gaps = (
            (sizes <= ALIKE * span) & (span <= ALIKE * sizes),
            np.hypot(*(places - place).T),
        )
        found = int((alike & counted & (gaps > 0) & (gaps <= NEAR * span)).sum())
        return Measure(found, math.sqrt(found) / 2)

    return list(map(count, places, sizes))


def regridded(cells: NDArray[Any], grid: Sequence[int]) -> Mask:
    """Where a mask, or a map from 0 to 1, is set on a (width, height) grid."""
    return cv2.resize(np.asarray(cells, np.float32), (grid[0], grid[1])) >= 0.5


def _shape(solid: Mask, seen: Mask | None, pixel: float) -> tuple[dict[str, Measure], dict]:
    edges = _edges(solid)
    hull = _hull(edges)
    # An aircraft's tightest rectangle lies askew, so length is the greatest span instead.
    corners = hull.view(complex)
    length = hull[list(divmod(np.abs(corners - corners.T).argmax(), len(hull)))]
    left, top, columns, rows = cv2.boundingRect(hull.astype(np.int32))
    part = solid[top : top + rows, left : left + columns]
    middle, (thin, thick), axes = _principal_axes(part)
    centre = np.add(middle, (left, top))
    across = (hull - centre) @ DIRECTIONS.T
    low, high = across.min(axis=0), across.max(axis=0)
    narrowest = (high - low).argmin()
    width = centre + [[low[narrowest]], [high[narrowest]]] * DIRECTIONS[narrowest]
    cut_off = _runs_off(solid, seen)
    long, short = (_distance(line, pixel, SPAN_ERROR, cut_off) for line in (length, width))
    short = Measure(short.number, short.uncertainty)
    elongation = math.sqrt(thick / thin)
    unsure = math.hypot(long.uncertainty / long.number, short.uncertainty / short.number)
    mirrored = max(_mirror_overlap(part, middle, axis) for axis in axes)
    measures = {
        "pixels": long,
        "length": long,
        "width": short,
        "elongation": Measure(elongation, elongation * unsure),
        "solidity": _share(_solidity(solid, hull), short.number),
        "symmetry": _share(mirrored, short.number),
    }
    return measures, {"outline": _polygons(edges), "length": length + 0.5, "width": width + 0.5}


def _principal_axes(solid: Mask) -> tuple[Points, Sequence[float], Points]:
    """The centre, the variance along each axis, least first, and the axes."""
    moments = cv2.moments(solid.view(np.uint8), binaryImage=True)
    x, y, xx, xy, yy = (
        moments[it] / moments["m00"] for it in ("m10", "m01", "mu20", "mu11", "mu02")
    )
    _, variances, axes = cv2.eigen(np.array([[xx + 1 / 12, xy], [xy, yy + 1 / 12]]))
    return np.array([x, y]), variances[::-1, 0].tolist(), np.asarray(axes[::-1])


def _cast_shadow(solid: Mask, shadow: Mask, away: Sequence[float] | None) -> Mask:
    """The largest patch of shadow that lies against the object, and not on its lit side."""
    dark = shadow & ~solid
    if away is not None:
        rows, columns = np.ogrid[: len(solid), : solid.shape[1]]
        behind = columns * away[0] + rows * away[1]
        dark &= behind > behind[solid].min()
    reach = int(math.sqrt(np.count_nonzero(solid)) / 2) + 3
    near = dark & _grown(solid, reach | 1)
    if not near.any():
        return near
    labels = _patches(dark)
    touching = np.bincount(labels[near]).nonzero()[0].tolist()
    return max((labels == each for each in touching), key=np.count_nonzero)


def _shadow(
    solid: Mask, cast: Mask, seen: Mask | None, pixel: float, away: Sequence[float] | None
) -> tuple[dict[str, Measure], dict]:
    if not cast.any():
        return {"shadow_length": Measure(0.0, math.sqrt(2))}, {}
    dark = _cells(cast)
    towards = _middle(dark) - _middle(_cells(solid)) if away is None else away
    angle = math.atan2(towards[1], towards[0])
    axes = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    along, across = axes @ dark.T
    # The shadow is cut into strips along the beam. The longest few show the object's top.
    strips = np.floor(across / 2).astype(int)
    strips -= strips.min()
    cells = np.bincount(strips)
    names = cells.nonzero()[0]
    strip = strips == names[cells[names].argsort()[len(names) * 9 // 10]]
    inside, aside = along[strip], across[strip].mean()
    start, end = inside.min(), inside.max()
    line, tip = [[start, aside], [end, aside]] @ axes, np.zeros_like(cast)
    far = dark[along >= end - 1].astype(int)
    tip[far[:, 1], far[:, 0]] = True
    length, edges = _distance(line, pixel, SHADOW_ERROR, _runs_off(tip, seen)), _edges(cast)
    regularity = _share(_solidity(cast, _hull(edges)), math.sqrt(len(dark)) * pixel)
    drawing = {"shadow": _polygons(edges), "shadow_length": line + 0.5}
    return {"shadow_length": length, "shadow_regularity": regularity}, drawing


def _distance(line: Points, pixel: float, error: float, at_least: bool) -> Measure:
    """Between two cells, from the outer side of one to that of the other."""
    span = (math.dist(*line) + 1) * pixel
    return Measure(span, math.hypot(error * span, math.sqrt(2)), at_least)


def _share(number: float, pixels_across: float) -> Measure:
    return Measure(min(number, 1.0), min(math.hypot(SHARE_ERROR, 0.5 / pixels_across), 0.25))


def _cells(mask: Mask) -> Points:
    return cv2.findNonZero(mask.view(np.uint8)).reshape(-1, 2).astype(float)


def _middle(points: Points) -> Points:
    return (
        np.ones(len(points)) @ points / len(points)
    )  # ten times as fast as `mean` down two columns


def _edges(mask: Mask) -> Sequence[Any]:
    return cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


def _hull(edges: Sequence[Any]) -> Points:
    return cv2.convexHull(np.concatenate(edges)).reshape(-1, 2).astype(float)


def _solidity(mask: Mask, hull: Points) -> float:
    filled = cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), hull.astype(np.int32), (1,))
    return np.count_nonzero(mask) / np.count_nonzero(filled)


def _mirror_overlap(solid: Mask, centre: Points, normal: Points) -> float:
    (x, y), twice = normal.tolist(), 2 * float(normal @ centre)
    matrix = np.array(
        [[1 - 2 * x * x, -2 * x * y, twice * x], [-2 * x * y, 1 - 2 * y * y, twice * y]]
    )
    image = cv2.warpAffine(solid.view(np.uint8), matrix, solid.shape[::-1], flags=cv2.INTER_NEAREST)
    return np.count_nonzero(image.view(bool) & solid) / np.count_nonzero(solid)


def _patches(mask: Mask) -> NDArray[np.int32]:
    return np.asarray(cv2.connectedComponents(mask.view(np.uint8))[1], np.int32)


def _count(mask: Mask) -> int:
    """The number of patches. Tracing their edges is quicker than labelling their cells."""
    _, links = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    return 0 if links is None else links[0, :, 3].tolist().count(-1)


def _polygons(edges: Sequence[Any]) -> list[Points]:
    return [cv2.approxPolyDP(edge, 0.9, closed=True)[:, 0].astype(float) + 0.5 for edge in edges]


def _runs_off(mask: Mask, seen: Mask | None) -> bool:
    """Whether it reaches the picture's edge, or a part with no data."""
    left, top, columns, rows = cv2.boundingRect(mask.view(np.uint8))
    if 0 in (left, top, mask.shape[1] - left - columns, len(mask) - top - rows):
        return True
    return seen is not None and not seen[_grown(mask, 5)].all()


def _grown(mask: Mask, side: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8)).view(bool)
