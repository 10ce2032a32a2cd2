"""The finder's batches: crops of real ground with objects pasted in, and what it should answer."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.perception.finder import CELL, FLAT
from hybrid.simulation.sonar.noise import grid, log_uniform, smooth_noise
from hybrid.training.augment import draw_panels
from hybrid.training.recipe import SearchData
from hybrid.training.search.material import Cutout, Ground, Material

CROP = 128
ON_OBJECT, ON_MISTAKE = 0.3, 0.4  # the shares of crops that are centred on each
PASTED = (0.45, 0.35, 0.2)  # the chances of none, one and two objects pasted into a crop
VISIBLE = 3.0  # times the ground's roughness
RIPPLED, MIXED = 0.2, 0.1  # the shares of crops that get ripples, and another ground's texture
SLANT = 0.3  # how far a pasted object is sheared along the sound, which turns it and not its shadow
ALONG = 0.12  # the share of crops in which sound comes from above or below

Placed = tuple[NDArray[np.float64], float]  # a box in the crop, and its weight
Mistake = tuple[Ground, tuple[float, float]]


class SearchBatches:
    """`mistakes` holds, for each material, where the finder last saw what is not there."""

    def __init__(self, materials: Sequence[Material], size: int, seed: int) -> None:
        self._materials, self._size, self._seed = materials, size, seed
        self._ground_odds = _odds(
            (each.entry.share or len(each.grounds)) * bool(each.grounds)
            if isinstance(each.entry, SearchData)
            else 0
            for each in materials
        )
        self._paste_odds = _odds(each.entry.paste * bool(each.cutouts) for each in materials)
        self._cutout_odds = [np.cumsum([it.weight for it in each.cutouts]) for each in materials]
        self._objects = [
            [(ground, box) for ground in each.grounds for box, weight in ground.objects if weight]
            for each in materials
        ]
        self.mistakes: list[list[Mistake]] = [[] for _ in materials]

    def __getitem__(self, number: int) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        rng = np.random.default_rng([self._seed, 5, number])
        crops, targets = zip(*(self._example(rng) for _ in range(self._size)), strict=True)
        return np.stack(crops), np.stack(targets)

    def _example(self, rng: np.random.Generator) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        planes, objects = _crop(*self._spot(rng), rng)
        if rng.random() < MIXED:
            other, hidden = _crop(*self._spot(rng), rng)
            if not hidden:
                _overlay(planes, other[..., 0].clip(-50, 50) * rng.uniform(0.3, 0.7))
        for _ in range(rng.choice(len(PASTED), p=PASTED) if self._paste_odds.any() else 0):
            index = rng.choice(len(self._materials), p=self._paste_odds)
            material, odds = self._materials[index], self._cutout_odds[index]
            cutout = material.cutouts[int(np.searchsorted(odds, rng.random() * odds[-1]))]
            objects += _paste(planes, cutout, material.entry.span, objects, rng)
        if rng.random() < RIPPLED:
            _overlay(planes, _ripples(rng))
        crop, target = _degraded(planes, rng), finder_target(objects)
        if rng.random() < ALONG:
            return crop.swapaxes(0, 1), target.swapaxes(0, 1)[..., [0, 1, 2, 4, 3, 6, 5]]
        return crop, target

    def _spot(self, rng: np.random.Generator) -> tuple[Ground, NDArray[np.float64]]:
        index = rng.choice(len(self._materials), p=self._ground_odds)
        objects, mistakes, lot = self._objects[index], self.mistakes[index], rng.random()
        aside = rng.uniform(-0.3, 0.3, 2) * CROP
        if objects and lot < ON_OBJECT:
            ground, box = objects[rng.integers(len(objects))]
            return ground, np.reshape(box, (2, 2)).mean(axis=0) + aside
        if mistakes and lot > 1 - ON_MISTAKE:
            ground, spot = mistakes[int(len(mistakes) * rng.random() ** 1.5)]
            return ground, spot + aside
        grounds = self._materials[index].grounds
        ground = grounds[int(rng.integers(len(grounds)))]
        return ground, rng.random(2) * ground.planes.shape[1::-1]


def _odds(shares: Any) -> NDArray[np.float64]:
    odds = np.fromiter(shares, float)
    return odds / max(odds.sum(), 1e-9)


def _stretch(rng: np.random.Generator, scale: float, slant: float = 0.08) -> NDArray[np.float64]:
    """Another speed and range, either side and either heading, and a little crabbing."""
    factors = scale * np.exp(rng.normal(0, 0.14, 2)) * rng.choice([-1, 1], 2)
    return np.array([[1, rng.normal(0, slant)], [rng.normal(0, 0.04), 1]]) @ np.diag(factors)


def _moved(box: Any, matrix: NDArray[np.float64], offset: Any) -> NDArray[np.float64]:
    low, high = np.reshape(box, (2, 2))
    centre, half = matrix @ (low + high) / 2 + offset, np.hypot(*(matrix * (high - low) / 2).T)
    return np.concatenate([centre - half, centre + half])


def _crop(
    ground: Ground, centre: NDArray[np.float64], rng: np.random.Generator
) -> tuple[NDArray[np.float32], list[Placed]]:
    matrix = _stretch(rng, math.exp(rng.uniform(-0.35, 0.25)))
    offset = CROP / 2 - matrix @ centre
    planes = cv2.warpAffine(
        ground.planes, np.column_stack([matrix, offset]), (CROP, CROP), borderValue=(FLAT, FLAT)
    )
    objects = [(_moved(box, matrix, offset), weight) for box, weight in ground.objects]
    near = [each for each in objects if (each[0][2:] > 0).all() and (each[0][:2] < CROP).all()]
    return planes.astype(np.float32) - FLAT, near


def _ripples(rng: np.random.Generator) -> NDArray[np.float32]:
    """Sand ripples that lie any way round, as contrast."""
    shape, wavelength, angle = (CROP, CROP), log_uniform(rng, 4, 20), rng.uniform(0, math.pi)
    y, x = grid(shape)
    phase = (x * math.cos(angle) + y * math.sin(angle)) * (math.tau / wavelength)
    phase += rng.uniform(0.6, 2) * smooth_noise(rng, shape, wavelength * rng.uniform(1.2, 4))
    swell = (1 + 0.35 * smooth_noise(rng, shape, 3 * wavelength)) * log_uniform(rng, 6, 24)
    wave = np.sin(phase)
    return np.asarray(swell * (wave - rng.uniform(0, 0.5) * (wave**2 - 0.5)), np.float32)


def _overlay(planes: NDArray[np.float32], texture: NDArray[np.float32]) -> None:
    """Add a texture to the ground, and not to shadows or the water column."""
    lit = (cv2.blur(planes.sum(axis=-1), (5, 5)) / 22 + 1.5).clip(0, 1)
    planes[..., 0] += lit * texture


def _paste(
    planes: NDArray[np.float32],
    cutout: Cutout,
    span: Sequence[int],
    taken: Sequence[Placed],
    rng: np.random.Generator,
) -> list[Placed]:
    """Set the object somewhere on the ground, unless that place is taken or would hide it."""
    low, high = np.reshape(cutout.box, (2, 2))
    scale = math.exp(rng.uniform(-0.5, 0.25))
    if span:
        scale = math.exp(rng.uniform(*np.log(span))) / (high - low).max()
    matrix, centre = _stretch(rng, scale, SLANT), rng.uniform(10, CROP - 10, 2)
    offset = centre - matrix @ (low + high) / 2
    box = _moved(cutout.box, matrix, offset)
    clash = any((box[:2] < each[2:]).all() and (box[2:] > each[:2]).all() for each, _ in taken)
    if clash or planes[int(centre[1]), int(centre[0]), 1] < -60:
        return []
    layers = cutout.layers if scale > 0.6 else cv2.GaussianBlur(cutout.layers, (0, 0), 0.4 / scale)
    laid = cv2.warpAffine(layers, np.column_stack([matrix, offset]), (CROP, CROP))
    contrast, opacity, bed = laid[..., 0], laid[..., 1], planes[..., 0]
    # The bed's own grain stays in part, so that a change of grain does not give the object away.
    bright, dark = np.exp(rng.normal(-0.1, 0.22, 2)).tolist()
    wanted = contrast * np.where(contrast > 0, bright, dark) + bed * rng.uniform(*cutout.grain)
    change = opacity * (wanted - bed)
    smooth, grain = cv2.blur(opacity * contrast, (5, 3)), cv2.blur(bed, (5, 3))[opacity > 0.05]
    if not grain.size or np.abs(smooth).max() < VISIBLE * grain.std():
        return []  # an object that is lost in the grain would teach the network to guess
    bed += change
    return [(box, cutout.weight)]


def _degraded(planes: Any, rng: np.random.Generator) -> NDArray[np.uint8]:
    """Another contrast, grain and resolution, and now and then a display's lines and words."""
    planes *= np.float32(math.exp(rng.normal(0, 0.22)))
    if rng.random() < 0.3:
        side = int(CROP * rng.uniform(0.4, 1))
        grain = cv2.resize(rng.standard_normal((side, side), np.float32), (CROP, CROP))
        planes[..., 0] += grain * rng.uniform(2, 14)
    if rng.random() < 0.35:
        side, how = int(CROP * rng.uniform(0.42, 0.75)), int(rng.choice([1, 3]))  # linear, area
        planes = cv2.resize(cv2.resize(planes, (side, side), interpolation=how), (CROP, CROP))
    contrast, level = cv2.split((planes + (FLAT + 0.5)).clip(0, 255).astype(np.uint8))
    if rng.random() < 0.04:
        draw_panels(contrast, rng)
    return np.asarray(cv2.merge([contrast, cv2.add(level, int(rng.normal(0, 6)))]))


def finder_target(objects: Sequence[Placed]) -> NDArray[np.float32]:
    """For each cell: its weight as bare ground, as an object's centre and for the box; the box."""
    cells = (np.arange(CROP // CELL) + 0.5) * CELL
    spots = np.stack(np.meshgrid(cells, cells), axis=-1)
    target = np.zeros((len(cells), len(cells), 7), np.float32)
    target[..., 0] = 1
    for box, weight in objects:
        centre, size = (box[:2] + box[2:]) / 2, np.maximum(box[2:] - box[:2], 2)
        apart = (np.square((spots - centre) / (0.25 * size + 3))).sum(axis=-1)
        bell = np.exp(-apart / 2)
        if not weight or (centre < 0).any() or (centre > CROP).any():
            target[(np.abs(spots - centre) < 0.65 * size + CELL).all(axis=-1), 0] = 0
            continue
        target[..., 0] *= (1 - bell) ** 4
        core = bell**3 * (bell >= 0.7 * bell.max())
        target[..., 1] += weight * core / core.sum()
        own = bell > 0.35 * bell.max()
        target[own, 2] = bell[own] / bell[own].sum()
        target[own, 3:5], target[own, 5:] = (centre - spots[own]) / (2 * CELL), np.log(size / 32)
    return target
