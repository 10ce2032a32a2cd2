"""The one image reader."""

import hashlib
import io
import os
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from hybrid.core.errors import HybridError
from hybrid.images.depth import to_bytes
from hybrid.images.find import find_images
from hybrid.images.picture import Picture

__all__ = ["Source", "find_images", "read_image"]

Source = str | os.PathLike[str] | bytes | Image.Image | NDArray[Any]

FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP")
GDAL_NODATA = 42113


def read_image(source: Source, *, at_least: int | None = None) -> Picture:
    """Read a path, a file's bytes, a Pillow image or an array. Any failure is a HybridError.

    With `at_least`, a large image is shrunk by a whole factor that leaves its shorter side at
    least that many pixels, which for a JPEG also saves most of the decoding.
    """
    if isinstance(source, np.ndarray):
        return _from_memory(_from_array(source), at_least)
    if isinstance(source, Image.Image):
        return _from_memory(ImageOps.exif_transpose(source), at_least)
    name = "The image" if isinstance(source, bytes) else os.fspath(source)
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            return _from_file(file, at_least)
    except UnidentifiedImageError as error:
        raise HybridError(
            f"{name}: not a JPEG, PNG, TIFF, BMP, WebP or GIF image. Save it as one of those."
        ) from error
    except Exception as error:  # Pillow's decoders raise many kinds
        cause = getattr(error, "strerror", None) or f"damaged ({error}). Copy or export it again"
        raise HybridError(f"{name}: {cause}.") from error


def _from_file(file: IO[bytes], at_least: int | None) -> Picture:
    sha256 = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[arg-type]
    file.seek(0)
    image = Image.open(file, formats=FORMATS)
    size = image.size
    if at_least:
        image.draft(None, (at_least, at_least))
    stored = image.size
    ImageOps.exif_transpose(image, in_place=True)
    return _finish(image, size if image.size == stored else size[::-1], at_least, sha256)


def _from_memory(image: Image.Image, at_least: int | None) -> Picture:
    digest = hashlib.sha256(repr(image.size).encode() + image.tobytes())
    return _finish(image, image.size, at_least, digest.hexdigest())


def _from_array(samples: NDArray[Any], *, nodata: float | None = None) -> Image.Image:
    layers = np.atleast_3d(samples)
    if samples.ndim not in (2, 3) or layers.shape[2] > 4 or not samples.size:
        raise HybridError(
            f"The array has shape {samples.shape}. Pass (height, width) or (height, width, "
            "channels), with channels grey, RGB or RGBA."
        )
    if samples.dtype != np.uint8:
        colours = layers[..., : 3 if layers.shape[2] >= 3 else 1]
        valid = np.isfinite(colours).all(axis=2)
        if nodata is not None:
            valid &= (colours != nodata).any(axis=2)
        if layers.shape[2] in (2, 4):
            valid &= layers[..., -1] > 0
        layers = np.dstack([to_bytes(colours, valid), valid * np.uint8(255)])
    return Image.fromarray(layers[..., 0] if layers.shape[2] == 1 else layers)


def _finish(image: Image.Image, size: Any, at_least: int | None, sha256: str) -> Picture:
    if image.mode[0] in "IF":
        nodata = getattr(image, "tag_v2", {}).get(GDAL_NODATA)
        image = _from_array(np.asarray(image), nodata=None if nodata is None else float(nodata))
    colours = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    mode = colours + "A" * image.has_transparency_data
    if image.mode != mode:
        image = image.convert(mode)
    if at_least and (factor := min(image.size) // at_least) > 1:
        image = image.reduce(factor)
    valid = None
    if mode != colours:
        opaque = np.asarray(image.getchannel("A")) > 0
        valid = None if opaque.all() else opaque
        image = image.convert(colours)
    return Picture(np.asarray(image), valid, None if size == image.size else size, sha256)
