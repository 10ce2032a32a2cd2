"""Leaves, silt and standing water."""

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.simulation.drain import foliage
from hybrid.simulation.drain.canvas import ON_GRATE, Canvas, Cue, Spot, placement, rectangle
from hybrid.simulation.drain.grates import Grate
from hybrid.simulation.drain.materials import Materials
from hybrid.simulation.drain.textures import Pixels, above, noise, pick

MUD = ((112, 88, 62), (72, 56, 40), (160, 135, 100), (128, 112, 92), (50, 42, 34), (135, 95, 62))
WATER = (
    (150, 128, 100),
    (165, 178, 192),
    (105, 100, 88),
    (62, 64, 62),
    (195, 195, 192),
    (125, 108, 72),
)
GRID = 96


class Drift:
    """An uneven patch of ground that covers `share` of the grate and spreads around it."""

    def __init__(
        self, canvas: Canvas, grate: Grate, share: float, *, roughness: float, at: Spot = ON_GRATE
    ) -> None:
        """With `at`, it lies there instead."""
        rng = canvas.rng
        extent = np.array([grate.width, grate.length]) * 2 + rng.uniform(0.4, 1.6)
        if at == ON_GRATE:  # water strings it out along the kerb, or it lies all about
            extent *= 1 + rng.random(2) ** (4, 2) * 1.5
        y, x = np.indices((GRID, GRID), np.float32) / (GRID / 2) - 1
        half = np.array([grate.width, grate.length]) / extent
        heart = half * rng.normal((0.5, 0), 0.8) * (1.1 - share)
        height = -np.hypot((x - heart[0]) * rng.uniform(0.8, 2), y - heart[1])
        if at == ON_GRATE and share < 0.9 and rng.random() < 0.16:  # it closes in from the edges
            height = (
                np.minimum(
                    np.hypot(*((x, y) - heart[:, None, None] / 2) / half[:, None, None]), 1.3
                )
                / 3
            )
        height += roughness * (
            noise(rng, GRID, 1.6 if roughness > 0.3 else 2.0, cut=256) / np.float32(128) - 1
        )
        height -= 2 * np.maximum(np.hypot(x, y) - 0.7, 0)
        on_grate = (abs(x) <= half[0]) & (abs(y) <= half[1])
        level = np.quantile(height[on_grate], 1 - min(share, 1)) - max(share - 1, 0)
        depth = np.clip(0.5 + 4 * (height - level), 0, 1) * np.clip(8 - 8 * np.hypot(x, y), 0, 1)
        self._matrix = placement(depth.shape, *extent, at=at)
        self._shore = np.argwhere(abs(depth - 0.5) < 0.25)[:, ::-1]
        self._rng = rng
        self.depth = canvas.lay((255 * depth).astype(np.uint8), self._matrix)

    def mask(self, level: int = 128) -> Pixels:
        return above(self.depth, level)

    def shore(self, most: int | np.integer) -> NDArray[np.float64]:
        """Ground points along the patch's edge."""
        count = min(int(most), len(self._shore) // 5)
        cells = self._rng.permutation(self._shore)[:count] + self._rng.random((count, 2))
        return cells @ self._matrix[:2, :2].T + self._matrix[:2, 2]


def scatter_leaves(canvas: Canvas, centres: NDArray[np.float64], length: float) -> None:
    if not len(centres):
        return
    rng = canvas.rng
    leaves = canvas.project(foliage.outlines(rng, centres, length), 0.01)
    foliage.draw(canvas.pixels, leaves, foliage.colours(rng, len(leaves)))
    mask = canvas.mask()
    for leaf in leaves:
        cv2.fillPoly(mask, [leaf], 255)
    canvas.shade(mask & noise(rng, canvas.side, 0.9), 0.45)
    cv2.copyTo(np.full_like(mask, Cue.LEAVES), mask, canvas.cues)


def draw_leaves(
    canvas: Canvas, materials: Materials, grate: Grate, share: float, at: Spot = ON_GRATE
) -> None:
    """A heap with loose leaves round it, or a loose fall of them; and twigs or cut grass."""
    rng = canvas.rng
    length = rng.triangular(0.02, 0.06, 0.14)
    if share < 0.55 and rng.random() < 0.4:
        spread = np.array([grate.width, grate.length]) * rng.uniform(0.55, 1.1)
        count = min(-np.log(1 - share) * 4 * spread.prod() / (0.4 * length**2), 160)
        scatter_leaves(canvas, rng.uniform(-1, 1, (int(count), 2)) * spread + at, length)
        return
    drift = Drift(canvas, grate, 0.9 * share, roughness=rng.uniform(0.2, 0.7), at=at)
    heap = canvas.roughen(drift.mask(), 0.05)
    canvas.shade(heap, 0.6, soft=0.04)
    carpet = materials.texture(rng, "leaves", 10 * length)
    if rng.random() < 0.6:
        carpet = carpet.coloured(0.75 * foliage.colours(rng, 3).mean(0), rng.uniform(1, 1.4))
    if rng.random() < 0.25:  # thinly spread, so that the ground shows between the leaves
        heap &= above(
            noise(
                rng, canvas.side, 1.0, cut=int(1.5 * canvas.side / (length * canvas.per_metre)) + 32
            ),
            100,
        )
    canvas.paint(heap, carpet, Cue.LEAVES, z=0.02)
    scatter_leaves(canvas, drift.shore(rng.integers(8, 50)), 0.85 * length)
    if rng.random() < 0.45:
        roots = drift.shore(rng.integers(10, 90))[:, None]
        bent = roots + rng.normal(0, 0.025, roots.shape) * np.arange(-1, 3)[:, None]
        stems = canvas.project(bent + rng.normal(0, 0.005, bent.shape), 0.02)
        thick = max(round(canvas.per_metre * rng.uniform(0.002, 0.006)), 1)
        for part, colour in enumerate(foliage.colours(rng, 3)):
            cv2.polylines(canvas.pixels, list(stems[part::3]), False, colour.tolist(), thick)
        cv2.polylines(canvas.cues, list(stems), False, Cue.LEAVES, thick)
    for spot in drift.shore(rng.integers(3)) if materials.sprigs and rng.random() < 0.4 else ():
        sprig = materials.sprigs[rng.integers(len(materials.sprigs))]
        matrix = placement(sprig.shape, 0.35, 0.35, at=spot, angle=rng.uniform(0, 7))
        canvas.stamp(sprig, matrix, Cue.LEAVES, z=0.03)


def draw_mud(
    canvas: Canvas,
    materials: Materials,
    grate: Grate,
    share: float,
    slots: Pixels,
    at: Spot = ON_GRATE,
) -> None:
    """Silt either buries the bars, or packs the slots and leaves the bars showing, smeared."""
    rng = canvas.rng
    drift = Drift(canvas, grate, share, roughness=rng.uniform(0.2, 0.6), at=at)
    silt = materials.texture(rng, "mud", 0.9)
    colour = pick(rng, MUD) if rng.random() < 0.75 else silt.mean
    silt = silt.coloured(colour, rng.uniform(0.7, 1.4))
    patch = canvas.roughen(drift.mask(), rng.uniform(0.02, 0.12))
    canvas.shade(drift.depth, rng.uniform(0, 0.35))
    if rng.random() < 0.35:
        canvas.paint(patch, silt, Cue.MUD, opacity=rng.uniform(0.25, 0.6))
        patch &= above(slots, 60) | ~canvas.outline
    canvas.paint(patch, silt, Cue.MUD)


def draw_bank(canvas: Canvas, materials: Materials, grate: Grate, share: float) -> None:
    """Silt or leaves swept up to a straight edge, so that what shows looks like a small grate."""
    rng = canvas.rng
    half = np.array([grate.width, grate.length]) / 2
    reach = half + rng.exponential(0.06, 2)
    corners = rectangle(-1, 1, -1, 1) * reach
    axis = rng.integers(2)
    corners[:, axis] = np.minimum(corners[:, axis], half[axis] * (2 * share - 1))
    bank = canvas.mask(canvas.project(corners * rng.choice([-1, 1]) + rng.normal(0, 0.01, (4, 2))))
    if rng.random() < 0.6:
        bank = canvas.roughen(bank, rng.uniform(0.01, 0.08))
    if rng.random() < 0.3:
        canvas.paint(bank, materials.texture(rng, "leaves", 0.6), Cue.LEAVES)
        return
    silt = materials.texture(rng, "mud", 0.7)
    canvas.paint(bank, silt.coloured(pick(rng, MUD)) if rng.random() < 0.5 else silt, Cue.MUD)


def draw_water(
    canvas: Canvas, materials: Materials, grate: Grate, share: float, at: Spot = ON_GRATE
) -> None:
    """Muddy or mirroring, with a dark wet rim. Shallow water lets the grate show faintly."""
    rng = canvas.rng
    drift = Drift(canvas, grate, share, roughness=rng.uniform(0.1, 0.4), at=at)
    canvas.shade(canvas.roughen(drift.mask(40), 0.08), rng.uniform(0.15, 0.5), soft=0.02)
    surface = materials.texture(rng, "water", 1.8)
    if rng.random() < 0.7:
        surface = surface.coloured(pick(rng, WATER), rng.uniform(0.6, 1.5))
    pool = canvas.roughen(drift.mask(), rng.uniform(0, 0.03))
    canvas.paint(pool, surface, Cue.WATER, opacity=min(rng.uniform(0.7, 1.15), 1))
