"""COCO boxes, polygons and run lengths."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hybrid.annotations.documents import label_text, reading
from hybrid.annotations.shapes import WHOLE, Drawing, Shape, Size, shares
from hybrid.images.read import MAX_PIXELS


class CocoFile:
    """One file, which speaks of many images. A bad entry spoils only its own image."""

    def __init__(self, path: Path, document: Mapping[str, Any]) -> None:
        self.path = path
        with reading(path, "a COCO file"):
            self._labels = {
                str(each["id"]): label_text(each["name"]) for each in document["categories"]
            }
            self.images = {
                each["file_name"].replace("\\", "/"): each for each in document["images"]
            }
            self._entries = defaultdict(list)
            for entry in document["annotations"]:
                self._entries[str(entry["image_id"])].append(entry)
            if lost := self._entries.keys() - {str(each["id"]) for each in document["images"]}:
                raise ValueError(f"it annotates image {min(lost)}, which it does not list")

    def drawing(self, file_name: str, image_size: Size) -> Drawing:
        with reading(self.path, f"a COCO file, at {file_name}"):
            image = self.images[file_name]
            width, height = image.get("width"), image.get("height")
            size = (int(width), int(height)) if width and height else image_size
            entries = self._entries[str(image["id"])]
            return Drawing(tuple(s for entry in entries for s in self._shapes(entry, size)), size)

    def _shapes(self, entry: Mapping[str, Any], size: Size) -> Iterator[Shape]:
        category = str(entry["category_id"])
        label = self._labels.get(category, category)
        outline = entry.get("segmentation")
        if isinstance(outline, dict):
            counts, (rows, columns) = outline["counts"], map(int, outline["size"])
            runs = np.array(decompress(counts) if isinstance(counts, str) else counts, np.int64)
            if runs.sum() != rows * columns or runs.min() < 0 or min(rows, columns) < 1:
                raise ValueError("the run lengths do not add up to the mask's size")
            if rows * columns > MAX_PIXELS:
                raise ValueError("the mask is too large")
            yield Shape(label, "mask", WHOLE, raster=partial(_raster, runs, rows, columns))
        elif outline and any(outline):
            for ring in filter(None, outline if isinstance(outline[0], list) else [outline]):
                yield Shape(label, "polygon", shares(np.reshape(ring, (-1, 2)), size))
        else:
            x, y, width, height = map(float, entry["bbox"])
            yield Shape(label, "box", shares([(x, y), (x + width, y + height)], size))


def is_coco(document: Any) -> bool:
    return isinstance(document, dict) and {"images", "annotations"} <= document.keys()


def decompress(text: str) -> list[int]:
    """Run lengths from their string form: five bits a character, lowest first, signed.

    From the fourth on, each is stored as its difference from the last run of the same colour.
    """
    runs: list[int] = []
    value = shift = 0
    for character in text:
        bits = ord(character) - 48
        value |= (bits & 0x1F) << shift
        shift += 5
        if shift > 60:
            raise ValueError("a run length is too long")
        if not bits & 0x20:
            if bits & 0x10:
                value -= 1 << shift
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def _raster(runs: NDArray[np.int64], rows: int, columns: int) -> NDArray[np.float32]:
    colours = (np.arange(len(runs)) % 2).astype(np.float32)
    return np.repeat(colours, runs).reshape(columns, rows).T
