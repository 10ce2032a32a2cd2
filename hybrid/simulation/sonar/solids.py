"""Targets are made of parts, in units of the target's length: x forward, y to the left, z up."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from hybrid.simulation.sonar.noise import Field, Shape

Points = NDArray[np.float64]
EMPTY = 1e4  # how far below the bed the top lies where there is no solid
THINNEST = 0.6  # pixels: wires and spars still answer


@dataclass(frozen=True)
class Rod:
    """A tapered tube with round ends. With `drop` it is the top edge of a wall that deep."""

    points: Points
    radii: tuple[float, float]
    echo: float
    drop: float


@dataclass(frozen=True)
class Slab:
    """A flat polygon that hangs `thickness` below its corners, with `ribs` across it."""

    points: Points
    thickness: float
    echo: float
    ribs: float


@dataclass(frozen=True)
class Relief:
    """A height map that stands on the rectangle between four corners. Zero is no solid."""

    points: Points
    heights: Field
    echoes: Field


Part = Rod | Slab | Relief


@dataclass(frozen=True)
class Solid:
    """A target as seen from above: its top, its underside and how strongly it reflects."""

    top: Field
    bottom: Field
    echo: Field


def rod(
    start: ArrayLike,
    end: ArrayLike,
    radius: float,
    end_radius: float | None = None,
    *,
    echo: float = 1.0,
    drop: float = 0.0,
) -> Rod:
    return Rod(np.array([start, end], float), (radius, end_radius or radius), echo, drop)


def slab(corners: ArrayLike, thickness: float, *, echo: float = 1.0, ribs: float = 0.0) -> Slab:
    return Slab(np.array(corners, float), thickness, echo, ribs)


def box(x: float, y: float, length: float, width: float, height: float) -> Slab:
    signs = ((-1, -1), (1, -1), (1, 1), (-1, 1))
    return slab([(x + i * length / 2, y + j * width / 2, height) for i, j in signs], height)


def rotation(yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> Points:
    """A matrix for row vectors: roll first, then pitch, then yaw."""
    (cy, sy), (cp, sp), (cr, sr) = ((math.cos(a), math.sin(a)) for a in (yaw, pitch, roll))
    return (
        np.array([[1, 0, 0], [0, cr, sr], [0, -sr, cr]])
        @ np.array([[cp, 0, sp], [0, 1, 0], [-sp, 0, cp]])
        @ np.array([[cy, sy, 0], [-sy, cy, 0], [0, 0, 1]])
    )


def moved(parts: Iterable[Part], turn: Points, shift: ArrayLike = 0.0) -> list[Part]:
    return [replace(part, points=part.points @ turn + np.asarray(shift)) for part in parts]


def swung(parts: Sequence[Part], turn: Points, shift: ArrayLike = 0.0) -> list[Part]:
    """Turn parts about their own middle, as when they break off."""
    middle = corners(parts).mean(axis=0)
    return moved(parts, turn, middle - middle @ turn + np.asarray(shift))


def grounded(parts: Sequence[Part], lift: float = 0.0) -> list[Part]:
    """Rest the lowest point `lift` above the bed."""
    lowest = min(
        float((part.points[:, 2] - (part.radii if isinstance(part, Rod) else 0)).min())
        for part in parts
    )
    return moved(parts, np.eye(3), (0, 0, lift - lowest))


def corners(parts: Iterable[Part]) -> Points:
    return np.concatenate([part.points for part in parts])


def rasterise(
    parts: Sequence[Part], shape: Shape, *, centre: tuple[float, float], scale: float
) -> Solid:
    """Draw parts with their origin at `centre` (column, row) and `scale` pixels to the unit."""
    solid = Solid(*(np.full(shape, fill, np.float32) for fill in (-EMPTY, EMPTY, 0)))
    offset = np.array([*centre, 0.0])
    for part in parts:
        points = part.points * scale + offset
        margin = (max(part.radii) * scale if isinstance(part, Rod) else 0) + 1
        xs, ys, _ = points.T.tolist()
        left, right = max(int(min(xs) - margin), 0), min(int(max(xs) + margin) + 1, shape[1])
        upper, lower = max(int(min(ys) - margin), 0), min(int(max(ys) + margin) + 1, shape[0])
        if right <= left or lower <= upper:
            continue
        points -= (left, upper, 0)
        x = np.arange(right - left, dtype=np.float32)
        y = np.arange(lower - upper, dtype=np.float32)[:, None]
        match part:
            case Rod():
                inside, top, bottom, echo = _rod(part, points, x, y, scale)
            case Slab():
                inside, top, bottom, echo = _slab(part, points, x, y, scale)
            case Relief():
                inside, top, bottom, echo = _relief(part, points, x, y, scale)
        window = np.s_[upper:lower, left:right]
        uppermost = inside & (top > solid.top[window])
        np.copyto(solid.top[window], top, where=uppermost)
        np.copyto(solid.echo[window], echo, where=uppermost)
        np.copyto(solid.bottom[window], bottom, where=inside & (bottom < solid.bottom[window]))
    return solid


Layers = tuple[NDArray[np.bool_], Field, Field, Field | float]


def _rod(part: Rod, points: Points, x: Field, y: Field, scale: float) -> Layers:
    (x0, y0, z0), (x1, y1, z1) = points.tolist()
    first, last = (max(radius * scale, THINNEST) for radius in part.radii)
    dx, dy, dz = x1 - x0, y1 - y0, z1 - z0
    run = dx * dx + dy * dy + 1e-3
    x, y = x - x0, y - y0
    along = (x * (dx / run) + y * (dy / run)).clip(0, 1)
    radius = first + (last - first) * along
    depth = radius * radius - (x - along * dx) ** 2 - (y - along * dy) ** 2
    # A steep rod is cut obliquely by a plumb line, and so is thicker from above.
    half = np.sqrt(np.maximum(depth, 0)) * math.sqrt(1 + dz * dz / (run + 4 * first * first))
    axis = z0 + dz * along
    return depth > 0, axis + half, axis - half - part.drop * scale, part.echo


def _plane(points: Points, x: Field, y: Field) -> Field:
    """The height of the plane through the first two points and the last."""
    (x0, y0, z0), (x1, y1, z1), (x2, y2, z2) = points[[0, 1, -1]].tolist()
    area = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0) or 1e-6
    slope_x = ((z1 - z0) * (y2 - y0) - (z2 - z0) * (y1 - y0)) / area
    slope_y = ((x1 - x0) * (z2 - z0) - (x2 - x0) * (z1 - z0)) / area
    plane = (z0 + slope_x * (x - x0)) + slope_y * (y - y0)
    return plane.clip(float(points[:, 2].min()), float(points[:, 2].max()))


def _slab(part: Slab, points: Points, x: Field, y: Field, scale: float) -> Layers:
    inside = np.zeros((len(y), len(x)), np.uint8)
    cv2.fillPoly(inside, [(points[:, :2] * 8).astype(np.int32)], (1,), shift=3)
    top = _plane(points, x, y)
    echo: Field | float = part.echo
    if part.ribs:
        dx, dy, _ = (points[1] - points[0]).tolist()
        pitch = 2 * math.pi * part.ribs / (dx * dx + dy * dy + 1)
        echo = part.echo * (1 + 0.7 * np.sin(x * (dx * pitch) + y * (dy * pitch)))
    return inside > 0, top, top - part.thickness * scale, echo


def _relief(part: Relief, points: Points, x: Field, y: Field, scale: float) -> Layers:
    rows, columns = part.heights.shape
    source = np.array([(0, 0), (columns, 0), (0, rows)], np.float32)
    matrix = cv2.getAffineTransform(source, points[[0, 1, -1], :2].astype(np.float32))
    heights, echoes = (
        cv2.warpAffine(layer, matrix, (len(x), len(y))) for layer in (part.heights, part.echoes)
    )
    base = _plane(points, x, y)
    return heights > 1e-3, base + heights * scale, np.minimum(base, 0), np.asarray(echoes)
