"""What the readers of annotation files share."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from PIL import Image

from hybrid.core.errors import HybridError
from hybrid.core.text import read_text

_MALFORMED = (
    ArithmeticError,
    AttributeError,
    Image.DecompressionBombError,
    LookupError,
    OSError,
    ParseError,
    RecursionError,
    TypeError,
    ValueError,
)


@contextmanager
def reading(path: Path, form: str) -> Iterator[None]:
    """Turn whatever a malformed file breaks into an error that names the file."""
    try:
        yield
    except _MALFORMED as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
        raise HybridError(
            f"{path}: it cannot be read as {form} ({cause}). Correct it, or export it again."
        ) from error


def read_json(path: Path) -> Any:
    with reading(path, "JSON"):
        return json.loads(read_text(path))
