"""From the files and folders that a user names to a list of image files."""

import logging
import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from hybrid.core.errors import HybridError

# Phones write JPEG under .heic names, and a real HEIC file must get an error, not be passed over.
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".heic"}
)
RUN_FILE = "run.sqlite"

log = logging.getLogger(__name__)


def find_images(
    paths: Iterable[str | os.PathLike[str]], *, suffixes: Collection[str] = SUFFIXES
) -> list[Path]:
    """Folders are searched to any depth, in order of name. Other paths are passed on unread.

    Hidden files, and the runs inside a folder, are left out. Finding nothing is an error.
    """
    named = [Path(path) for path in paths]
    found: list[Path] = []
    for path in named:
        found.extend(_walk(path, suffixes) if path.is_dir() else [path])
    if named and not found:
        raise HybridError(
            f"{named[0]}: no images in this folder. Looked for {' '.join(sorted(suffixes))}."
        )
    return found


def _walk(top: Path, suffixes: Collection[str]) -> Iterator[Path]:
    seen = set()
    for root, folders, files in os.walk(top, onerror=_unreadable, followlinks=True):
        folder = Path(root)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        is_run = RUN_FILE in files and folder != top
        if is_run:
            log.info("Left out %s, which holds the results of a run.", folder)
        if is_run or folder.resolve() in seen:  # links can form a loop
            folders.clear()
            continue
        seen.add(folder.resolve())
        # A run may share the images' own folder. Its figures are known by the page beside each.
        pages = [name for name in files if name.endswith(".html")] if RUN_FILE in files else []
        for name in sorted(set(files) - {f"{page.removesuffix('.html')}.png" for page in pages}):
            if not name.startswith(".") and (path := folder / name).suffix.lower() in suffixes:
                yield path


def _unreadable(error: OSError) -> None:
    log.warning("%s was not searched: %s.", error.filename, error.strerror)


def readable(path: str | os.PathLike[str]) -> str:
    """A path as text that can be stored and printed, even if its bytes are not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")
