"""Wrecks of ships and boats. A hull is drawn as a plan, stern at the left, and then laid down."""

import cv2
import numpy as np
from numpy.random import Generator

from hybrid.simulation.sonar.noise import Field, blur, chance, log_uniform, rough_noise
from hybrid.simulation.sonar.solids import Part, Relief, moved, rod, rotation, swung

PLAN = 192  # pixels from stern to bow
STYLES = 5 * ["steamer"] + 4 * ["timber"] + 3 * ["boat"] + 3 * ["collapsed"]
STYLES += ["barge", "barge", "submarine", "capsized"]
BEAMS = {
    "steamer": (0.11, 0.24),
    "timber": (0.17, 0.33),
    "boat": (0.26, 0.44),
    "collapsed": (0.14, 0.36),
    "barge": (0.2, 0.45),
    "submarine": (0.08, 0.14),
    "capsized": (0.14, 0.33),
}


def hull(rng: Generator) -> list[Part]:
    """A wreck one unit long, as it lies on the bed."""
    style = STYLES[rng.integers(len(STYLES))]
    beam = rng.uniform(*BEAMS[style])
    depth = beam * (rng.uniform(0.06, 0.2) if style == "collapsed" else rng.uniform(0.15, 0.75))
    inset = _outline(rng, style, beam)
    heights, echoes = _plan(rng, style, inset, depth)
    decay = 0.9 if style == "collapsed" else rng.uniform(0, 0.7) ** 2
    rot = rough_noise(rng, inset.shape, rng.uniform(5, 25), stretch=rng.uniform(0.3, 1))
    heights *= (1 + 0.4 * decay * rot).clip(0.1, None) * (inset > 0.35 * decay * rot.clip(0, None))
    echoes *= np.exp(0.45 * decay * rot)
    fittings = _fittings(rng, style, beam, depth)
    cuts = [0, int(PLAN * rng.uniform(0.3, 0.7)), PLAN] if chance(rng, 0.2) else [0, PLAN]
    parts = _section(heights, echoes, beam, cuts[-2], cuts[-1]) + fittings
    if len(cuts) > 2 and chance(rng, 0.75):
        stern = _section(heights, echoes, beam, 0, cuts[1])
        turn = rotation(rng.normal(0, 0.3), 0, rng.normal(0, 0.3))
        parts += swung(stern, turn, (-rng.uniform(0.01, 0.12), rng.normal(0, 0.07), 0))
    heel = rng.normal(0, 0.45 if chance(rng, 0.3) else 0.1)
    return moved(parts, rotation(0, rng.normal(0, 0.25 * depth), float(np.clip(heel, -0.8, 0.8))))


def _section(heights: Field, echoes: Field, beam: float, start: int, stop: int) -> list[Part]:
    aft, fore, half = start / PLAN - 0.5, stop / PLAN - 0.5, beam / 2
    points = np.array([(aft, -half, 0), (fore, -half, 0), (fore, half, 0), (aft, half, 0)])
    return [Relief(points, heights[:, start:stop], echoes[:, start:stop])]


def _outline(rng: Generator, style: str, beam: float) -> Field:
    """How far inside the hull's side each point lies, in half beams."""
    x = np.linspace(0, 1, PLAN, dtype=np.float32)
    bow = rng.uniform(0.01, 0.1) if style == "barge" else rng.uniform(0.15, 0.35 + 0.6 * beam)
    stern = rng.uniform(0.01, 0.06) if style == "barge" else rng.uniform(0.08, 0.4)
    transom = rng.uniform(0.5, 0.95) if style in ("barge", "boat") or chance(rng, 0.35) else 0.0
    fore = 1 - ((x - 1 + bow) / bow).clip(0, 1) ** rng.uniform(1.6, 2.6)
    aft = (1 - (1 - x / stern).clip(0, 1) ** 2) ** rng.uniform(0.4, 1)
    width = fore * (transom + (1 - transom) * aft)
    across = np.abs(np.linspace(-1, 1, round(PLAN * beam), dtype=np.float32))[:, None]
    return np.minimum(width - across, np.minimum(x, 1 - x) * 2 / beam)


def _plan(rng: Generator, style: str, inset: Field, depth: float) -> tuple[Field, Field]:
    """The height and the echo of each point of the plan."""
    rows = len(inset)
    echoes = np.full(inset.shape, log_uniform(rng, 0.25, 1), np.float32)
    if style in ("submarine", "capsized"):
        heights = np.sqrt(1 - (1 - inset.clip(0, 1)) ** 2) * (1.4 * depth)
        heights[rows // 2 - 1 : rows // 2 + 1] *= 1.15
        echoes[rows // 2 - 1 : rows // 2 + 1] = 1.3
        echoes[:, :: rng.integers(5, 30)] *= rng.uniform(1, 2)
        return heights, np.sqrt(echoes)
    is_open = chance(rng, 0.15 if style == "steamer" else 0.55)
    heights = np.full(inset.shape, depth * (rng.uniform(0.1, 0.6) if is_open else 0.92), np.float32)

    def mark(window: tuple[slice, slice], height: float, echo: float) -> None:
        heights[window], echoes[window] = height, echo

    if chance(rng, 0.75 if is_open else 0.3):  # frames and deck beams
        step, level = int(rng.integers(4, 16)), depth * rng.uniform(0.6 if is_open else 0.95, 1)
        start, stop = (0, PLAN) if chance(rng, 0.5) else (rng.integers(80), rng.integers(110, PLAN))
        for column in range(start, stop, step):
            if chance(rng, 0.88):
                mark(np.s_[:, column : column + 1 + step // 7], level, rng.uniform(0.7, 1.5))
    for _ in range(rng.integers(5)):  # keelson, stringers and planks
        row = rows // 2 if chance(rng, 0.4) else int(rng.integers(rows))
        mark(np.s_[row : row + 2, rng.integers(70) : PLAN - rng.integers(70)], 0.95 * depth, 1.2)
    column = int(rng.integers(8, 40))
    while column < PLAN - 30 and chance(rng, 0.6 if is_open else 0.93):  # holds and deckhouses
        length = int(rng.integers(8, 65 if style == "boat" else 36))
        edge = int(rows * rng.uniform(0.14, 0.36))
        house = chance(rng, 0.4)
        height = depth * (rng.uniform(1.2, 2.1) if house else 1.05)
        mark(np.s_[edge:-edge, column : column + length], height, rng.uniform(0.8, 1.6))
        inner = np.s_[edge + 2 : -edge - 2, column + 2 : column + length - 2]
        mark(inner, *((height, rng.uniform(0.3, 1.1)) if house else (0.2 * depth, 0.08)))
        column += length + int(rng.integers(3, 18))
    for _ in range(rng.integers(45 if style == "collapsed" else 16)):  # fallen plates and timbers
        start_point = rng.integers((PLAN, rows))
        ends = start_point.tolist(), (start_point + rng.normal(0, (14, 5))).astype(int).tolist()
        width = int(rng.integers(1, 4))
        cv2.line(heights, *ends, (depth * rng.uniform(0.6, 1.3),), width)
        cv2.line(echoes, *ends, (rng.uniform(0.2, 1.8),), width)
    if chance(rng, 0.3):  # one end has fallen in, or is under the sand
        fade = np.linspace(rng.uniform(0, 0.4), rng.uniform(1, 2), PLAN, dtype=np.float32)
        heights *= fade[:: rng.choice([-1, 1])].clip(0, 1)
    side = inset < rng.uniform(3, 7) / rows
    heights[side], echoes[side] = depth * rng.uniform(1, 1.15), rng.uniform(0.6, 1.8)
    sheer = 1 + rng.uniform(0, 0.6) * np.linspace(-0.8, 1, PLAN, dtype=np.float32) ** 4
    return heights * sheer, blur(echoes, 0.5)


def _fittings(rng: Generator, style: str, beam: float, depth: float) -> list[Part]:
    """Towers, funnels, boilers and masts, standing or fallen."""
    if style == "submarine":
        x, top = rng.uniform(-0.05, 0.2), depth + rng.uniform(0.04, 0.08)
        return [rod((x, 0, top), (x + rng.uniform(0.04, 0.1), 0, top), 0.016, drop=top)]
    parts: list[Part] = []
    if style in ("steamer", "collapsed") and chance(rng, 0.6):
        x, top = rng.uniform(-0.35, 0.1), depth + rng.uniform(0.01, 0.1)
        parts.append(rod((x, 0, top), (x + 0.02, 0, top), beam * rng.uniform(0.1, 0.2), drop=top))
    masts = rng.integers(1, 4) if style not in ("barge", "capsized") and chance(rng, 0.45) else 0
    for x in rng.uniform(-0.35, 0.38, masts):
        length, radius = rng.uniform(0.1, 0.38), rng.uniform(0.003, 0.008)
        if chance(rng, 0.65):
            top = depth + length
            parts.append(rod((x, 0, top), (x, 0, top), radius, echo=0.4, drop=top))
            if chance(rng, 0.4):
                parts.append(rod((x - 0.05, 0, 0.8 * top), (x + 0.05, 0, 0.8 * top), radius))
        else:
            angle = rng.uniform(0, 2 * np.pi)
            tip = (x + length * np.cos(angle), length * np.sin(angle), 0)
            parts.append(rod((x, 0, 1.3 * depth), tip, radius))
    if style == "timber" and chance(rng, 0.3):
        parts.append(rod((0.45, 0, 1.3 * depth), (0.62, 0, 1.7 * depth), 0.006))
    return parts
