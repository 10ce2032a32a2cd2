"""labelme's JSON files, old and new."""

import base64
import io
import json
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.annotations.documents import label_text, read_json, reading
from hybrid.annotations.shapes import CERTAINTIES, Drawing, Shape, Size, flag_key, shares
from hybrid.core.files import write
from hybrid.images.read import open_image

THICKNESS = 10  # pixels, as labelme's own exports draw lines and points
_WRITTEN_VERSION = "5.5.0"


def is_labelme(document: Any) -> bool:
    return isinstance(document, dict) and "shapes" in document


def read_labelme(path: Path, document: Mapping[str, Any], image_size: Size) -> Drawing:
    with reading(path, "a labelme file"):
        width, height = document.get("imageWidth"), document.get("imageHeight")
        size = (int(width), int(height)) if width and height else image_size
        shapes = tuple(_shape(path, each, size) for each in document["shapes"])
        return Drawing(shapes, size, dict(document.get("flags") or {}))


def embedded_image(path: Path) -> Image.Image:
    with reading(path, "a labelme file with its image inside"):
        return _decode(read_json(path)["imageData"])


def write_labelme(
    path: Path,
    shapes: Iterable[Shape],
    *,
    image: str,
    size: Size,
    flags: Mapping[str, bool] | None = None,
) -> None:
    """Write boxes and polygons. `image` is the image's path from the file's folder."""
    entries = [shape_entry(shape, size) for shape in shapes]
    write_document(path, empty_document(image, size, flags or {}) | {"shapes": entries})


def write_document(path: Path, document: Mapping[str, Any]) -> None:
    """Write a labelme file's content as labelme lays it out."""
    write(path, json.dumps(document, indent=2, ensure_ascii=False))


def empty_document(image: str, size: Size, flags: Mapping[str, bool]) -> dict[str, Any]:
    """The content of a labelme file that has no shapes yet."""
    return {
        "version": _WRITTEN_VERSION,
        "flags": dict(flags),
        "shapes": [],
        "imagePath": image,
        "imageData": None,
        "imageHeight": size[1],
        "imageWidth": size[0],
    }


def shape_entry(shape: Shape, size: Size) -> dict[str, Any]:
    """A box or a polygon as labelme stores it."""
    return {
        "label": shape.label,
        "points": np.multiply(shape.points, size).round(2).tolist(),
        "group_id": None,
        "description": "",
        "shape_type": "rectangle" if shape.kind == "box" else "polygon",
        "flags": dict.fromkeys(CERTAINTIES, False) | dict.fromkeys(sorted(shape.flags), True),
    }


def _shape(path: Path, stored: Mapping[str, Any], size: Size) -> Shape:
    flags = frozenset(flag_key(name) for name, on in (stored.get("flags") or {}).items() if on)
    shape = partial(Shape, label_text(stored["label"]), flags=flags)
    points = shares(stored["points"], size)
    match kind := stored.get("shape_type") or "polygon":
        case "polygon" | "oriented_rectangle" | "rotation":
            return shape("polygon", points)
        case "rectangle":
            return shape("box", points)
        case "circle":
            centre, edge = np.multiply(points, size)
            angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
            ring = np.column_stack([np.cos(angles), np.sin(angles)])
            return shape("circle", shares(centre + np.linalg.norm(edge - centre) * ring, size))
        case "line" | "linestrip":
            return shape("line", points, thickness=THICKNESS / max(size))
        case "point" | "points":
            return shape("point", points, thickness=THICKNESS / max(size))
        case "mask":
            corner = np.floor(np.multiply(points, size).min(axis=0) + 1e-6)
            corners = shares([corner, corner + _decode(stored["mask"]).size], size)
            return shape("mask", corners, raster=partial(_raster, path, stored["mask"]))
    raise ValueError(f'the shape type "{kind}" is not known')


def _decode(text: str) -> Image.Image:
    return open_image(io.BytesIO(base64.b64decode(text)))


def _raster(path: Path, text: str) -> NDArray[np.float32]:
    with reading(path, "a labelme file"):
        return (np.asarray(_decode(text).convert("L")) > 0).astype(np.float32)
