"""From a picture back to a file's bytes."""

import io

from PIL import Image

from hybrid.images.picture import Picture

PREVIEW_SIDE = 512


def to_png(picture: Picture) -> bytes:
    """Reading it back gives the same pixels and the same gaps."""
    image = Image.fromarray(picture.pixels)
    if picture.valid is not None:
        image.putalpha(Image.fromarray(picture.valid))
    return _saved(image, "PNG", compress_level=1)


def to_preview(picture: Picture) -> bytes:
    """A small JPEG, which lets a run be reviewed away from its inputs."""
    image = Image.fromarray(picture.pixels)
    factor = -(-max(image.size) // PREVIEW_SIDE)
    return _saved(image.reduce(factor), "JPEG", quality=85)


def _saved(image: Image.Image, format: str, **options: int) -> bytes:
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()
