"""Aircraft, whole and wrecked."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from hybrid.simulation.sonar.noise import chance, log_uniform
from hybrid.simulation.sonar.solids import Part, grounded, moved, rod, rotation, slab, swung

Range = tuple[float, float]


@dataclass(frozen=True)
class Family:
    """Proportions, as shares of the fuselage's length. Each aircraft draws from the ranges."""

    span: Range
    chord: Range
    taper: Range
    sweep: Range  # of the leading edge, in degrees
    root: Range  # where the leading edge meets the fuselage, from -0.5 (tail) to 0.5 (nose)
    radius: Range
    engines: tuple[int, ...]  # on each wing


FIGHTER = Family((1.1, 1.35), (0.2, 0.29), (0.4, 0.7), (0, 9), (0.26, 0.35), (0.05, 0.08), (0,))
LIGHT = Family((1.25, 1.6), (0.16, 0.23), (0.65, 1), (0, 4), (0.24, 0.33), (0.05, 0.08), (0, 0, 1))
TWIN = Family((1.2, 1.65), (0.18, 0.27), (0.3, 0.7), (0, 15), (0.17, 0.3), (0.04, 0.075), (1,))
HEAVY = Family((1.3, 1.7), (0.17, 0.26), (0.3, 0.55), (2, 10), (0.14, 0.26), (0.04, 0.065), (2,))
LINER = Family((0.8, 1.1), (0.17, 0.25), (0.2, 0.4), (24, 38), (0.08, 0.2), (0.04, 0.06), (0, 1, 2))
JET = Family((0.6, 0.95), (0.25, 0.38), (0.25, 0.55), (22, 48), (0.05, 0.2), (0.045, 0.08), (0,))
DELTA = Family((0.55, 0.8), (0.48, 0.6), (0.05, 0.2), (50, 57), (0.08, 0.2), (0.04, 0.06), (0,))
FAMILIES = (
    5 * [FIGHTER] + 3 * [LIGHT] + 5 * [TWIN] + 4 * [HEAVY] + 2 * [LINER] + 3 * [JET] + [DELTA]
)


def airframe(rng: Generator) -> list[Part]:
    """An aircraft one unit long, as it lies on the bed."""
    if chance(rng, 0.05):
        parts = _helicopter(rng)
    else:
        parts = _wreck(rng, _aeroplane(rng, FAMILIES[rng.integers(len(FAMILIES))]))
    tilt = 0.35 if chance(rng, 0.35) else 0.08
    parts = moved(parts, rotation(0, rng.normal(0, tilt * 0.6), rng.normal(0, tilt)))
    lift = rng.uniform(0.02, 0.12) if chance(rng, 0.3) else rng.uniform(-0.06, 0.01)
    return grounded(parts, lift)


def _aeroplane(rng: Generator, family: Family) -> dict[str, list[Part]]:
    span, chord, taper, sweep, root, radius = (
        rng.uniform(*each)
        for each in (
            family.span,
            family.chord,
            family.taper,
            family.sweep,
            family.root,
            family.radius,
        )
    )
    chord *= rng.uniform(0.75, 1) if sweep < 20 else 1
    engines = int(rng.choice(family.engines))
    skin = log_uniform(rng, 0.3, 1.1)  # a smooth wing mirrors the sound away
    slope = math.tan(math.radians(sweep))
    high = chance(rng, 0.7 if family is LIGHT else 0.3)
    level = radius * (0.9 if high else -0.3)
    dihedral = rng.uniform(-0.04, 0.14)
    ribs = rng.uniform(3, 8) if chance(rng, 0.15) else 0
    edge = rng.uniform(0.8, 1.6)
    pointed = sweep > 20
    sections: dict[str, list[Part]] = {
        "nose": [rod((root, 0, 0), (0.47, 0, 0), radius, radius * (0.3 if pointed else 0.75))],
        "centre": [
            rod((root, 0, 0), (root - chord, 0, 0), radius),
            rod((root, 0, radius * 0.6), (root - 0.15, 0, radius * 0.6), radius * 0.65, echo=edge),
        ],
        "tail": _tail(
            rng, root - chord, radius, slope, skin, booms=family is TWIN and chance(rng, 0.15)
        ),
    }
    if family in (FIGHTER, LIGHT) and chance(rng, 0.35):
        sections["nose"].append(rod((0.5, -0.12, 0.03), (0.5, 0.12, -0.03), 0.009))
    stacked = (0.0, 0.14) if family is LIGHT and not high and chance(rng, 0.6) else (0.0,)
    joint = rng.uniform(0.35, 0.7)
    for name, side in (("left", 1), ("right", -1)):

        def station(share: float, back: float, side: int = side) -> np.ndarray:
            out = share * span / 2
            x = root - out * slope - back * chord * (1 - share * (1 - taper))
            return np.array([x, side * out, level + dihedral * out])

        inner, outer = sections[name], sections[f"{name} tip"] = list[Part](), list[Part]()
        for up in ((0.4 * height, 0, height) for height in stacked):
            tip = [station(0.93, 0), station(1, 0.3), station(1, 0.7), station(0.93, 1)]
            panels = (
                (inner, [station(0, 0), station(joint, 0), station(joint, 1), station(0, 1)]),
                (outer, [station(joint, 0), *tip, station(joint, 1)]),
            )
            for section, outline in panels:
                points = np.array(outline) + up
                section.append(slab(points, 0.02, echo=skin, ribs=ribs))
                section.append(rod(points[0], points[1], 0.011, 0.008, echo=edge))
        for share in ((), (0.3,), (0.24, 0.48))[engines]:
            front, back = station(share, -0.5), station(share, 0.1 if pointed else 0.7)
            (inner if share < joint else outer).append(rod(front, back, 0.036, 0.022, echo=edge))
        if family is JET and ribs:
            outer.append(rod(station(1, -0.7), station(1, 1.3), 0.018))
    return sections


def _tail(
    rng: Generator, start: float, radius: float, slope: float, skin: float, *, booms: bool
) -> list[Part]:
    half, chord, fin = rng.uniform(0.15, 0.26), rng.uniform(0.09, 0.16), rng.uniform(0.1, 0.22)
    rise = radius * 0.5
    front, back = -0.5 + chord, max(slope, 0.2) * half * 0.8
    level = rise + (fin if slope > 0.4 and chance(rng, 0.25) else 0)
    narrow = 0.8 if slope > 0.4 else rng.uniform(0.25, 0.6)
    parts: list[Part] = [
        rod((start, y, 0), (-0.47, y, rise), radius * (0.6 if booms else 1), radius * narrow)
        for y in ((-half, half) if booms else (0,))
    ]
    for side in (-1, 1):
        tip = [(front - back - cut, side * half, level) for cut in (0, 0.55 * chord)]
        parts.append(slab([(front, 0, level), *tip, (-0.5, 0, level)], 0.012, echo=skin**0.5))
    for y in (-half, half) if booms or chance(rng, 0.2) else (0,):
        height = fin * (0.6 if y else 1)
        peak = (-0.44, y, rise + height)
        parts.append(rod((front + 0.04, y, rise), peak, 0.008, drop=height))
        parts.append(rod(peak, (-0.51, y, rise + 0.9 * height), 0.008, drop=height))
    return parts


def _wreck(rng: Generator, sections: dict[str, list[Part]]) -> list[Part]:
    """Lose or displace some sections, leaving enough to tell an aircraft by."""
    side, other = ("left", "right") if chance(rng, 0.5) else ("right", "left")
    damage = (
        *5 * [()],
        (f"{side} tip",),
        (f"{side} tip", "nose"),
        (f"{side} tip", f"{other} tip"),
        (side, f"{side} tip"),
        (side, f"{side} tip"),
        ("tail",),
        ("tail",),
        ("tail", f"{side} tip"),
        ("nose",),
    )
    broken = damage[rng.integers(len(damage))]
    parts = [part for name in sections if name not in broken for part in sections[name]]
    if broken and chance(rng, 0.5):
        loose = [sections[name] for name in broken]
        for piece in [loose[0] + loose[1]] if side in broken else loose:
            turn = rotation(rng.normal(0, 0.5), rng.normal(0, 0.15), rng.normal(0, 0.2))
            parts += swung(piece, turn, (*rng.normal(0, 0.09, 2), 0))
    return parts


def _helicopter(rng: Generator) -> list[Part]:
    radius = rng.uniform(0.07, 0.11)
    hub = np.array([0.2, 0, radius + 0.04])
    parts: list[Part] = [
        rod((0.38, 0, 0), (0.05, 0, 0), radius * 0.85, radius),
        rod((0.05, 0, 0.02), (-0.5, 0, 0.05), radius * 0.5, 0.018),
        rod((-0.44, 0, 0.05), (-0.53, 0, 0.19), 0.012, drop=0.08),
        rod((-0.42, -0.1, 0.05), (-0.42, 0.1, 0.05), 0.018),
    ]
    blades, first = int(rng.integers(2, 6)), rng.uniform(0, math.tau)
    for angle in first + np.arange(blades) * math.tau / blades:
        length = 0.48 if chance(rng, 0.7) else rng.uniform(0.1, 0.4)
        tip = hub + length * np.array([math.cos(angle), math.sin(angle), -0.2])
        parts.append(rod(hub, tip, 0.014))
    return parts
