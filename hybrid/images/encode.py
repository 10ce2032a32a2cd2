"""From a picture back to a file's bytes."""

import io
from typing import Literal

from PIL import Image

from hybrid.images.picture import Picture

PREVIEW_SIDE = 512


def to_png(picture: Picture) -> bytes:
    """Reading it back gives the same pixels and the same gaps."""
    image = Image.fromarray(picture.pixels)
    if picture.valid is not None:
        image.putalpha(Image.fromarray(picture.valid))
    return encode(image, "png")


def to_preview(picture: Picture) -> bytes:
    """A small JPEG, which lets a run be reviewed away from its inputs."""
    image = Image.fromarray(picture.pixels)
    factor = -(-max(image.size) // PREVIEW_SIDE)
    return encode(image.reduce(factor), "jpeg")


def encode(image: Image.Image, kind: Literal["jpeg", "png"]) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, quality=85, compress_level=1)
    return file.getvalue()
