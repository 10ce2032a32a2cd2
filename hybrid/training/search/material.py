"""What the finder learns from: stretches of ground, and objects cut out to be pasted on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.annotations import Annotation
from hybrid.images.picture import Picture
from hybrid.perception import boxes
from hybrid.perception.boxes import Box
from hybrid.perception.finder import FLAT, FLOOR, PER_LOG, evened, zoom_for, zoomed
from hybrid.perception.view import filled
from hybrid.simulation import SIMULATORS
from hybrid.simulation.sonar.sketches import sketch_mine
from hybrid.training.recipe import SearchData, SearchSimulated, SearchSketched
from hybrid.training.sources import object_boxes

LARGEST = 170  # pixels; a larger object is the detector's to find, and the finder may say either
CUT_AT = 64  # the length at which an object is kept, if it is to be resized anyway
SIMULATED_SIDE = 160
LOST, PLAIN = 1.3, 2.0  # times the grain; a box that shows less would teach the finder to guess


@dataclass(frozen=True)
class Ground:
    """A picture as the finder receives it. An object of weight 0 is neither sought nor wrong."""

    planes: NDArray[np.uint8]
    objects: Sequence[tuple[Box, float]]


@dataclass(frozen=True)
class Cutout:
    """An object with its shadow, as contrast against the ground that it lay on."""

    layers: NDArray[np.float32]  # (height, width, 2): contrast and opacity
    box: Box
    weight: float
    grain: tuple[float, float] = (0, 0.45)  # the least and most of the new ground's that it keeps


@dataclass(frozen=True)
class Material:
    """All that one entry of the recipe gives."""

    entry: SearchData | SearchSimulated | SearchSketched
    grounds: Sequence[Ground]
    cutouts: Sequence[Cutout]


def labelled_material(entry: SearchData, images: Sequence[Annotation], focus: str) -> Material:
    """Every image as ground, and every boxed or outlined object as a cutout."""
    grounds, cutouts = [], list[Cutout]()
    for image in images:
        grey = filled(image.picture(), grey=True)
        zoom = zoom_for(grey.shape)
        planes = evened(zoomed(grey, zoom))
        objects = []
        for box, label in _objects(image, focus):
            weight, there = (
                entry.weights.get(label, 1.0),
                boxes.placed(box, (0, 0), zoom, planes.shape),
            )
            shown = float(boxes.longest(there) <= LARGEST)
            if shown and not entry.span:
                shown = float(np.interp(_standing(planes, there), (LOST, PLAIN), (0, 1)))
            objects.append((there, weight * shown))
            if entry.paste and entry.span:
                cutouts.append(_resized_cutout(grey, box, weight))
            elif entry.paste and weight and shown == 1:
                cutouts.append(_cutout(planes[..., 0] - np.float32(FLAT), there, weight))
        if objects or not (image.label and entry.paste):  # else it holds what nobody boxed
            grounds.append(Ground(planes, objects))
    return Material(entry, grounds, cutouts)


def simulated_material(entry: SearchSimulated, focus: str, beds: Sequence[Path]) -> Material:
    """Cutouts of the simulator's objects, each with all that is drawn touching it."""
    simulator, cutouts = SIMULATORS[entry.simulator](None, beds=beds), []
    for item in range(entry.count):
        rng = np.random.default_rng([4, item])
        example = simulator.draw(rng, size=SIMULATED_SIDE, kind=entry.kind)
        own = example.maps[focus] > 0.5
        scarce = [each > 0.5 for each in example.maps.values() if each.mean() < 0.1]
        drawn = cv2.dilate(np.any([own, *scarce], axis=0).view(np.uint8), np.ones((3, 3)))
        _, parts = cv2.connectedComponents(drawn)
        left, top, across, down = cv2.boundingRect(np.isin(parts, parts[own]).view(np.uint8))
        if own.any() and max(across, down) < 0.7 * SIMULATED_SIDE:
            grey = filled(Picture(example.pixels), grey=True)
            box = left, top, left + across, top + down
            if down > across:  # sound nearly always comes from the side
                grey, box = grey.T, (top, left, top + down, left + across)
            cutouts.append(_resized_cutout(grey, box, 1.0))
    return Material(entry, (), cutouts)


def sketched_material(entry: SearchSketched) -> Material:
    """Cutouts of mines that are drawn at the size at which they are pasted."""
    sketches = (sketch_mine(np.random.default_rng([6, item])) for item in range(entry.count))
    cutouts = [
        Cutout(np.dstack([PER_LOG * each.contrast, each.opacity]), each.box, 1, (0.3, 0.85))
        for each in sketches
    ]
    return Material(entry, (), cutouts)


def _standing(planes: NDArray[np.uint8], box: Box) -> float:
    """How many times more an object shows than the strongest grain round it."""
    frame = boxes.grown(box, 48, planes.shape)
    contrast = planes[boxes.window(frame)][..., 0] - np.float32(FLAT)
    own = np.zeros(contrast.shape, bool)
    own[boxes.window(tuple(np.subtract(box, frame[:2] * 2).tolist()))] = True
    if own.all():
        return PLAIN
    signs = cv2.blur(contrast, (5, 3)), cv2.blur(contrast, (3, 7)), -cv2.blur(contrast, (9, 5))
    return max(float(it[own].max() / max(np.quantile(it[~own], 0.99), 1)) for it in signs)


def _objects(image: Annotation, focus: str) -> Iterator[tuple[Box, str]]:
    shapes = [each for each in image.shapes if each.cue == focus]
    if all(each.raster is None for each in shapes):
        yield from zip(object_boxes(image, focus), (each.label for each in shapes), strict=True)
        return
    mask = cv2.dilate((image.maps()[focus] > 0.5).view(np.uint8), np.ones((7, 7)))
    for left, top, across, down, _ in cv2.connectedComponentsWithStats(mask)[2][1:].tolist():
        yield (left, top, left + across, top + down), shapes[0].label


def _resized_cutout(grey: NDArray[np.uint8], box: Box, weight: float) -> Cutout:
    scale = min(CUT_AT / boxes.longest(box), 1)
    size = [max(round(side * scale), 1) for side in grey.shape[::-1]]
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    box = boxes.placed(box, (0, 0), scale, small.shape)
    logs = PER_LOG * np.log(small + np.float32(FLOOR))
    around = logs[boxes.window(boxes.grown(box, boxes.longest(box) // 3, logs.shape))]
    return _cutout(logs - np.median(around), box, weight)


def _cutout(contrast: NDArray[np.float32], box: Box, weight: float) -> Cutout:
    """Opaque where it stands out from its own ground, and fading towards the edge of the cut."""
    frame = boxes.grown(box, 5, contrast.shape)
    patch = np.ascontiguousarray(contrast[boxes.window(frame)])
    marked = cv2.dilate(np.abs(cv2.GaussianBlur(patch, (0, 0), 1.3)), np.ones((3, 3)))
    low, high = 0.12 * marked.max(), 0.35 * marked.max() + 1
    edges = (np.minimum(np.arange(n), np.arange(n)[::-1]) + 0.5 for n in patch.shape)
    opacity = ((marked - low) / (high - low)).clip(0, 1) * (np.minimum.outer(*edges) / 5).clip(0, 1)
    inside = tuple(np.subtract(box, frame[:2] * 2).tolist())
    return Cutout(np.dstack([patch, opacity]).astype(np.float32), inside, weight)
