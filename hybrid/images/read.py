"""The one image reader."""

import hashlib
import io
import logging
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.ExifTags import Base as Tag

from hybrid.core.errors import HybridError
from hybrid.images.depth import shades_of, to_bytes
from hybrid.images.exif import Capture, capture_of
from hybrid.images.find import FORMATS
from hybrid.images.pages import file_and_page, page_digest
from hybrid.images.picture import Picture

ImageSource = str | os.PathLike[str] | bytes | Image.Image | NDArray[Any]

MAX_PIXELS = 110_000_000  # as decoded; Pillow itself refuses a file of more than 178 million
STRIP_PIXELS = 1_000_000
SURVEYED_PIXELS = 4_000_000  # of a deep image, to find its range
PIXELS_AT_ONCE = 50_000_000  # across threads, so that memory does not grow with the cores
TIFF = (b"II*\0", b"MM\0*", b"II+\0")  # how such a file starts
HEIC = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftyphevx", b"ftypmif1", b"ftypmsf1")
DAMAGED = "it is damaged or cut off. Copy or export it again."
GDAL_NODATA = 42113
XTF = b"\x7b\x01"  # how a sonar recording starts
# For each EXIF orientation: whether the axes are swapped, and then the step along each.
TURNS = {2: (False, 1, -1), 3: (False, -1, -1), 4: (False, -1, 1), 5: (True, 1, 1)}
TURNS |= {6: (True, 1, -1), 7: (True, -1, -1), 8: (True, -1, 1)}

log = logging.getLogger(__name__)


def read_image(source: ImageSource, *, at_least: int | None = None) -> Picture:
    """Read a path, a file's bytes, a Pillow image or an array. Any failure is a HybridError.

    With `at_least`, a large image is shrunk by a whole factor that leaves its shorter side at
    least that many pixels, which for a JPEG also saves most of the decoding.
    """
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "The image"
    try:
        if isinstance(source, str | os.PathLike):
            path, page = file_and_page(Path(source))
            with path.open("rb") as file:
                return _from_file(file, at_least, name, page)
        if isinstance(source, bytes):
            return _from_file(io.BytesIO(source), at_least, name)
        return _from_memory(source, at_least)
    except Exception as error:  # Pillow's decoders raise many kinds
        raise HybridError(f"{name}: {_cause(error)}") from error


def open_image(file: Path | BinaryIO) -> Image.Image:
    """A file's header, with its pixels not yet decoded. Raises MemoryError if it is too large."""
    image = Image.open(file, formats=list(FORMATS))
    if image.width * image.height > MAX_PIXELS and image.format not in ("JPEG", "MPO"):
        image.close()
        raise MemoryError
    return image


def read_capture(path: Path) -> Capture:
    """When and where a file's picture was taken. One that cannot be opened tells neither."""
    try:
        with open_image(path) as image:
            return capture_of(image)
    except Exception:  # Pillow's decoders raise many kinds
        return Capture()


def _open_heic(file: Any, name: str | bytes) -> Any:
    from pi_heif import HeifImageFile  # only now, since it loads a video decoder

    return HeifImageFile(file, name)


Image.register_open("HEIC", _open_heic, lambda start: start[4:12] in HEIC)


def _cause(error: Exception) -> str:
    if isinstance(error, HybridError):
        return str(error)
    if isinstance(error, Image.DecompressionBombError | MemoryError):
        return (
            f"it is too large (the limit is {MAX_PIXELS // 10**6} megapixels). Shrink or cut it; "
            "`hybrid scan` reads large sonar mosaics."
        )
    if isinstance(error, UnidentifiedImageError):
        return "not a JPEG, PNG, TIFF or other image that can be read. Save it as one of those."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}. Check the path."
    return f"it is damaged or cut off ({error}). Copy or export it again."


def _from_file(file: BinaryIO, at_least: int | None, name: str, page: int = 0) -> Picture:
    start = file.read(32)
    if not start:
        raise HybridError("the file is empty. Copy or export it again.")
    image = _opened(file, start, name, page)
    if image is None:
        return _from_samples(file, start, at_least, page)
    size, capture = image.size, capture_of(image)
    if at_least:
        image.draft(None, (at_least, at_least))
    stored = image.size
    # A progressive JPEG is held whole, however small it is drawn.
    with _room(*(size if image.info.get("progressive") else stored)), closing(image):
        _turn_upright(image)
        size = size if image.size == stored else size[::-1]
        picture = _picture(_strips_of_image(image), size, at_least, _digest(file, page))
    return replace(picture, capture=capture)


def _turn_upright(image: Image.Image) -> None:
    """Pillow writes the EXIF anew as it turns a picture, which fails on some phones' tags."""
    if image.format != "TIFF":  # whose tags describe its pixels
        image.load()
        for tag in set(exif := image.getexif()) - {Tag.Orientation}:
            del exif[tag]
    ImageOps.exif_transpose(image, in_place=True)


def _opened(file: BinaryIO, start: bytes, name: str, page: int) -> Image.Image | None:
    """None for what Pillow reads badly.

    It cuts colour of over 8 bits short, holds a WebP four times over, and fails on some TIFFs.
    """
    try:
        image = open_image(file)
    except UnidentifiedImageError:
        if start.startswith(TIFF):
            return None
        if start[4:12] in HEIC:
            raise HybridError(DAMAGED) from None
        if start.startswith(XTF):
            raise HybridError("it is a sonar recording. Search it with `hybrid scan`.") from None
        raise
    if page:
        image.seek(page)
    elif image.format in ("GIF", "PNG", "WEBP", "AVIF") and getattr(image, "is_animated", False):
        log.warning("%s is an animation, and only its first frame is read.", name)
    bits = getattr(image, "tag_v2", {}).get(Tag.BitsPerSample, [8])
    deep = (start[24] if image.format == "PNG" else max(bits)) > 8
    return None if (deep and image.mode.startswith("RGB")) or image.format == "WEBP" else image


def _from_samples(file: BinaryIO, start: bytes, at_least: int | None, page: int) -> Picture:
    file.seek(0)
    tags, halved, capture = dict[int, Any](), False, Capture()
    if start.startswith(TIFF):
        import tifffile

        tags.update(
            {tag.code: tag.value for tag in tifffile.TiffFile(file).pages[page].aspage().tags}
        )
        size = tags[Tag.ImageWidth], tags[Tag.ImageLength]
    else:
        with open_image(file) as header:
            size, exif, capture = header.size, Image.Exif(), capture_of(header)
            exif.load(header.info.get("exif", b""))
            tags[Tag.Orientation] = exif.get(Tag.Orientation, 1)
            opaque_webp = (header.format, header.mode) == ("WEBP", "RGB")
            halved = opaque_webp and at_least is not None and min(size) >= 4 * at_least
    if tags.get(Tag.SamplesPerPixel, 1) > 4:
        raise HybridError("it has more than four bands. Export one band, or three as RGB.")
    with _room(*size):
        file.seek(0)
        strips = _strips_of_array(_upright_samples(file, tags, halved, page), tags.get(GDAL_NODATA))
        turned = tags.get(Tag.Orientation) in (5, 6, 7, 8)
        picture = _picture(strips, size[::-1] if turned else size, at_least, _digest(file, page))
        del strips  # before another thread takes the room
    return replace(picture, capture=capture)


def _upright_samples(
    file: BinaryIO, tags: Mapping[int, Any], halved: bool, page: int
) -> NDArray[Any]:
    """OpenCV has more codecs, but scrambles bands stored in planes and copies what it returns."""
    planar = tags.get(Tag.PlanarConfiguration) == 2 and tags.get(Tag.SamplesPerPixel, 1) > 1
    samples: Any
    if page or planar or tags.get(Tag.Compression) == 1:
        import tifffile

        samples = tifffile.imread(file, key=page)
        samples = np.moveaxis(samples, 0, 2) if planar else samples
    else:
        os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")  # it warns of each GeoTIFF tag
        import cv2

        content = file.read()
        smaller = cv2.IMREAD_REDUCED_COLOR_2 | cv2.IMREAD_IGNORE_ORIENTATION
        flags = smaller if halved else cv2.IMREAD_UNCHANGED
        samples = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
        if samples is None:
            raise HybridError(DAMAGED)
        for row in samples if samples.ndim == 3 else ():  # OpenCV's order is blue, green, red
            row[:, [0, 2]] = row[:, [2, 0]]
        if content.startswith(TIFF):  # which it turns upright by itself
            return samples
    swapped, down, across = TURNS.get(tags.get(Tag.Orientation, 1), (False, 1, 1))
    return (samples.swapaxes(0, 1) if swapped else samples)[::down, ::across]


def _from_memory(source: Image.Image | NDArray[Any], at_least: int | None) -> Picture:
    if isinstance(source, Image.Image):
        capture, image = capture_of(source), ImageOps.exif_transpose(source)
    else:
        capture, image = Capture(), _strips_of_array(np.asarray(source)).cut(slice(None))
    digest = hashlib.sha256(repr(image.size).encode() + image.tobytes())
    picture = _picture(_strips_of_image(image), image.size, at_least, digest.hexdigest())
    return replace(picture, capture=capture)


class _Strips(NamedTuple):
    """An image that is converted some rows at a time, so that it is never held twice."""

    size: tuple[int, int]
    cut: Callable[[slice], Image.Image]


def _strips_of_image(image: Image.Image) -> _Strips:
    nodata = getattr(image, "tag_v2", {}).get(GDAL_NODATA)
    if image.mode[0] in "IF" or (nodata is not None and image.mode in ("L", "RGB")):
        return _strips_of_array(np.asarray(image), nodata)

    def cut(rows: slice) -> Image.Image:
        top, bottom, _ = rows.indices(image.height)
        return image if bottom - top == image.height else image.crop((0, top, image.width, bottom))

    return _Strips(image.size, cut)


def _strips_of_array(samples: NDArray[Any], nodata: str | None = None) -> _Strips:
    layers = np.atleast_3d(samples)
    shaped = samples.ndim in (2, 3) and layers.shape[2] <= 4 and samples.size
    if not shaped or samples.dtype.kind not in "biuf":
        raise HybridError(
            f"it is an array of {samples.dtype} with shape {samples.shape}. Pass numbers with "
            "shape (height, width), or (height, width, channels) in grey, RGB or RGBA."
        )
    size = layers.shape[1], layers.shape[0]
    if samples.dtype == np.uint8 and nodata is None:
        return _Strips(size, lambda rows: _image_of(layers[rows]))
    colours = layers[..., : 3 if layers.shape[2] >= 3 else 1]

    def seen_in(where: Any) -> NDArray[np.bool_]:
        valid = np.isfinite(colours[where]).all(axis=2)
        if nodata is not None:
            valid &= (colours[where] != float(nodata)).any(axis=2)
        return valid & (layers[where][..., -1] > 0) if layers.shape[2] in (2, 4) else valid

    step = max(int((size[0] * size[1] / SURVEYED_PIXELS) ** 0.5), 1)
    some = np.s_[::step, ::step]
    shades = shades_of(colours[some], seen_in(some))

    def cut(rows: slice) -> Image.Image:
        seen = seen_in(rows)
        strip = to_bytes(colours[rows], seen, shades)
        return _image_of(strip if seen.all() else np.dstack([strip, seen * np.uint8(255)]))

    return _Strips(size, cut)


def _image_of(layers: NDArray[np.uint8]) -> Image.Image:
    return Image.fromarray(layers[..., 0] if layers.shape[2] == 1 else layers)


def _bands(size: tuple[int, int], multiple: int = 1) -> list[slice]:
    step = max(STRIP_PIXELS // (size[0] * multiple), 1) * multiple
    return [slice(top, top + step) for top in range(0, size[1], step)]


def _picture(strips: _Strips, size: Any, at_least: int | None, sha256: str) -> Picture:
    """`size` is that of the source, which `strips` may hold reduced."""
    factor = max(min(strips.size) // at_least, 1) if at_least else 1
    parts, gaps = [], []
    for rows in _bands(strips.size, factor):
        image = strips.cut(rows)
        colours = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
        mode = colours + "A" * image.has_transparency_data
        image = image if image.mode == mode else image.convert(mode)
        image = image if factor == 1 else image.reduce(factor)
        if mode != colours:
            if (clear := np.asarray(image.getchannel("A")) == 0).any():
                gaps.append((rows.start // factor, clear))
            image = image.convert(colours)
        parts.append(np.asarray(image))
    pixels, valid = parts[0] if len(parts) == 1 else np.concatenate(parts), None
    if gaps:
        valid = np.ones(pixels.shape[:2], bool)
        for top, clear in gaps:
            valid[top : top + len(clear)] = ~clear
    return Picture(pixels, valid, None if size == pixels.shape[1::-1] else size, sha256)


def _digest(file: Any, page: int) -> str:
    file.seek(0)
    return page_digest(hashlib.file_digest(file, "sha256").hexdigest(), page)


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
