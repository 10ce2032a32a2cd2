"""Surfaces drawn from nothing: each function makes one square tile that repeats."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

Pixels = NDArray[Any]  # uint8; OpenCV's own annotations do not keep the type
SIDE = 384


@dataclass(frozen=True)
class Texture:
    """A tile at several resolutions, the size of ground that it spans, and its colouring."""

    levels: tuple[Pixels, ...]
    mean: NDArray[np.float64]
    metres: float
    square: bool = False  # it has joints, which line up with the kerb
    tint: NDArray[np.float64] = field(default_factory=lambda: np.eye(3, 4))

    @classmethod
    def of(cls, tile: Pixels, metres: float, *, square: bool = False) -> "Texture":
        levels = [tile]
        while min(levels[-1].shape[:2]) >= 64:
            levels.append(
                cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            )
        return cls(tuple(levels), levels[-1].mean((0, 1)), metres, square)

    def tile(self, per_metre: float) -> Pixels:
        wanted = 1.5 * per_metre * self.metres
        return next((each for each in self.levels if each.shape[1] <= wanted), self.levels[-1])

    def coloured(self, colour: ArrayLike, contrast: float = 1) -> "Texture":
        """The same grain around another average colour."""
        colour = np.asarray(colour)
        # Stretching each channel alone would turn faint hues into rainbows.
        gain = contrast * colour[:, None] * (0.55 * np.eye(3) + 0.15) / (self.mean.mean() + 8)
        return replace(self, tint=np.column_stack([gain, colour - gain @ self.mean]))


def to_pixels(values: NDArray[Any]) -> Pixels:
    return np.clip(values, 0, 255).astype(np.uint8)


def above(values: Pixels, level: Any) -> Pixels:
    """A mask of 0 and 255. `level` is a number or another image."""
    return cv2.compare(values, level, cv2.CMP_GT)


def ring(count: int) -> NDArray[np.float64]:
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def pick(rng: Generator, palette: ArrayLike, *, vary: float = 0.2) -> NDArray[np.float64]:
    """One of the palette's colours, a little lighter or darker and a little off its hue."""
    colour = rng.choice(np.asarray(palette)) * rng.lognormal(0, vary) * rng.normal(1, vary / 9, 3)
    return np.clip(colour, 0, 250)


def clouds(rng: Generator, smoothness: float, side: int = SIDE) -> NDArray[np.float32]:
    """Repeating noise of unit spread: white at smoothness 0, cloudy at 1, rolling at 2."""
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)) + 1 / side
    spectrum = np.fft.rfft2(rng.standard_normal((side, side), np.float32)) / frequency**smoothness
    values = np.fft.irfft2(spectrum, (side, side)).astype(np.float32)
    return (values - values.mean()) / values.std()


@cache
def _noise_sheet(smoothness: float) -> Pixels:
    values = clouds(np.random.default_rng(0), smoothness, 512)
    return to_pixels(np.tile(np.clip(128 + 45 * values, 1, 254), (2, 2)))


def noise(rng: Generator, side: int, smoothness: float, *, cut: int | None = None) -> Pixels:
    """A quick square of noise around 128. A small `cut` is enlarged, which makes it coarse."""
    cut = min(cut or side, 512)
    x, y = rng.integers(512, size=2)
    square = _noise_sheet(smoothness)[y : y + cut, x : x + cut]
    return square if cut == side else cv2.resize(square, (side, side))


def _lit(height: NDArray[Any]) -> NDArray[np.float32]:
    slope = height - np.roll(height, (1, 1), (0, 1))
    return slope / slope.std()


def _surface(rng: Generator, tone: NDArray[Any], warmth: float = 0.03) -> Pixels:
    """A relative brightness as a grey tile, in which the hue wanders a little."""
    hue = 1 + warmth * clouds(rng, 1.0)[..., None] * np.array([1, 0.1, -1], np.float32)
    return to_pixels(120 * (1 + tone)[..., None] * hue)


def _stones(rng: Generator, size: float, rarity: float) -> NDArray[np.float32]:
    grains = cv2.GaussianBlur(rng.standard_normal((SIDE, SIDE), np.float32), (0, 0), size)
    return np.clip(3 * (grains / grains.std() - rarity), 0, 1)


def asphalt(rng: Generator) -> Pixels:
    chips = _stones(rng, rng.uniform(0.6, 1.8), rng.uniform(0.6, 1.8))
    tone = 0.1 * clouds(rng, 0.3) + 0.04 * clouds(rng, 1.3) + 0.05 * _lit(chips)
    return _surface(rng, tone + chips * rng.uniform(0.15, 0.6), 0.015)


def concrete(rng: Generator) -> Pixels:
    tone = 0.05 * clouds(rng, 0.2) + rng.uniform(0.04, 0.13) * clouds(rng, rng.uniform(0.9, 1.3))
    return _surface(rng, tone - 0.35 * _stones(rng, 1.0, rng.uniform(1.3, 2.6)))


def pavers(rng: Generator) -> Pixels:
    """Slabs, bricks, setts or ribbed tactile paving. Their joints are not a grate's slots."""
    rows = int(rng.choice([2, 4, 6, 8, 12]))
    columns = max(rows // int(rng.integers(1, 3)), 1)
    y, x = np.mgrid[:SIDE, :SIDE] / SIDE
    across = y * rows + 0.12 * rng.random() ** 3 * clouds(rng, 1.8)
    along = x * columns + rng.choice([0, 0.5, 0.5]) * (across // 1)
    edge = np.minimum((0.5 - abs(across % 1 - 0.5)) / rows, (0.5 - abs(along % 1 - 0.5)) / columns)
    block = rng.normal(0, rng.uniform(0.03, 0.14), (rows, columns))
    tone = block[(across // 1).astype(int) % rows, (along // 1).astype(int) % columns]
    joint = np.clip(1.6 - edge / rng.uniform(0.002, 0.007) + 0.25 * clouds(rng, 0.8), 0, 1)
    if rows <= 4 and rng.random() < 0.4:
        tone += 0.05 * _lit(np.sin(48 * np.pi * x) * np.sin(48 * np.pi * y * rng.integers(2) + 1))
    return _surface(rng, tone + 0.09 * clouds(rng, 0.7) - joint * rng.uniform(0.3, 0.8))


def soil(rng: Generator) -> Pixels:
    pebbles = _stones(rng, rng.uniform(1, 3.5), rng.uniform(1.3, 2.8))
    relief = _lit(clouds(rng, rng.uniform(1.3, 2.0)) + 0.5 * pebbles)
    tone = rng.uniform(0.04, 0.2) * relief + 0.11 * clouds(rng, 1.2) + 0.3 * pebbles
    return _surface(rng, tone, 0.04)


def grass(rng: Generator) -> Pixels:
    tile = _surface(rng, 0.15 * clouds(rng, 1) - 0.45)
    for shade in np.linspace(0.5, 1.3, 8):
        roots = rng.uniform(0, SIDE, (900, 1, 2))
        blades = np.concatenate([roots, roots + rng.normal(0, 7, roots.shape)], axis=1)
        colour = shade * pick(rng, [(110, 140, 100), (150, 140, 130)])
        cv2.polylines(tile, list(blades.astype(np.int32)), False, colour.tolist())
    return tile


def creases(rng: Generator) -> Pixels:
    """Crumpled film: sharp ridges, with glints."""
    height = -abs(clouds(rng, 2.2)) - 0.5 * abs(clouds(rng, 2.0))
    light = _lit(cv2.blur(height, (2, 2)))
    return _surface(rng, 0.12 * light + 0.4 * np.clip(light - 1.3, 0, 1) + 0.1 * height, 0.01)


def reflection(rng: Generator) -> Pixels:
    """The sky in a puddle, with trees or eaves, and perhaps ripples."""
    tone = 0.07 * clouds(rng, 2.0)
    trees = np.clip(2 * (clouds(rng, rng.uniform(1.3, 2.2)) - rng.uniform(0.2, 1.6)), 0, 1)
    tone -= rng.uniform(0.1, 0.5) * cv2.blur(trees, (3, 3))
    y, x = np.mgrid[:SIDE, :SIDE]
    for drop in rng.uniform(40, SIDE - 40, (rng.choice([0, 0, 14]), 2)):
        reach = np.hypot(x - drop[0], y - drop[1])
        tone += 0.12 * np.sin(reach * 1.1) * np.exp(-(((reach - rng.uniform(4, 22)) / 7) ** 2))
    waves = _lit(cv2.GaussianBlur(clouds(rng, 1.0), (0, 0), 2.5, sigmaY=5))
    return _surface(rng, tone + 0.08 * rng.random() ** 3 * waves, 0.015)


DRAWN: dict[str, Callable[[Generator], Pixels]] = {
    "road": asphalt,
    "concrete": concrete,
    "pavement": pavers,
    "mud": soil,
    "grass": grass,
    "film": creases,
    "water": reflection,
}
