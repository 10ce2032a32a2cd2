"""PNG masks: one with a value for each label, or one soft map for each cue."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.annotations.documents import reading
from hybrid.annotations.shapes import WHOLE, Drawing, Shape
from hybrid.core.files import replacing
from hybrid.images.read import open_image

MAX_VALUES = 100


def read_mask(path: Path, names: Mapping[str, str]) -> Drawing:
    """A shape for each value, labelled by `names`, or else by its number or as `#rrggbb`."""
    with reading(path, "a mask"):
        values, coloured = _values(path)
        starts = values[:, 1:][values[:, 1:] != values[:, :-1]]  # of runs, which are few
        present = np.union1d(values[:, 0], starts).tolist()
        if len(present) > MAX_VALUES:
            raise ValueError(
                f"it has {len(present)} values, so it was smoothed or compressed; a soft map "
                "belongs in masks/<cue>/"
            )
    shapes = []
    for value in present:
        name = f"#{value:06x}" if coloured and value else str(value)
        raster = partial(_where, path, value)
        shapes.append(Shape(names.get(name, name), "mask", WHOLE, raster=raster))
    return Drawing(tuple(shapes), (values.shape[1], values.shape[0]))


def read_map(path: Path, label: str) -> Drawing:
    with reading(path, "a mask"), open_image(path) as image:
        shape = Shape(label, "mask", WHOLE, raster=partial(_soft, path))
        return Drawing((shape,), image.size, only=label)


def write_maps(folder: Path, stem: str, maps: Mapping[str, NDArray[np.floating]]) -> None:
    """Store the maps of `folder/images/<stem>.*`: white is 1, and transparent is NaN."""
    for cue, values in maps.items():
        grey = np.rint(np.nan_to_num(values).clip(0, 1) * 255).astype(np.uint8)
        image = Image.fromarray(grey * (grey > 1))  # a map that stops at 1 is read as 0 or 1
        if np.isnan(values).any():
            image.putalpha(Image.fromarray(~np.isnan(values)))
        with replacing(folder / "masks" / cue / f"{stem}.png") as scratch:
            image.save(scratch)


def _values(path: Path) -> tuple[NDArray[Any], bool]:
    """A palette's indices, grey levels or packed colours, and whether they are colours."""
    with open_image(path) as image:
        if image.mode == "1":
            return np.asarray(image.convert("L")), False
        if len(image.getbands()) == 1:
            return np.asarray(image), False
        pixels = np.asarray(image.convert("RGBA"))
    red, green, blue = np.moveaxis(pixels[..., :3] * (pixels[..., 3:] > 0), -1, 0)
    if (red == green).all() and (green == blue).all():
        return red, False
    return (red.astype(np.int32) << 8 | green) << 8 | blue, True


def _where(path: Path, value: int) -> NDArray[np.float32]:
    with reading(path, "a mask"):
        return (_values(path)[0] == value).astype(np.float32)


def _soft(path: Path) -> NDArray[np.float32]:
    with reading(path, "a mask"), open_image(path) as image:
        if image.mode != "LA":
            values, coloured = _values(path)
            if coloured or image.mode == "P" or values.max() <= 1:
                return (values > 0).astype(np.float32)
            return (values / (255 if values.max() <= 255 else 65535)).astype(np.float32)
        grey, alpha = np.moveaxis(np.asarray(image), -1, 0)
    return np.where(alpha > 0, grey / np.float32(255), np.nan).astype(np.float32)
