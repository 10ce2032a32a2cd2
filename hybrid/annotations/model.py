"""Labelled images on disk. Pixels are read only when an example is asked for."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.annotations.labelme import embedded_image
from hybrid.annotations.shapes import IGNORE, Shape, Size, draw
from hybrid.annotations.strokes import exclusive
from hybrid.core.example import Example
from hybrid.images.picture import Picture
from hybrid.images.read import read_image


@dataclass(frozen=True)
class Annotation:
    """All that the labels say of one image, in the domain's names."""

    image: Path  # or the labelme file that holds it
    size: Size  # upright
    label: str | None = None
    facts: Mapping[str, str] = field(default_factory=dict)  # categories' values and cues' levels
    given: Mapping[str, str] = field(default_factory=dict)  # measurements and context, as text
    shapes: tuple[Shape, ...] = ()
    cues: tuple[str, ...] = ()  # those drawn: where they have no shape, they are absent
    files: tuple[Path, ...] = ()  # that the shapes came from
    group: str | None = None  # images of one group stay on one side of a split
    split: str | None = None  # train, val or test, if the user chose
    model_labelled: bool = False
    partial: tuple[str, ...] = ()  # of `cues`, those that are unknown wherever nothing is marked
    absent: tuple[Shape, ...] = ()  # where their cue is not; one without a cue speaks of them all

    @property
    def annotated(self) -> bool:
        """Whether it has a drawing, even an empty one. Without one, its cues are unlabelled."""
        return bool(self.files)

    def picture(self, *, at_least: int | None = None) -> Picture:
        embedded = self.image.suffix.lower() == ".json"
        return read_image(embedded_image(self.image) if embedded else self.image, at_least=at_least)

    def maps(self, size: Size | None = None) -> dict[str, NDArray[np.float32]]:
        """Each drawn cue's map. What nobody has spoken of is NaN.

        That is an ignored or unknown label's area, and all that a `partial` cue leaves unmarked.
        """
        size = size or self.size
        unsaid = draw((shape for shape in self.shapes if shape.cue == IGNORE), size) > 0.5
        taken = draw(exclusive((*self.shapes, *self.absent)), size) > 0.5
        maps = {}
        for cue in self.cues:
            drawn = draw((shape for shape in self.shapes if shape.cue == cue), size)
            if cue in self.partial:  # a stroke's edge is not the cue's
                drawn = np.where(drawn > 0.5, 1, np.where(taken, 0, np.nan)).astype(np.float32)
            drawn[unsaid & (drawn == 0)] = np.nan
            drawn[draw((shape for shape in self.absent if shape.cue == cue), size) > 0.5] = 0
            maps[cue] = drawn
        return maps

    def without_strokes(self) -> "Annotation":
        """With only the cues that are fully drawn, for scoring."""
        shapes = tuple(shape for shape in self.shapes if shape.cue not in self.partial)
        cues = tuple(cue for cue in self.cues if cue not in self.partial)
        return replace(self, shapes=shapes, cues=cues, partial=())

    def coverage(self, *, within: str | None = None) -> dict[str, float]:
        """The share of the labelled area (of the map `within`, if drawn) that each cue covers.

        A cue that is only partly drawn has none.
        """
        maps = self.maps(fitted(self.size, 384))
        maps = {cue: drawn for cue, drawn in maps.items() if cue not in self.partial}
        region = np.nan_to_num(maps[within]) if within in maps else np.float32(0)
        shares = {}
        for cue, drawn in maps.items():
            weights = ~np.isnan(drawn) * (region if region.any() else 1)
            if weights.any():
                shares[cue] = float(np.average(np.nan_to_num(drawn), weights=weights))
        return shares

    def example(self, *, longest: int | None = None) -> Example:
        """The image and its maps, shrunk if need be so that no side is over `longest`."""
        size = fitted(self.size, longest) if longest else self.size
        picture = self.picture(at_least=min(size) if longest else None)
        pixels = np.asarray(Image.fromarray(picture.pixels).resize(size, Image.Resampling.BILINEAR))
        valid = picture.valid
        if valid is not None:
            valid = np.asarray(Image.fromarray(valid).resize(size, Image.Resampling.NEAREST))
        return Example(pixels, self.maps(size), self.facts, self.label, valid=valid)


@dataclass(frozen=True)
class LabelProblem:
    """After an error, the file was left out. After a warning, it was used as the message says."""

    severity: Literal["error", "warning"]
    kind: str
    message: str


@dataclass(frozen=True)
class Dataset:
    annotations: tuple[Annotation, ...]
    findings: tuple[LabelProblem, ...] = ()

    def __iter__(self) -> Iterator[Annotation]:
        return iter(self.annotations)

    def __len__(self) -> int:
        return len(self.annotations)

    def __getitem__(self, index: int) -> Annotation:
        return self.annotations[index]

    def __add__(self, other: "Dataset") -> "Dataset":
        return Dataset(self.annotations + other.annotations, self.findings + other.findings)

    def keeping(self, annotations: Iterable[Annotation]) -> "Dataset":
        return replace(self, annotations=tuple(annotations))


def fitted(size: Size, longest: int) -> Size:
    scale = min(longest / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
