"""Users' text files, or an error that says why they cannot be had."""

import io
import re
import tomllib
from pathlib import Path
from typing import Any

from hybrid.core.errors import HybridError

MAX_BYTES = 256 * 2**20
MAX_TOML_BYTES = 16 * 2**20
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
# tomllib's memory grows with the square of the parts in a dotted key.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*){32}""")


def read_bytes(path: Path, *, limit: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            size = path.stat().st_size  # 0 for a pipe
            content = file.read(size or limit + 1) if size <= limit else b""
    except OSError as error:
        raise HybridError(f"{path}: {error.strerror}. Check the path.") from error
    if max(size, len(content)) > limit:
        raise HybridError(f"{path}: it is larger than {limit >> 20} MB, the limit. Split it.")
    return content


def read_text(path: Path, *, limit: int = MAX_BYTES) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path, limit=limit)), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        excel = ' (in Excel, as "CSV UTF-8")' * (path.suffix.lower() in _TABLES)
        raise HybridError(f"{path}: it is not UTF-8 text. Save it as UTF-8{excel}.") from error


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, limit=MAX_TOML_BYTES)
    try:
        if _LONG_KEY.search(text):
            raise RecursionError
        return tomllib.loads(text)
    except RecursionError as error:
        raise HybridError(f"{path}: its tables or lists are nested too deeply.") from error
    except ValueError as error:
        fix = "Text needs straight quotes, and folders are separated by /."
        fix = "Type its no-break spaces again as plain ones." if "\xa0" in text else fix
        raise HybridError(f"{path}: this is not TOML ({error}). {fix}") from error
