"""YOLO boxes, polygons and the boxes of keypoints."""

import re
from collections.abc import Mapping
from pathlib import Path

from hybrid.annotations.documents import reading
from hybrid.annotations.shapes import Drawing, Shape, shares
from hybrid.core.text import read_text

_BROKEN_NUMBER = re.compile(r"(\.\d*) +(\d+)(?![\d.,])")


def read_yolo(path: Path, names: Mapping[str, str], *, keypoints: bool = False) -> Drawing:
    """A class that `names` lacks keeps its number. Of a line with `keypoints`, the box is read."""
    shapes = []
    for line_number, line in enumerate(read_text(path).splitlines(), 1):
        if fields := _fields(line.partition("#")[0]):
            with reading(path, f"YOLO labels, at line {line_number}"):
                index, *numbers = (float(field.replace(",", ".")) for field in fields)
                boxed = keypoints or len(numbers) < 6 or _has_visibilities(numbers)
                shapes.append(_shape(names.get(f"{index:g}", f"{index:g}"), numbers, boxed))
    return Drawing(tuple(shapes))


def _fields(line: str) -> list[str]:
    """A box may have a fifth number: a confidence, a track's id, or a long number's torn end."""
    if len(line.split()) == 6:
        line = _BROKEN_NUMBER.sub(
            lambda at: at[1] + at[2] if len(at[1] + at[2]) > 6 else at[0], line
        )
    return line.split()


def _has_visibilities(numbers: list[float]) -> bool:
    """Whether a box is followed by x, y and 0, 1 or 2 for each point, as no polygon could be."""
    flags = set(numbers[6::3])
    no_polygon = 2 in flags or len(numbers) % 2 == 1 or not any(numbers[4:])
    return len(numbers) % 3 == 1 and flags <= {0, 1, 2} and no_polygon


def _shape(label: str, numbers: list[float], boxed: bool) -> Shape:
    if len(numbers) < 4:
        raise ValueError("a line needs a class and at least four numbers")
    if max(numbers[:4] if boxed else numbers) > 1.5:
        raise ValueError("coordinates must be shares of the image from 0 to 1, not pixels")
    if boxed:
        x, y, width, height = numbers[:4]
        corners = [(x - width / 2, y - height / 2), (x + width / 2, y + height / 2)]
        return Shape(label, "box", shares(corners, (1, 1)))
    points = list(zip(numbers[::2], numbers[1::2], strict=False))
    return Shape(label, "polygon", shares(points, (1, 1)))
