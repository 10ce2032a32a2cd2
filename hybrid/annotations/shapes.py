"""Drawn areas, in one form whatever tool drew them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

IGNORE = "__ignore__"  # labelme's name for an area about which nothing is said
MODEL_LABELLED = "model-labelled"
CHECKED = "checked"  # an image's flag: a person has looked, even if nothing was drawn
CERTAINTIES = ("sure", "moderately sure", "not sure")
WHOLE = ((0.0, 0.0), (1.0, 1.0))
_CANVAS = 768  # outlines are drawn at least this large, so that edge pixels count in part

Point = tuple[float, float]
Size = tuple[int, int]  # (width, height)
Kind = Literal["box", "polygon", "circle", "line", "point", "mask"]


@dataclass(frozen=True)
class Shape:
    """Points are (x, y) as shares of the upright image's width and height.

    A box or a mask has two opposite corners, and a circle the points of its outline.
    """

    label: str  # as the file spells it
    kind: Kind
    points: tuple[Point, ...]
    cue: str = IGNORE  # what the label stands for in the domain
    flags: frozenset[str] = frozenset()  # those ticked in labelme, as `flag_key` spells them
    thickness: float = 0.0  # of a line or a point, as a share of the longer side
    raster: Callable[[], NDArray[np.float32]] | None = field(default=None, compare=False)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        xs, ys = zip(*self.points, strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    @property
    def certainty(self) -> str:
        """The most doubtful of CERTAINTIES that is ticked; with none ticked, sure."""
        return next((each for each in reversed(CERTAINTIES) if each in self.flags), CERTAINTIES[0])

    @property
    def model_labelled(self) -> bool:
        return MODEL_LABELLED in self.flags


@dataclass(frozen=True)
class Drawing:
    """What one file says of one image, in the file's own words."""

    shapes: tuple[Shape, ...] = ()
    size: Size | None = None  # of the image that it was drawn on, if the file says
    flags: Mapping[str, bool] = field(default_factory=dict)
    only: str | None = None  # set if the file speaks of this label and of no other


def flag_key(flag: str) -> str:
    words = " ".join(flag.casefold().replace("_", " ").replace("-", " ").split())
    return MODEL_LABELLED if words == "model labelled" else words


def shares(points: Iterable[Iterable[float]], size: Size) -> tuple[Point, ...]:
    """Pixel coordinates as shares of the image. Raises ValueError for what is no point."""
    array = np.array(points, np.float64)
    if array.ndim != 2 or array.shape[1] != 2 or min(size) <= 0:
        raise ValueError("a shape needs points of two numbers each, on an image with a size")
    array /= size
    if not (np.abs(array) < 100).all():
        raise ValueError("a point is not a number, or lies far outside the image")
    return tuple((x, y) for x, y in array.tolist())


def upright(shape: Shape, orientation: int) -> Shape:
    """Turn a shape that was drawn on the stored pixels as their EXIF orientation asks."""
    swap = orientation >= 5
    mirror, flip = orientation in (2, 3, 6, 7), orientation in (3, 4, 7, 8)
    swapped = ((y, x) if swap else (x, y) for x, y in shape.points)
    points = tuple((1 - x if mirror else x, 1 - y if flip else y) for x, y in swapped)
    if (stored := shape.raster) is None:
        return replace(shape, points=points)

    def raster() -> NDArray[np.float32]:
        return (stored().T if swap else stored())[:: -1 if flip else 1, :: -1 if mirror else 1]

    return replace(shape, points=points, raster=raster)


def draw(shapes: Iterable[Shape], size: Size) -> NDArray[np.float32]:
    """The share of each pixel that the shapes' union covers; NaN where a soft map has a gap."""
    union = np.zeros(size[::-1], np.float32)
    shapes = list(shapes)
    if outlines := [shape for shape in shapes if shape.raster is None]:
        scale = -(-_CANVAS // max(size))
        canvas = Image.new("L", (size[0] * scale, size[1] * scale))
        for shape in outlines:
            _outline(shape, canvas)
        union += np.asarray(canvas.reduce(scale)) / np.float32(255)
    for shape in shapes:
        if shape.raster is not None:
            union = np.maximum(union, _placed(shape.raster(), shape.bounds, size))
    return union


def _outline(shape: Shape, canvas: Image.Image) -> None:
    pen = ImageDraw.Draw(canvas)
    points = [(x * canvas.width, y * canvas.height) for x, y in shape.points]
    thickness = max(round(shape.thickness * max(canvas.size)), 1)
    if shape.kind == "box":
        left, top, right, bottom = np.rint(np.multiply(shape.bounds, canvas.size * 2)).tolist()
        pen.rectangle((left, top, max(right - 1, left), max(bottom - 1, top)), fill=255)
    elif shape.kind == "point":
        for point in points:
            pen.circle(point, thickness / 2, fill=255)
    elif shape.kind == "line":
        pen.line(points, fill=255, width=thickness)
    elif len(points) > 2:
        pen.polygon(points, fill=255)


def _placed(
    raster: NDArray[np.float32], bounds: tuple[float, ...], size: Size
) -> NDArray[np.float32]:
    left, top, right, bottom = (round(each) for each in np.multiply(bounds, size * 2))
    layer = Image.new("F", size)
    if right > left and bottom > top:
        source = Image.fromarray(np.ascontiguousarray(raster, np.float32))
        layer.paste(source.resize((right - left, bottom - top), Image.Resampling.BOX), (left, top))
    return np.asarray(layer)
