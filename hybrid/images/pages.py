"""A TIFF's later pages, each of which is an input of its own, named like `stack.tif#2`."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

_PAGE = re.compile(r"(.+\.tiff?)#([1-9]\d{0,8})", re.IGNORECASE)


def pages_of(path: Path) -> list[Path]:
    """The file, and then its other pages. Overviews and masks are no pages."""
    if path.suffix.lower() not in (".tif", ".tiff") or not path.is_file():
        return [path]
    import tifffile

    later = []
    with suppress(Exception), tifffile.TiffFile(path) as tiff:  # damage is reported on reading
        for number, page in enumerate((each.aspage() for each in tiff.pages), 1):
            if number > 1 and not (page.is_reduced or page.is_mask):
                later.append(path.with_name(f"{path.name}#{number}"))
    return [path, *later]


def file_and_page(path: Path) -> tuple[Path, int]:
    """The file that holds an input, and its page there, counted from 0."""
    if (named := _PAGE.fullmatch(path.name)) and not path.exists():
        return path.with_name(named[1]), int(named[2]) - 1
    return path, 0


def page_digest(digest: str, page: int) -> str:
    """What tells a page from the others of its file, given the file's SHA-256."""
    return hashlib.sha256(f"{digest} {page}".encode()).hexdigest() if page and digest else digest
