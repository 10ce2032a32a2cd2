"""The one Jinja environment. Everything is escaped, and a page loads nothing from elsewhere."""

import base64
from functools import cache
from inspect import getmembers, isfunction
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import NDArray
from PIL import Image

from hybrid.core.version import __version__
from hybrid.images.encode import encode
from hybrid.reports import wording


def render(template: str, /, **context: Any) -> str:
    """Fill a file of hybrid/reports/templates."""
    page = _environment().get_template(template).render(context)
    # A file name that is not valid Unicode must not make the page impossible to save.
    return page.encode(errors="replace").decode()


def data_uri(image: Image.Image | NDArray[np.uint8], longest: int | None = None) -> str:
    """An <img> source that holds the picture itself: PNG if it has transparency, else JPEG."""
    image = image.copy() if isinstance(image, Image.Image) else Image.fromarray(image)
    if longest:
        image.thumbnail((longest, longest))
    kind: Any = "png" if image.has_transparency_data else "jpeg"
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
    environment.filters.update(getmembers(wording, isfunction), data_uri=data_uri)
    environment.globals["version"] = __version__
    return environment
