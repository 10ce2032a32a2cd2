"""Numbered samples from one entry of a recipe: labelled files, or a simulator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from hybrid.annotations.model import Annotation
from hybrid.annotations.shapes import draw
from hybrid.core.example import Example
from hybrid.simulation import Simulator
from hybrid.training.brightness import label_by_brightness
from hybrid.training.recipe import Data, Recipe, Simulated
from hybrid.training.sample import IN_BOX, SOMEWHERE, UNLABELLED, Sample, cropped, pack

DETAIL = 2  # images are kept at this many times the network's size, for zooming in
TILES_JUDGED = 40  # views of each held-out image that is cut into tiles


@dataclass(frozen=True)
class Source:
    name: str
    kind: str
    share: float
    load: Callable[[int], Sample]
    train: Sequence[int]
    held_out: Sequence[int]
    weights: Sequence[float] | float = 1.0  # the chance that a pass uses each of `train`
    labels: Sequence[str | None] = ()
    tile: Sequence[int] = ()

    @property
    def real(self) -> bool:
        return bool(self.labels)

    def of(self, label: str | None) -> list[int]:
        """The real training images of a class."""
        return [i for i in self.train if self.real and label and self.labels[i] == label]

    def view(self, item: int, rng: np.random.Generator) -> Sample:
        sample = self.load(item)
        if not self.tile:
            return sample
        extents = sample.pixels.shape[:2]
        side = min(int(rng.integers(self.tile[0], self.tile[1] + 1)), *extents)
        top, left = (int(rng.integers(extent - side + 1)) for extent in extents)
        return cropped(sample, (left, top, side, side))

    def views_of(self, *, held_out: bool, rng: np.random.Generator) -> list[int]:
        items = sorted(set(self.held_out if held_out else self.train))
        return rng.permutation(items * (TILES_JUDGED if self.tile else 1)).tolist()

    def cached_in(self, folder: Path) -> "Source":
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
            read = partial(np.load, mmap_mode="r" if self.tile else None)
            return replace(labels[item], pixels=read(pixels), maps=read(maps))

        return replace(self, load=load)


def annotated_sample(
    annotation: Annotation, entry: Data, recipe: Recipe, names: list[str], background: str | None
) -> Sample:
    example = annotation.example(longest=None if entry.tile else DETAIL * recipe.size)
    sample = pack(replace(example, unusable=entry.unusable), names, grey=recipe.grey)
    size = sample.pixels.shape[1], sample.pixels.shape[0]
    for name, plane in zip(names, sample.maps, strict=True):
        boxes = [each for each in annotation.shapes if each.cue == name and each.kind == "box"]
        if name in entry.absent:
            plane[:] = 0
        elif boxes and entry.boxes == "bound":
            plane[draw(boxes, size) > 0] = IN_BOX
        elif name == recipe.focus and sample.label and (plane == UNLABELLED).all():
            plane[:] = 0 if sample.label == background else SOMEWHERE
    if recipe.brightness and recipe.focus:
        return label_by_brightness(sample, names, recipe.brightness, focus=recipe.focus)
    return sample


def simulated_example(simulator: Simulator, entry: Simulated, recipe: Recipe, item: int) -> Example:
    rng = np.random.default_rng([recipe.seed, 3, item, *entry.simulator.encode()])
    shares = np.array(list(entry.kinds.values()))
    kind = str(rng.choice(list(entry.kinds), p=shares / shares.sum())) if entry.kinds else None
    example = simulator.draw(rng, size=recipe.size, kind=kind)
    return Example(example.pixels, unusable=entry.unusable) if entry.unusable else example
