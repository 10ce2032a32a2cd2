"""Whole pictures: a bed, perhaps a target, a frame and speckle, with their exact masks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from hybrid.core.errors import UsageError, suggest
from hybrid.core.example import Example
from hybrid.simulation.sonar.acoustics import Returns, speckle
from hybrid.simulation.sonar.bed import Bed, draw_bed, sediment
from hybrid.simulation.sonar.frames import ScreenFrame, draw_frame
from hybrid.simulation.sonar.noise import (
    Field,
    Shape,
    blur,
    chance,
    grid,
    log_uniform,
    resize,
    rough_noise,
)
from hybrid.simulation.sonar.targets import TARGETS, Target, lay

HIGHLIGHT = 1.6  # a return this many times a flat bed's is a highlight
SHARES = {"hull": 5, "airframe": 6, "body": 3, "compact": 1.8, "school": 1, "irregular": 1.8}
SHARES |= {"rock": 3, "empty": 3}


class SonarSimulator:
    """Side-scan pictures of one target, or of none.

    `materials` is a folder of real pictures of empty bed and `beds` a list of them; they then
    lie under `real_share` of the scenes.
    """

    kinds = tuple(SHARES)

    def __init__(
        self,
        materials: Path | None = None,
        *,
        beds: Sequence[Path] = (),
        real_share: float = 0.6,
    ) -> None:
        self._real_share, self._beds = real_share, None
        if paths := [*([materials] if materials else []), *beds]:
            from hybrid.simulation.sonar.materials import RealBeds

            self._beds = RealBeds([Path(path) for path in paths])

    def draw(self, rng: Generator, *, size: int = 224, kind: str | None = None) -> Example:
        kind = _choose(rng, SHARES, kind)
        target = TARGETS.get(kind)
        extent = rng.triangular(*target.extent) if target else 1.0
        # Many pictures are enlarged from few pings, so draw small and enlarge likewise.
        side = size / (log_uniform(rng, 1, 3.2) if chance(rng, 0.35) else 1)
        side = int(min(max(side, 1.6 * target.detail / extent if target else 0, 32), size))
        shape, reach = (side, side), log_uniform(rng, 0.7, 5)
        frame = draw_frame(rng, shape)
        real = None
        if self._beds and chance(rng, self._real_share):
            real = self._beds.crop(rng, side)
        bed = _bed_under(rng, shape, reach, kind, calm=real is not None)
        returns = _place(rng, target, shape, frame, extent, reach) if target else None
        image, maps = _compose(rng, bed, returns, frame, real)
        facts = {"shape": kind if target else "none"}
        return _finish(rng, image, maps, size, facts, target.label if target else "Seafloor")


class SeabedSimulator:
    """The same sea bed without targets, labelled by its ground: flat, rock or ripple."""

    kinds = ("flat", "rock", "ripple", "mixed", "shadow")

    def __init__(self, materials: Path | None = None) -> None:
        if materials:
            raise UsageError("The seabed simulator draws all its ground, and takes no materials.")

    def draw(self, rng: Generator, *, size: int = 224, kind: str | None = None) -> Example:
        kind = _choose(rng, dict.fromkeys(self.kinds, 1), kind)
        shape = (max(int(size / log_uniform(rng, 1, 1.8)), 16),) * 2
        rock, ripple = (
            rng.uniform(0.15, 0.6) if kind == "mixed" else rng.uniform(0.6, 1.3) * (kind == name)
            for name in ("rock", "ripple")
        )
        reach = log_uniform(rng, 1, 5)
        bed = draw_bed(rng, shape, reach, rock=rock, ripple=ripple, marks=chance(rng, 0.3))
        if kind == "shadow":  # behind a ridge
            edge = shape[1] * (
                rng.uniform(0.7, 1) + 0.1 * rough_noise(rng, (shape[0], 1), shape[0] / 3)
            )
            lit = (grid(shape)[1] - edge).clip(0, 1)
            bed = replace(bed, shade=bed.shade * lit, shadow=np.maximum(bed.shadow, 1 - lit))
        image, _ = _compose(rng, bed, None, ScreenFrame(), None)
        # The dark side of a ripple or a stone is part of that ground; only a broad shadow hides it.
        shadow = np.asarray(
            cv2.morphologyEx(bed.shadow, cv2.MORPH_OPEN, np.ones((7, 7))), np.float32
        )
        ground = {"rock": bed.rock, "ripple": bed.ripple, "flat": 1 - bed.rock - bed.ripple}
        maps = {name: mask * (1 - shadow) for name, mask in ground.items()} | {"shadow": shadow}
        return _finish(rng, image, maps, size, {}, None)


def _choose(rng: Generator, shares: dict[str, float], kind: str | None) -> str:
    if kind is None:
        weights = np.array(list(shares.values()), float)
        return list(shares)[rng.choice(len(shares), p=weights / weights.sum())]
    if kind not in shares:
        raise UsageError(f'This simulator draws no "{kind}". {suggest(kind, shares)}')
    return kind


def _bed_under(rng: Generator, shape: Shape, reach: float, kind: str, *, calm: bool) -> Bed:
    """A real bed is `calm`: it brings its own relief."""
    odds = 0.0 if calm else 1.0 if kind in TARGETS else 2.0
    rocky = chance(rng, 0.65 if kind == "rock" else 0.07 * odds)
    # A search crops close around whatever stands out, so bare ground is also seen from near.
    close = kind not in TARGETS and chance(rng, 0.45)
    strewn = kind == "rock" and (not rocky or chance(rng, 0.3))
    return draw_bed(
        rng,
        shape,
        reach,
        rock=log_uniform(rng, 0.08, 1.1 if kind == "rock" else 0.35) * rocky,
        ripple=rng.uniform(0.1, 1.3) * chance(rng, 0.1 * odds + 0.35 * close),
        zoom=log_uniform(rng, 1.5, 4) if close else 1,
        boulders=int(rng.integers(3, 16)) * strewn,
        marks=chance(rng, 0.1 + 0.25 * odds),
    )


def _place(
    rng: Generator, target: Target, shape: Shape, frame: ScreenFrame, extent: float, reach: float
) -> Returns:
    side = shape[0]
    length = max(extent * frame.room * side, min(target.detail, extent * side))
    play = max(frame.room * 0.85 - length / side, 0.1) / 2
    column, row = side * (frame.centre + rng.uniform(-play, play, 2))
    return lay(rng, target, shape, centre=(column, row), length=length, reach=reach)


def _compose(
    rng: Generator, bed: Bed, returns: Returns | None, frame: ScreenFrame, real: Field | None
) -> tuple[Field, dict[str, Field]]:
    """The picture, about 0 to 1, and its cue maps."""
    shape = bed.shade.shape
    if real is None:
        level, grain = log_uniform(rng, 0.11, 0.58), speckle(rng, shape)
        ground = sediment(rng, shape) * grain
    else:
        level = max(float(real.mean()), 0.02)
        ground = real / level
        grain = (real + 0.02) / (np.asarray(cv2.blur(real, (9, 9))) + 0.02)
        level *= log_uniform(rng, 0.55, 1.15)
    darkness = rng.uniform(0.8, 0.98) if chance(rng, 0.75) else rng.uniform(0.5, 0.8)
    relative = 1 - darkness * (1 - bed.shade).clip(0, 1) + (bed.shade - 1).clip(0, None)
    shadow, footprint = bed.shadow, np.zeros(shape, np.float32)
    image = ground * relative
    if returns is not None:
        footprint = returns.footprint
        faint = chance(rng, 0.15) and returns.shadow.sum() > max(1.5 * footprint.sum(), 150)
        strength = rng.uniform(0.6, 1.2) if faint else log_uniform(rng, 1.2, 1.2 + 0.6 / level)
        if not faint:  # a target that is lost in the grain would teach the network to guess
            typical = float((returns.echo * footprint).sum() / max(footprint.sum(), 1))
            strength = max(strength, (1 + 2.2 * float(ground[::3].std())) / max(typical, 0.75))
        echo = strength * returns.echo
        if chance(rng, 0.25):  # ringing trails each strong return
            tail = 0.5 ** (np.arange(9, dtype=np.float32) / rng.uniform(0.6, 2.5))[None, ::-1]
            echo = np.asarray(cv2.filter2D(echo, -1, tail / tail.sum() * 1.1, anchor=(8, 0)))
        if chance(rng, 0.35):
            image = image * _disturbed(rng, footprint)
        dimming = 1 - darkness * np.maximum(
            blur(returns.shadow, rng.uniform(0.4, 1.3), 0.4), footprint
        )
        image = image * dimming + echo * grain ** rng.uniform(0.4, 1.1)
        relative = relative * dimming + echo
        shadow = np.maximum(shadow, returns.shadow) * (4 * (0.8 - relative)).clip(0, 1)
    seen = np.maximum(frame.seen, footprint)
    image = level * image * seen * np.maximum(frame.gain, footprint) + frame.backdrop * (
        1 - footprint
    )
    image += rng.uniform(0, 0.05) * grain * seen
    highlight = (0.5 + 2 * (blur(relative, 0.6) - HIGHLIGHT)).clip(0, 1) * seen
    shadow = shadow * seen * (1 - highlight)
    seafloor = seen * (1 - np.maximum(np.maximum(highlight, shadow), footprint))
    maps = {"highlight": highlight, "shadow": shadow, "seafloor": seafloor, "object": footprint}
    return image, maps


def _disturbed(rng: Generator, footprint: Field) -> Field:
    """Currents scour the bed around an obstacle and heap it up, and growth and litter gather."""
    shape = footprint.shape
    width = max(int(np.sqrt(footprint.sum()) * rng.uniform(0.4, 1.2)), 3)
    halo = np.asarray(cv2.blur(cv2.blur(footprint, (width, width)), (width, width)))
    clutter = rough_noise(rng, shape, max(width * log_uniform(rng, 0.08, 0.6), 2))
    return np.exp((4 * halo).clip(0, 1) * (rng.normal(0.15, 0.3) + rng.uniform(0, 0.45) * clutter))


def _finish(
    rng: Generator,
    image: Field,
    maps: dict[str, Field],
    size: int,
    facts: dict[str, str],
    label: str | None,
) -> Example:
    """Apply the display's response, enlarge to `size`, and let the sound come from any side."""
    image = image.clip(0, None)
    if chance(rng, 0.75):
        knee = rng.uniform(0.4, 0.8)
        image = np.minimum(image, knee) + (1 - knee) * np.tanh(
            (image - knee).clip(0, None) / (1 - knee)
        )
    image = blur(np.minimum(image, rng.uniform(0.85, 1.2)), rng.uniform(0.25, 0.75))
    pixels = (resize(image, (size, size)).clip(0, 1) * 255).astype(np.uint8)
    turns = int(rng.choice([0, 0, 2, 2, 1, 3]))

    def turned(layer: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.rot90(layer, turns))

    enlarged = {name: cv2.resize(mask, (size, size)).clip(0, 1) for name, mask in maps.items()}
    return Example(turned(pixels), {name: turned(m) for name, m in enlarged.items()}, facts, label)
