"""The one image reader."""

import hashlib
import io
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.ExifTags import Base as Tag

from hybrid.core.errors import HybridError
from hybrid.images.depth import to_bytes
from hybrid.images.find import find_images
from hybrid.images.picture import Picture

__all__ = ["Source", "find_images", "read_image"]

Source = str | os.PathLike[str] | bytes | Image.Image | NDArray[Any]

FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP")
MAX_PIXELS = 110_000_000  # as decoded; Pillow itself refuses a file of more than 178 million
PIXELS_AT_ONCE = 64_000_000  # across threads, so that memory does not grow with the cores
TIFF = (b"II*\0", b"MM\0*", b"II+\0")  # how such a file starts
GDAL_NODATA = 42113

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_image(source: Source, *, at_least: int | None = None) -> Picture:
    """Read a path, a file's bytes, a Pillow image or an array. Any failure is a HybridError.

    With `at_least`, a large image is shrunk by a whole factor that leaves its shorter side at
    least that many pixels, which for a JPEG also saves most of the decoding.
    """
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "The image"
    try:
        if isinstance(source, str | os.PathLike):
            with Path(source).open("rb") as file:
                return _from_file(file, at_least)
        if isinstance(source, bytes):
            return _from_file(io.BytesIO(source), at_least)
        if isinstance(source, Image.Image):
            return _from_memory(ImageOps.exif_transpose(source), at_least)
        return _from_memory(_from_array(np.asarray(source)), at_least)
    except Exception as error:  # Pillow's decoders raise many kinds
        raise HybridError(f"{name}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    if isinstance(error, HybridError):
        return str(error)
    if isinstance(error, Image.DecompressionBombError | MemoryError):
        return (
            f"it is too large (the limit is {MAX_PIXELS // 10**6} megapixels). Shrink or cut it; "
            "`hybrid scan` reads large sonar mosaics."
        )
    if isinstance(error, UnidentifiedImageError):
        return "not a JPEG, PNG, TIFF, BMP, WebP or GIF image. Save it as one of those."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}. Check the path."
    return f"it is damaged or cut off ({error}). Copy or export it again."


def _from_file(file: BinaryIO, at_least: int | None) -> Picture:
    start = file.read(32)
    if not start:
        raise HybridError("the file is empty. Copy or export it again.")
    image = _opened(file, start)
    if image is None:
        return _from_deep_file(file, start, at_least)
    size = image.size
    if at_least:
        image.draft(None, (at_least, at_least))
    stored = image.size
    with _room(*stored):
        ImageOps.exif_transpose(image, in_place=True)
        size = size if image.size == stored else size[::-1]
        return _finish(image, size, at_least, _digest(file))


def _opened(file: BinaryIO, start: bytes) -> Image.Image | None:
    """None for colour of over 8 bits, which Pillow cuts short, and TIFFs that it cannot read."""
    try:
        image = Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        if start.startswith(TIFF):
            return None
        raise
    bits = getattr(image, "tag_v2", {}).get(Tag.BitsPerSample, [8])
    deep = (start[24] if image.format == "PNG" else max(bits)) > 8
    return None if deep and image.mode.startswith("RGB") else image


def _from_deep_file(file: BinaryIO, start: bytes, at_least: int | None) -> Picture:
    file.seek(0)
    tags = Image.Exif()
    if start.startswith(TIFF):
        tags.load_from_fp(file)
        size = tags[Tag.ImageWidth], tags[Tag.ImageLength]
    else:
        size = Image.open(file, formats=FORMATS).size
    if tags.get(Tag.SamplesPerPixel, 1) > 4:
        raise HybridError("it has more than four bands. Export one band, or three as RGB.")
    with _room(*size):
        file.seek(0)
        image = _from_array(_deep_samples(file, tags), nodata=tags.get(GDAL_NODATA))
        return _finish(image, image.size, at_least, _digest(file))


def _deep_samples(file: BinaryIO, tags: Image.Exif) -> NDArray[Any]:
    """OpenCV has more codecs, but scrambles bands stored in planes and copies raw files twice."""
    planar = tags.get(Tag.PlanarConfiguration) == 2 and tags.get(Tag.SamplesPerPixel, 1) > 1
    samples: Any
    if planar or tags.get(Tag.Compression) == 1:
        import tifffile

        samples = tifffile.imread(file, key=0)
        return np.moveaxis(samples, 0, 2) if planar else samples
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")  # it warns of each GeoTIFF tag
    import cv2

    samples = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise HybridError("it is damaged or cut off. Copy or export it again.")
    for row in samples if samples.ndim == 3 else ():  # OpenCV's order is blue, green, red
        row[:, [0, 2]] = row[:, [2, 0]]
    return samples


def _from_memory(image: Image.Image, at_least: int | None) -> Picture:
    digest = hashlib.sha256(repr(image.size).encode() + image.tobytes())
    return _finish(image, image.size, at_least, digest.hexdigest())


def _from_array(samples: NDArray[Any], *, nodata: str | None = None) -> Image.Image:
    layers = np.atleast_3d(samples)
    shaped = samples.ndim in (2, 3) and layers.shape[2] <= 4 and samples.size
    if not shaped or samples.dtype.kind not in "biuf":
        raise HybridError(
            f"it is an array of {samples.dtype} with shape {samples.shape}. Pass numbers with "
            "shape (height, width), or (height, width, channels) in grey, RGB or RGBA."
        )
    if samples.dtype != np.uint8 or nodata is not None:
        colours = layers[..., : 3 if layers.shape[2] >= 3 else 1]
        valid = np.isfinite(colours).all(axis=2)
        if nodata is not None:
            valid &= (colours != float(nodata)).any(axis=2)
        if layers.shape[2] in (2, 4):
            valid &= layers[..., -1] > 0
        layers = to_bytes(colours, valid)
        if not valid.all():
            layers = np.dstack([layers, valid * np.uint8(255)])
    return Image.fromarray(layers[..., 0] if layers.shape[2] == 1 else layers)


def _finish(image: Image.Image, size: Any, at_least: int | None, sha256: str) -> Picture:
    nodata = getattr(image, "tag_v2", {}).get(GDAL_NODATA)
    if image.mode[0] in "IF" or (nodata is not None and image.mode in ("L", "RGB")):
        image = _from_array(np.asarray(image), nodata=nodata)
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


def _digest(file: Any) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()


_decoding: list[int] = []
_freed = threading.Condition()


@contextmanager
def _room(width: int, height: int) -> Iterator[None]:
    """Wait until other threads leave room to decode this many pixels."""
    pixels = width * height
    if pixels > MAX_PIXELS:
        raise MemoryError
    with _freed:
        _freed.wait_for(lambda: not _decoding or sum(_decoding) + pixels <= PIXELS_AT_ONCE)
        _decoding.append(pixels)
    try:
        yield
    finally:
        with _freed:
            _decoding.remove(pixels)
            _freed.notify_all()
