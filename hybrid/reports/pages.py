"""The one Jinja environment. Everything is escaped, and a page loads nothing from elsewhere."""

import base64
import io
from functools import cache
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import NDArray
from PIL import Image

from hybrid import __version__


def render(template: str, /, **context: Any) -> str:
    """Fill a file of hybrid/reports/templates."""
    page = _environment().get_template(template).render(context)
    # A file name that is not valid Unicode must not make the page impossible to save.
    return page.encode(errors="replace").decode()


def words(name: str | None) -> str:
    """An ontology's name as people write it: Fully_Blocked is "Fully Blocked"."""
    return (name or "").replace("_", " ")


def percent(share: float | None) -> str:
    """A share that never rounds to all or nothing unless it is."""
    if share is None:
        return ""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.995 <= share < 1:
        return ">99%"
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def encode(image: Image.Image, kind: str) -> bytes:
    """`kind` is "jpeg" or "png"."""
    stream = io.BytesIO()
    image.save(stream, kind, quality=88, compress_level=3)
    return stream.getvalue()


def data_uri(image: Image.Image | NDArray[np.uint8], longest: int | None = None) -> str:
    """An <img> source that holds the picture itself: PNG if it has transparency, else JPEG."""
    image = image.copy() if isinstance(image, Image.Image) else Image.fromarray(image)
    if longest:
        image.thumbnail((longest, longest))
    kind = "png" if image.has_transparency_data else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(encode(image, kind)).decode()}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("hybrid.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(words=words, percent=percent, data_uri=data_uri)
    environment.globals["version"] = __version__
    return environment
