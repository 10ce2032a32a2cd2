"""Fallen leaves, one by one and as a carpet."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from hybrid.simulation.drain.textures import SIDE, Pixels, clouds, to_pixels

SEASONS = (
    ((205, 160, 50), (220, 185, 70), (170, 115, 45), (150, 140, 55), (120, 80, 40)),
    ((190, 110, 45), (165, 75, 35), (205, 150, 70), (125, 55, 35), (140, 95, 55)),
    ((150, 110, 75), (120, 85, 60), (180, 145, 105), (95, 68, 48), (200, 175, 135)),
    ((75, 52, 32), (55, 40, 28), (105, 72, 40), (130, 100, 55), (45, 38, 26)),
    ((60, 42, 26), (38, 30, 22), (92, 62, 36), (120, 110, 60), (150, 120, 85)),
    ((90, 120, 50), (120, 135, 60), (110, 80, 45), (60, 48, 30), (170, 150, 80)),
    ((140, 100, 70), (215, 175, 65), (160, 70, 40), (100, 115, 55), (85, 60, 42)),
)
POINTS = 24
_ANGLES = np.linspace(0, 2 * np.pi, POINTS, endpoint=False)


def _species(rng: Generator) -> NDArray[np.float64]:
    """An outline one unit long, which starts at the tip: oval, narrow, lobed or star-shaped."""
    width, lobes, depth = rng.choice(
        [(0.6, 0, 0), (0.75, 0, 0), (0.25, 0, 0), (0.6, 8, 0.2), (0.95, 6, 0.25), (0.95, 5, 0.2)]
    )
    radius = 0.5 * (1 + depth * np.cos(lobes * _ANGLES) + 0.2 * np.cos(_ANGLES / 2) ** 40)
    across = np.sin(_ANGLES) * width * (1 - 0.25 * np.cos(_ANGLES))
    return radius[:, None] * np.column_stack([np.cos(_ANGLES), across])


def outlines(rng: Generator, centres: NDArray[np.float64], length: float) -> NDArray[np.float64]:
    """Leaves of two species, each curled and turned in its own way: (n, POINTS, 2)."""
    count = len(centres)
    shapes = np.stack([_species(rng), _species(rng)])[(rng.random(count) < 0.3).astype(int)]
    shapes = shapes * rng.normal(1, 0.07, (count, POINTS, 1))
    curled = shapes[..., 1] * rng.uniform(0.45, 1.1, (count, 1))
    curled += shapes[..., 0] ** 2 * rng.normal(0, 0.5, (count, 1))
    turn = length * rng.lognormal(0, 0.3, (count, 1)) * np.exp(7j * rng.random((count, 1)))
    placed = (shapes[..., 0] + 1j * curled) * turn
    return np.stack([placed.real, placed.imag], axis=-1) + centres[:, None]


def colours(rng: Generator, count: int) -> NDArray[np.float64]:
    season = np.array(SEASONS[rng.integers(len(SEASONS))])
    return rng.choice(season, count) * rng.lognormal(0, 0.2, (count, 1))


def draw(pixels: Pixels, leaves: NDArray[np.int32], shades: NDArray[np.float64]) -> None:
    """Each leaf has a shadow, and a fold along its midrib that turns one half from the light."""
    drop = max(int(np.ptp(leaves[0], axis=0).max() / 14), 1)
    tones = np.stack([0.25 * shades, shades, 0.8 * shades], axis=1).tolist()
    for leaf, (shadow, lit, turned) in zip(leaves, tones, strict=True):
        cv2.fillPoly(pixels, [leaf], shadow, offset=(drop, drop))
        cv2.fillPoly(pixels, [leaf], lit)
        cv2.fillPoly(pixels, [leaf[: POINTS // 2 + 1]], turned)


def carpet(rng: Generator) -> Pixels:
    """A tile of leaves lying deep, darker further down, with twigs among them."""
    count, margin = 900, 30
    tile = np.full((SIDE + 2 * margin, SIDE + 2 * margin, 3), (30, 22, 15), np.uint8)
    leaves = outlines(rng, rng.uniform(0, len(tile), (count, 2)), rng.uniform(24, 40))
    leaves[1::3, ::2] = leaves[1::3, 1::2] + rng.normal(0, 3, leaves[1::3, ::2].shape)  # torn ones
    shades = colours(rng, count) * np.linspace(0.35, 1.1, count)[:, None]
    tangle = rng.choice([10, 30, 200])
    for layer in np.array_split(np.arange(count), 6):
        draw(tile, leaves[layer].astype(np.int32), shades[layer])
        twigs = rng.uniform(0, len(tile), (tangle, 1, 2))
        twigs = twigs + rng.normal(0, 14, (len(twigs), 1, 2)) * np.arange(4)[:, None]
        twigs += rng.normal(0, 3, twigs.shape)
        for part, shade in enumerate(shades[layer[:4]].tolist()):
            cv2.polylines(tile, list(twigs[part::4].astype(np.int32)), False, shade, 1 + part // 2)
    mottle = 1 + 0.2 * clouds(rng, 0.9)[..., None]
    return to_pixels(tile[margin:-margin, margin:-margin] * mottle)
