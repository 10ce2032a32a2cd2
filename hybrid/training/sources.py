"""Numbered samples from one entry of a recipe: labelled files, or a simulator."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hybrid.annotations.model import Annotation
from hybrid.annotations.shapes import draw
from hybrid.core.example import Example
from hybrid.images.read import read_image
from hybrid.perception import boxes
from hybrid.perception.view import filled, resize_mask
from hybrid.simulation import Simulator
from hybrid.training import crops
from hybrid.training.brightness import label_by_brightness
from hybrid.training.recipe import Data, Images, Recipe, Simulated
from hybrid.training.sample import (
    FULL,
    IN_BOX,
    SOMEWHERE,
    UNLABELLED,
    Sample,
    cropped,
    pack,
    resized,
)

DETAIL = 2  # images are kept at this many times the network's size, for zooming in
TILES_JUDGED = 40  # views of each held-out image that is cut into tiles

Cutter = Callable[[int, Sample, np.random.Generator], Sample]


@dataclass(frozen=True)
class SampleSource:
    name: str
    kind: str
    share: float
    load: Callable[[int], Sample]
    train: Sequence[int]
    held_out: Sequence[int]
    weights: Sequence[float] | float = 1.0  # the chance that a pass uses each of `train`
    labels: Sequence[str | None] = ()
    cut: Cutter | None = None  # takes a view out of a large picture
    scenes: Sequence[str | None] = ()

    @property
    def real(self) -> bool:
        return bool(self.labels)

    def of(self, label: str | None) -> list[int]:
        """The real training images of a class."""
        return [i for i in self.train if self.real and label and self.labels[i] == label]

    def view(self, item: int, rng: np.random.Generator) -> Sample:
        sample = self.load(item)
        return self.cut(item, sample, rng) if self.cut else sample

    def views_of(self, *, held_out: bool, rng: np.random.Generator) -> list[int]:
        items = sorted(set(self.held_out if held_out else self.train))
        return rng.permutation(items * (TILES_JUDGED if self.cut else 1)).tolist()

    def cached_in(self, folder: Path) -> "SampleSource":
        """The same source, decoding or drawing each sample once and keeping its pixels on disk."""
        folder.mkdir()
        labels: dict[int, Sample] = {}
        nothing = np.empty(0, np.uint8)

        def load(item: int) -> Sample:
            pixels, maps = folder / f"{item}.npy", folder / f"{item}-maps.npy"
            if item not in labels:
                sample = self.load(item)
                np.save(pixels, sample.pixels)
                np.save(maps, sample.maps)
                labels[item] = replace(sample, pixels=nothing, maps=nothing)
            read = partial(np.load, mmap_mode="r" if self.cut else None)
            return replace(labels[item], pixels=read(pixels), maps=read(maps))

        return replace(self, load=load)


def selected(dataset: Iterable[Annotation], entry: Images) -> list[Annotation]:
    """The images that a recipe's entry asks for."""
    return [
        each
        for each in sorted(dataset, key=lambda each: each.image)[:: entry.every]
        if (not entry.classes or each.label in entry.classes)
        and not any(map(each.image.match, entry.skip))
    ]


def object_boxes(
    annotation: Annotation, focus: str | None, labels: Sequence[str] = ()
) -> list[boxes.Box]:
    """The bounds of each shape of the focus, or only of those that the file gives these labels."""
    return [
        tuple(np.multiply(shape.bounds, annotation.size * 2).round().astype(int).tolist())
        for shape in annotation.shapes
        if shape.cue == focus and (not labels or shape.label in labels)
    ]


def annotated_sample(
    annotation: Annotation, entry: Data, recipe: Recipe, names: list[str], background: str | None
) -> Sample:
    """A labelled image, at its own size if views are to be cut from it."""
    large = entry.tile or entry.close_up
    example = annotation.example(longest=None if large else DETAIL * recipe.size)
    sample = pack(replace(example, unusable=entry.unusable), names, grey=recipe.grey)
    size = sample.pixels.shape[1], sample.pixels.shape[0]
    outline = Path(entry.outlines, f"{annotation.image.stem}.png") if entry.outlines else None
    for name, plane in zip(names, sample.maps, strict=True):
        drawn = [each for each in annotation.shapes if each.cue == name and each.kind == "box"]
        if name in entry.absent:
            plane[:] = 0
        elif name == recipe.focus and outline and outline.is_file():
            mask = filled(read_image(outline), grey=True) > 0
            plane[:] = resize_mask(mask, size) * FULL + 0.5
        elif drawn and entry.boxes == "bound":
            plane[draw(drawn, size) > 0] = IN_BOX
        elif name == recipe.focus and sample.label and (plane == UNLABELLED).all():
            plane[:] = 0 if sample.label == background else SOMEWHERE
    return sample if large else _with_brightness(sample, entry, recipe, names)


def cutter(
    items: Sequence[Annotation],
    entry: Data,
    recipe: Recipe,
    names: list[str],
    background: str | None,
) -> Cutter | None:
    """How the entry's views are cut, if they are not whole images."""
    spots: dict[int, NDArray[np.intp]] = {}

    def cut(item: int, sample: Sample, rng: np.random.Generator) -> Sample:
        objects = object_boxes(items[item], recipe.focus, entry.close_up)
        if entry.close_up:
            box = crops.close_up(objects[rng.integers(len(objects))], sample.pixels.shape, rng)
        else:
            if entry.clutter and item not in spots:
                spots[item] = crops.clutter(sample.pixels)
            avoid = objects if sample.label == background else ()
            clutter = spots.get(item)
            box = crops.tile(sample.pixels.shape, entry.tile, rng, spots=clutter, avoid=avoid)
        view, scale = cropped(sample, box), DETAIL * recipe.size / max(box[2:]) / 1.5
        if scale < 1:
            view = resized(view, round(box[2] * scale), round(box[3] * scale))
        return _with_brightness(view, entry, recipe, names)

    return cut if entry.tile or entry.close_up else None


def _with_brightness(sample: Sample, entry: Data, recipe: Recipe, names: list[str]) -> Sample:
    if not (recipe.brightness and recipe.focus):
        return sample
    return label_by_brightness(
        sample, names, recipe.brightness, focus=recipe.focus, shadow_in_box=bool(entry.close_up)
    )


def simulated_example(simulator: Simulator, entry: Simulated, recipe: Recipe, item: int) -> Example:
    rng = np.random.default_rng([recipe.seed, 3, item, *entry.simulator.encode()])
    shares = np.array(list(entry.kinds.values()))
    kind = str(rng.choice(list(entry.kinds), p=shares / shares.sum())) if entry.kinds else None
    example = simulator.draw(rng, size=recipe.size, kind=kind)
    return Example(example.pixels, unusable=entry.unusable) if entry.unusable else example
