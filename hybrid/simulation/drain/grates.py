"""Grates: cast iron, welded steel and concrete, with the pit that shows through them."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from hybrid.simulation.drain.canvas import Canvas, Cue, placement, rectangle
from hybrid.simulation.drain.materials import Materials
from hybrid.simulation.drain.street import IRON, STONE
from hybrid.simulation.drain.textures import Pixels, above, noise, pick

STEEL = ((165, 168, 172), (130, 134, 140), (195, 197, 200), (110, 104, 98), (115, 92, 74))
PATTERNS = {
    "bars": 0.27,
    "slots": 0.27,
    "waves": 0.08,
    "diagonal": 0.08,
    "chevron": 0.04,
    "mesh": 0.12,
    "holes": 0.04,
    "round": 0.06,
    "slab": 0.04,
}


@dataclass(frozen=True)
class Grate:
    pattern: str
    width: float  # across the gutter
    length: float

    @property
    def size(self) -> float:
        return min(max(self.width, self.length), 1.2)

    @classmethod
    def choose(cls, rng: Generator) -> "Grate":
        pattern = str(rng.choice(list(PATTERNS), p=list(PATTERNS.values())))
        width = rng.uniform(0.3, 0.55)
        if pattern == "round":
            return cls(pattern, width + 0.1, width + 0.1)
        if rng.random() < 0.07:  # a channel drain
            return cls(pattern, 0.7 * width, rng.uniform(1.3, 2.4))
        return cls(pattern, width, width * rng.uniform(1, 2.6 if pattern == "bars" else 1.8))


def draw_grate(canvas: Canvas, materials: Materials, grate: Grate) -> Pixels:
    """Returns where the slots are on the canvas."""
    rng = canvas.rng
    per_metre = np.clip(1.2 * canvas.per_metre, 150, 420)
    shape = round(grate.length * per_metre), round(grate.width * per_metre)
    whole, open_ = _plan(rng, grate, shape)
    matrix = placement(shape, grate.width, grate.length, angle=rng.normal(0, 0.015))
    outline = above(canvas.lay(whole, matrix), 127)
    if rng.random() < 0.35:
        margin = rng.uniform(0.04, 0.16)
        corners = rectangle(-1, 1, -1, 1) * (grate.width / 2 + margin, grate.length / 2 + margin)
        apron = materials.texture(rng, "concrete", 0.8).coloured(pick(rng, STONE), 1.4)
        canvas.paint(canvas.roughen(canvas.mask(canvas.project(corners)), 0.02), apron)
    canvas.shade(cv2.dilate(outline, np.ones((5, 5))), rng.uniform(0.1, 0.65), soft=0.015)

    palette = {"bars": STEEL, "slab": STONE, "mesh": STEEL + IRON}.get(
        grate.pattern, IRON + STEEL[1::2]
    )
    colour = pick(rng, palette)
    metal = materials.texture(rng, str(rng.choice(["concrete", "concrete", "road"])), 0.6)
    canvas.paint(outline, metal.coloured(colour, rng.uniform(0.6, 2)), Cue.GRATE)
    canvas.outline |= outline
    slots = canvas.lay(open_, matrix)
    # Light catches one edge of each bar. Through a slot one sees its wall, then the pit.
    glint = cv2.subtract(np.roll(slots, rng.choice([-2, -1, 1, 2], 2), (0, 1)), slots)
    glint = cv2.convertScaleAbs(glint, None, rng.uniform(0.02, 0.3))
    canvas.pixels = cv2.add(canvas.pixels, cv2.cvtColor(glint, cv2.COLOR_GRAY2RGB))
    canvas.shade(slots, rng.uniform(0.45, 0.8))
    pit = above(cv2.min(slots, canvas.lay(open_, matrix, z=-rng.uniform(0.005, 0.03))), 127)
    if rng.random() < 0.35:  # what has fallen through lies in shade, and blocks nothing
        below = materials.texture(rng, str(rng.choice(["leaves", "leaves", "mud"])), 0.5)
        shade = (0.5 * below.mean + 0.5 * below.mean.mean()) / below.mean.mean()
        below = below.coloured(shade * rng.uniform(0.15, 0.6) * colour.mean(), 1.4)
    else:
        below = metal.coloured(np.full(3, min(rng.uniform(4, 34), 0.3 * colour.mean())), 2.5)
    canvas.paint(pit, below, Cue.GRATE, z=-0.2)
    if rng.random() < 0.2:
        scraps = pit & above(
            noise(rng, canvas.side, 0.9, cut=canvas.side // 3), rng.uniform(165, 210)
        )
        canvas.paint(scraps, metal.coloured(pick(rng, STONE) * rng.uniform(0.4, 0.9)), Cue.GRATE)
    return slots


def _plan(rng: Generator, grate: Grate, shape: tuple[int, int]) -> tuple[Pixels, Pixels]:
    """Seen from above: the whole grate, and its openings."""
    y = np.linspace(-0.5, 0.5, shape[0], dtype=np.float32)[:, None] * grate.length
    x = np.linspace(-0.5, 0.5, shape[1], dtype=np.float32)[None] * grate.width
    rim = rng.uniform(0.008, 0.025) if grate.pattern == "bars" else rng.uniform(0.02, 0.06)
    inset = np.minimum(grate.width / 2 - abs(x), grate.length / 2 - abs(y))
    if grate.pattern == "round":
        inset = grate.width / 2 - np.hypot(x, y)
    span = grate.length - 2 * rim
    if rng.random() < (0.25 if grate.pattern == "bars" else 0.5):
        x, y, span = y, x, grate.width - 2 * rim
    breadth = grate.width + grate.length - 4 * rim - span
    open_ = _openings(rng, grate.pattern, x, y, breadth, span) & (inset > rim)
    if rim > 0.035:  # the gap between the grate and its frame
        open_ |= abs(inset - 0.4 * rim) < 0.002
    return np.uint8(255) * (inset > 0.001), np.uint8(255) * open_


def _openings(
    rng: Generator,
    pattern: str,
    x: NDArray[Any],
    y: NDArray[Any],
    breadth: float,
    span: float,
) -> NDArray[np.bool_]:
    """Rounded slots that repeat every `pitch` along y, in `columns` across x."""
    columns: Any = rng.integers(1, 5)
    pitch, share = rng.uniform(0.04, 0.085), rng.uniform(0.4, 0.68)
    rib, rounding = rng.uniform(0.012, 0.03), rng.choice([0.2, 1])
    match pattern:
        case "bars":
            pitch, share = rng.uniform(0.022, 0.05), rng.uniform(0.6, 0.84)
            columns, rib, rounding = (
                round(breadth / rng.uniform(0.06, 0.13)),
                rng.uniform(0.005, 0.01),
                0,
            )
        case "mesh" | "holes":
            pitch = rng.uniform(0.03, 0.075)
            share = rng.uniform(0.5, 0.8) if pattern == "mesh" else rng.uniform(0.45, 0.65)
            columns, rib = round(breadth / pitch / rng.uniform(1, 1.5)), pitch * (1 - share)
            rounding = pattern == "holes"
        case "slab":
            pitch, share, columns, rib = rng.uniform(0.07, 0.11), 0.33, rng.integers(1, 3), 0.06
        case "waves":
            y = y + rng.uniform(0.01, 0.04) * np.cos(x * np.pi * rng.integers(1, 5) / breadth)
        case "diagonal":
            y = y + x * rng.choice([-1, -0.6, 0.6, 1])
        case "chevron":
            y, columns = y + abs(x) * rng.uniform(0.5, 1), 2
        case "round" if rng.random() < 0.6:
            around, out = np.arctan2(y, x) / (2 * np.pi), np.hypot(x, y)
            spokes = rng.random() < 0.5
            x, y = (2 * out, 2.5 * around * span) if spokes else (around * breadth, out)
            columns, rib = (4, rib) if spokes else (rng.integers(4, 9), rib / 3)
    pitch, cell = span / max(round(span / pitch), 1), breadth / max(columns, 1)
    radius = rounding * pitch * share / 2
    along = abs((y + span / 2) % pitch - pitch / 2) - pitch * share / 2 + radius
    across = abs((x + breadth / 2) % cell - cell / 2) - (cell - rib) / 2 + radius
    return np.maximum(along, 0) ** 2 + np.maximum(across, 0) ** 2 <= radius**2
