"""Bottles, cups, wrappers and bags, and the mats and sheets that people lay over a grate."""

import string

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from hybrid.simulation.drain.canvas import ON_GRATE, Canvas, Cue, Spot, placement, rectangle
from hybrid.simulation.drain.grates import Grate
from hybrid.simulation.drain.materials import Materials
from hybrid.simulation.drain.textures import Pixels, noise, pick, ring, to_pixels

INKS = ((200, 35, 35), (30, 90, 190), (35, 140, 70), (235, 195, 45), (70, 170, 215), (90, 40, 130))
WHITES = ((232, 232, 228), (205, 212, 220), (220, 210, 190))
SHEETS = ((42, 44, 48), (72, 78, 86), (50, 95, 75), (165, 130, 90), (120, 50, 45), (190, 175, 125))
SIDE = 96


def scribble(rng: Generator, length: int | np.integer) -> str:
    return "".join(rng.choice(list(string.ascii_letters + string.digits + "   :-"), int(length)))


def draw_litter(
    canvas: Canvas, materials: Materials, grate: Grate, share: float, at: Spot = ON_GRATE
) -> None:
    """Drop things on and around the grate until about `share` of it is covered."""
    rng = canvas.rng
    size = np.array([grate.width, grate.length])
    wanted = -np.log(1 - min(share, 0.9)) * size.prod() * 1.5
    for _ in range(24):
        spot = rng.uniform(-0.55, 0.55, 2) * size + at
        wanted -= drop(canvas, materials, spot, rng.uniform(0.1, 0.24) * (1 + 0.7 * share))
        if wanted <= 0:
            break


def drop(canvas: Canvas, materials: Materials, at: ArrayLike, length: float) -> float:
    """One piece of litter, with its shadow. Returns its area."""
    rng = canvas.rng
    if materials.litter and rng.random() < 0.7:
        sprite = materials.litter[rng.integers(len(materials.litter))]
        sprite = cv2.transform(
            sprite, np.diag([*rng.uniform(0.9, 1.35) * rng.normal(1, 0.04, 3), 1])
        )
    else:
        sprite = (_bottle if rng.random() < 0.55 else _wrapper)(rng)
    height, width = np.array(sprite.shape[:2]) * length / max(sprite.shape[:2])
    matrix = placement(sprite.shape, width, height, at=at, angle=rng.uniform(0, 7))
    shadow = np.zeros_like(sprite)
    shadow[..., 3] = cv2.blur(sprite[..., 3], (9, 9)) // 4
    canvas.stamp(shadow, matrix + np.outer((0.012, 0.008, 0), (0, 0, 1)), Cue.NONE)
    canvas.stamp(sprite, matrix, Cue.PLASTIC_BOTTLE, z=0.02)
    return float(width * height * (sprite[..., 3] > 70).mean())


def draw_butts(canvas: Canvas, grate: Grate, count: int | np.integer) -> None:
    """Cigarette ends, straws and scraps of paper."""
    rng = canvas.rng
    starts = rng.normal(0, 0.5, (int(count), 1, 2)) * (grate.width, grate.length)
    lengths = rng.choice([0.018, 0.1], (len(starts), 1, 1), p=[0.95, 0.05])
    ends = canvas.project(np.hstack([starts, starts + rng.normal(0, lengths, starts.shape)]))
    thick = max(round(0.007 * canvas.per_metre), 1)
    for part, colour in enumerate((*WHITES, (205, 150, 85))):
        cv2.polylines(canvas.pixels, list(ends[part::4]), False, colour, thick)
    cv2.polylines(canvas.cues, list(ends), False, Cue.PLASTIC_BOTTLE, thick)


def draw_sheet(canvas: Canvas, materials: Materials, grate: Grate) -> None:
    """A rubber mat, a piece of lino or cardboard, or a flattened sack, over most of the grate."""
    rng = canvas.rng
    size = np.array([grate.width, min(grate.length, 1.3)])
    half = size / 2 * rng.uniform((0.95, 0.8), (1.5, 1.3))
    corners = rectangle(-1, 1, -1, 1) * half + rng.normal(0, 0.015, (4, 2))
    corners += rng.normal(0, (0.05, 0.13)) * size
    if rng.random() < 0.3:
        corners = ring(14) * half * rng.uniform(1, 1.45, (14, 1)) + corners.mean(0)
        surface = materials.texture(rng, "film", 0.8).coloured(
            pick(rng, WHITES + INKS + SHEETS[:2]), 1.5
        )
    else:
        surface = materials.texture(rng, str(rng.choice(["concrete", "concrete", "film"])), 1.3)
        surface = surface.coloured(pick(rng, SHEETS + SHEETS[:2] * 2), rng.uniform(0.2, 0.9))
    sheet = canvas.mask(canvas.project(corners, 0.01))
    canvas.shade(np.roll(sheet, rng.integers(-3, 4, 2), (0, 1)), rng.uniform(0.5, 0.9), soft=0.012)
    canvas.paint(sheet, surface, Cue.PLASTIC_BOTTLE)
    if rng.random() < 0.25:
        ribs = np.uint8(255) * (np.indices((160, 160))[rng.integers(2)] % rng.integers(3, 7) == 0)
        canvas.shade(sheet & canvas.lay(ribs, placement(ribs.shape, *3 * half)), 0.25)


def _printed(rng: Generator, height: int, ground: ArrayLike) -> Pixels:
    label = np.full((height, SIDE, 3), ground, np.uint8)
    for _ in range(3):
        x, y = rng.integers((SIDE, height)).tolist()
        ink = pick(rng, INKS + WHITES, vary=0.08).tolist()
        cv2.circle(label, (x, y), int(rng.integers(3, 16)), ink, -1)
        cv2.putText(label, scribble(rng, 7), (y // 2, y), 0, rng.uniform(0.3, 0.7), ink, 1)
    return label


def _bottle(rng: Generator) -> Pixels:
    """A bottle, can or cup on its side."""
    height = int(rng.integers(26, 50))
    along, across = np.linspace(0, 1, SIDE), np.linspace(-1, 1, height)[:, None]
    capped = height < 38
    profile = (0.85, 1, 1, 0.38, 0.42) if capped else np.linspace(rng.uniform(0.65, 1), 1, 5)
    radius = np.interp(along, (0, 0.05, 0.68, 0.9, 1), profile)
    body = np.full((height, SIDE, 3), pick(rng, WHITES * 3 + INKS[1:3], vary=0.08))
    label = (along > rng.uniform(0.05, 0.35)) & (along < (0.62 if capped else 0.9))
    body[:, label] = _printed(rng, height, pick(rng, INKS + WHITES, vary=0.08))[:, label]
    body[:, along > 0.92] = pick(rng, INKS + WHITES, vary=0.08)
    turn = np.clip(across / radius, -1, 1)
    dents = noise(rng, SIDE, 2.0, cut=200)[:height] / 128 - 1
    glint = np.exp(-(((turn + 0.35 + dents) / 0.13) ** 2))
    body = body * (1 - 0.45 * turn**2 + 0.3 * dents)[..., None] + 110 * glint[..., None]
    clear = capped and rng.random() < 0.7
    alpha = np.where(label | (along > 0.92) | (not clear), 1, 0.4 + 0.5 * turn**4 + 0.6 * glint)
    return to_pixels(np.dstack([body, 255 * alpha * (abs(turn) < 1)]))


def _wrapper(rng: Generator) -> Pixels:
    height = int(rng.integers(45, SIDE))
    ground = pick(rng, INKS + WHITES * 3, vary=0.08)
    body = (
        _printed(rng, height, ground) if rng.random() < 0.65 else np.full((height, SIDE, 3), ground)
    )
    folds = abs(cv2.blur(noise(rng, SIDE, 2.0, cut=250)[:height] / 128 - 1, (5, 5)))
    light = 0.92 + np.clip(4 * (folds - np.roll(folds, 2, 0)), -0.45, 0.3)
    edge = np.sign(ring(12)) * abs(ring(12)) ** 0.5 * rng.uniform(0.65, 1, (12, 1))
    edge = ((edge + 1) / 2 * (SIDE, height)).astype(np.int32)
    alpha = cv2.fillPoly(np.zeros((height, SIDE), np.uint8), [edge], 255)
    return to_pixels(np.dstack([body * light[..., None], alpha]))
