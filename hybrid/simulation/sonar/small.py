"""Bodies, mines, fish and debris, each about one unit long."""

import math
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from hybrid.simulation.sonar.noise import chance
from hybrid.simulation.sonar.solids import (
    Part,
    Points,
    box,
    grounded,
    moved,
    rod,
    rotation,
    slab,
    swung,
)


def body(rng: Generator) -> list[Part]:
    """A person, head towards +x: prone, supine, on one side, curled up or hanging in the water."""
    build = rng.uniform(0.9, 1.35)
    parts: list[Part] = [rod((0.42, rng.normal(0, 0.02), 0), (0.44, 0, 0), 0.058)]
    knee_bend, hip_bend = rng.uniform(0.6, 1.7, 2) if chance(rng, 0.35) else rng.uniform(0, 0.4, 2)
    legs_apart, arms_out = rng.uniform(0, 0.7) ** 1.5, rng.uniform(0.1, 1.7)
    arms_up = rng.uniform(0, 1.3)
    for side in (-1, 1):
        shoulder, hip = np.array([0.29, side * 0.11, 0]), np.array([0, side * 0.05, 0])
        parts.append(rod((0.27, side * 0.05, 0), (0.02, side * 0.035, 0), 0.066 * build))
        out, up = side * abs(arms_out + rng.normal(0, 0.5)), arms_up + rng.normal(0, 0.3)
        elbow = shoulder + 0.18 * _towards_feet(out, up)
        hand = elbow + 0.2 * _towards_feet(out + rng.normal(0, 0.8), up + rng.uniform(0, 0.7))
        out, up = side * (legs_apart + rng.normal(0.04, 0.1)), hip_bend * rng.uniform(0.4, 0.9)
        knee = hip + 0.25 * _towards_feet(out, up)
        foot = knee + 0.25 * _towards_feet(out + rng.normal(0, 0.25), up - knee_bend)
        parts += [
            rod(shoulder, elbow, 0.033 * build, 0.027 * build),
            rod(elbow, hand, 0.027 * build, 0.02 * build),
            rod(hip, knee, 0.052 * build, 0.038 * build),
            rod(knee, foot, 0.036 * build, 0.027 * build),
        ]
    roll = rng.choice([0, 0, math.pi, math.pi, 1.2, -1.2]) + rng.normal(0, 0.3)
    pitch = rng.uniform(-0.3, 0.9) if chance(rng, 0.2) else rng.normal(0, 0.06)
    lift = rng.uniform(0.03, 0.22) if chance(rng, 0.3) else rng.uniform(-0.04, 0.01)
    return grounded(moved(parts, rotation(0, pitch, roll)), lift)


def _towards_feet(out: float, up: float) -> Points:
    return np.array([-math.cos(out) * math.cos(up), math.sin(out) * math.cos(up), math.sin(up)])


def mine(rng: Generator) -> list[Part]:
    """A cylinder, a truncated cone, a wedge, or a sphere that may ride on its mooring."""
    match rng.choice(["cylinder", "cylinder", "cone", "wedge", "sphere"]):
        case "cylinder":
            radius = rng.uniform(0.07, 0.18)
            z = radius * rng.uniform(0.4, 1)
            return [rod((radius - 0.5, 0, z), (0.5 - radius, 0, z), radius, echo=1.3)]
        case "cone":
            height = rng.uniform(0.3, 0.5)
            steps = zip(np.linspace(0.5, 0.25, 5), np.linspace(0.2, 1, 5) * height, strict=True)
            return [disc(radius, top) for radius, top in steps]
        case "wedge":
            ridge = rng.uniform(0.3, 0.45)
            return [
                box(0, 0, 1, 0.75, 0.12),
                rod((-0.3, 0, ridge), (0.35, 0, 0.1), 0.16, drop=ridge),
            ]
        case _:
            z = rng.uniform(0.8, 2) if chance(rng, 0.4) else rng.uniform(0.2, 0.5)
            return [
                rod((0, 0, z), (0, 0, z), 0.5, echo=1.3),
                rod((0, 0, z), (0, 0, z), 0.02, drop=z),
            ]


def disc(radius: float, height: float) -> Part:
    return slab([(x, y, height) for x, y in _circle(radius, 14)], height)


def _circle(radius: float, count: int) -> list[tuple[float, float]]:
    angles = np.linspace(0, math.tau, count, endpoint=False)
    return [(radius * math.cos(angle), radius * math.sin(angle)) for angle in angles]


def school(rng: Generator) -> list[Part]:
    """Fish that head one way or mill in a ring, well clear of the bed."""
    count = int(rng.integers(12, 45))
    length, height = rng.uniform(0.2, 0.5) / math.sqrt(count), rng.uniform(0.08, 0.4)
    spread, milling = (0.24, rng.uniform(0.08, 0.2), 0.03), chance(rng, 0.25)
    parts: list[Part] = []
    for head in rng.normal((0, 0, height), spread, (count, 3)):
        heading = (math.atan2(head[0], -head[1]) if milling else 0) + rng.normal(0, 0.25)
        tail = head - length * np.array([math.cos(heading), math.sin(heading), 0])
        parts.append(rod(head, tail, length * 0.16, length * 0.06, echo=rng.uniform(0.7, 1.6)))
    return parts


def debris(rng: Generator) -> list[Part]:
    """Something made, but none of the known shapes: tyres, a block, pipes, a frame, scrap."""
    match rng.choice(["tyres", "container", "pipes", "frame", "cable", "scrap", *3 * ["block"]]):
        case "tyres":
            count = int(rng.choice([1, 1, 2, 4]))
            radius = 0.4 / count**0.6
            ring = [(x, y, radius * 0.25) for x, y in _circle(radius, 9)]
            tyre = [rod(a, b, radius * 0.27) for a, b in pairwise([*ring, ring[0]])]
            shifts = rng.normal(0, (0.3, 0.3, 0), (count, 3)) * (count > 1)
            return [part for shift in shifts for part in moved(tyre, np.eye(3), shift)]
        case "container":
            width = rng.uniform(0.38, 0.9)
            return moved(
                [box(0, 0, 1, width, rng.uniform(0.15, 0.4))], rotation(0, 0, rng.normal(0, 0.1))
            )
        case "block":
            sides = int(rng.choice([3, 4, 4, 4, 4, 5, 6, 16]))
            squat, height = rng.uniform(0.5, 1), rng.uniform(0.1, 0.35)
            top = np.array([(x, y, height) for x, y in _circle(0.5, sides)])
            outline = top @ rotation(math.pi / sides) * (1, squat, 1)
            return [slab(outline, height, echo=rng.uniform(1, 2.5))]
        case "pipes":
            radius = rng.uniform(0.01, 0.03)
            pipe = [rod((-0.5, 0, radius), (0.5, 0, radius), radius)]
            shifts = rng.normal(0, (0.1, 0.15, 0), (rng.integers(1, 5), 3))
            return [
                part
                for shift in shifts
                for part in swung(pipe, rotation(rng.normal(0, 0.2)), shift)
            ]
        case "frame":
            half, z = rng.uniform(0.3, 0.5), rng.uniform(0.02, 0.3)
            xs = np.linspace(-0.5, 0.5, rng.integers(2, 5))
            bars = [rod((x, -half, z), (x, half, z), 0.025) for x in xs]
            return [*bars, *(rod((-0.5, y, z), (0.5, y, z), 0.025) for y in (-half, half))]
        case "cable":
            angles = rng.normal(rng.normal(0, 0.3), 0.5, 14).cumsum()
            path = 0.13 * np.stack([np.cos(angles), np.sin(angles), 0 * angles], 1).cumsum(0)
            return [rod(a, b, 0.012) for a, b in pairwise(path + np.array([0, 0, 0.015]))]
        case _:
            return scrap(rng, int(rng.integers(5, 14)), spread=0.2, size=0.3)


def scrap(rng: Generator, count: int, *, spread: float, size: float) -> list[Part]:
    """Plates and bars strewn about the origin."""
    parts: list[Part] = []
    for shift in rng.normal(0, (spread, spread, 0), (count, 3)):
        length, width, height = size * rng.uniform((0.3, 0.08, 0.05), (1, 0.6, 0.35))
        parts += moved([box(0, 0, length, width, height)], rotation(rng.uniform(0, math.pi)), shift)
    return parts
