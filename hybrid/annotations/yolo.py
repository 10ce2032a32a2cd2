"""YOLO boxes and polygons."""

from collections.abc import Mapping
from pathlib import Path

from hybrid.annotations.documents import reading
from hybrid.annotations.shapes import Drawing, Shape, shares
from hybrid.core.text import read_text


def read_yolo(path: Path, names: Mapping[str, str]) -> Drawing:
    """A class that `names` lacks keeps its number as its label."""
    shapes = []
    for line_number, line in enumerate(read_text(path).splitlines(), 1):
        if fields := line.partition("#")[0].split():
            with reading(path, f"YOLO labels, at line {line_number}"):
                index, *numbers = (float(field.replace(",", ".")) for field in fields)
                shapes.append(_shape(names.get(f"{index:g}", f"{index:g}"), numbers))
    return Drawing(tuple(shapes))


def _shape(label: str, numbers: list[float]) -> Shape:
    if len(numbers) < 4:
        raise ValueError("a line needs a class and at least four numbers")
    if max(numbers) > 1.5:
        raise ValueError("coordinates must be shares of the image from 0 to 1, not pixels")
    if len(numbers) < 6:  # a fifth number is a prediction's confidence
        x, y, width, height = numbers[:4]
        corners = [(x - width / 2, y - height / 2), (x + width / 2, y + height / 2)]
        return Shape(label, "box", shares(corners, (1, 1)))
    points = list(zip(numbers[::2], numbers[1::2], strict=False))
    return Shape(label, "polygon", shares(points, (1, 1)))
