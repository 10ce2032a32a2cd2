"""What the readers of annotation files share."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image
from yaml import YAMLError

from hybrid.core.errors import HybridError
from hybrid.core.text import read_text
from hybrid.images.read import MAX_PIXELS

_MALFORMED = (
    ArithmeticError,
    AttributeError,
    Image.DecompressionBombError,
    LookupError,
    MemoryError,
    OSError,
    RecursionError,
    SyntaxError,  # Pillow's word for a broken PNG
    TypeError,
    ValueError,
    YAMLError,
)


@contextmanager
def reading(path: Path, form: str) -> Iterator[None]:
    """Turn whatever a malformed file breaks into an error that names the file."""
    try:
        yield
    except _MALFORMED as error:
        causes = {
            KeyError: f"{error} is missing",
            MemoryError: f"it is over the limit of {MAX_PIXELS // 10**6} megapixels",
            RecursionError: "it is nested too deeply",
        }
        cause = causes.get(type(error)) or " ".join(str(error)[:200].split())
        raise HybridError(
            f"{path}: it cannot be read as {form} ({cause}). Correct it, or export it again."
        ) from error


def read_json(path: Path) -> Any:
    with reading(path, "JSON"):
        return json.loads(read_text(path))


def label_text(label: Any) -> str:
    """A label may be a number. A null one is empty, and not a class called None."""
    return "" if label is None else str(label).strip()
