"""From the files and folders that a user names to a list of image files."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from hybrid.core.errors import HybridError
from hybrid.images.pages import pages_of

# Pillow's formats with their suffixes, the commonest first, since it loads the rest only if asked.
# Left out are icons, textures, and formats for which it runs another program or only has a stub.
FORMATS = {
    "JPEG": ".jpg .jpeg .jpe .jfif .mpo",
    "PNG": ".png .apng",
    "GIF": ".gif",
    "BMP": ".bmp",
    "PPM": ".pbm .pgm .ppm .pnm .pfm",
    "TIFF": ".tif .tiff",
    "WEBP": ".webp",
    "AVIF": ".avif",
    "HEIC": ".heic .heif .hif",  # which hybrid.images.read teaches it
    "JPEG2000": ".jp2 .j2k .j2c .jpc .jpf .jpx",
    "DIB": ".dib",
    "FITS": ".fits",
    "PCX": ".pcx",
    "PSD": ".psd",
    "QOI": ".qoi",
    "SGI": ".sgi .rgb .bw",
    "SUN": ".ras",
    "TGA": ".tga",
}
SUFFIXES = frozenset(" ".join(FORMATS.values()).split())
# Labels, notes, world files and the like, which nobody expects to be looked at.
_SIDECAR = re.compile(
    r"\.(txt|md|html|xml|json|jsonl|geojson|ya?ml|toml|[ct]sv|xlsx?|ods|kml|gpx|log|ini|db|xmp"
    r"|sqlite.*|aae|names|labels|prj|wld|tab|ovr|aux|msk|idx|dat|(tf|pg|jg|bp|gf|j2|tiff?|png|jpe?g)w)"
)
NAMED = 5  # of the files that were passed over
RUN_FILE = "run.sqlite"
OUTLINES = "outlines"  # in a run, the copies of its pictures that reviewers drew on

log = logging.getLogger(__name__)


def find_images(
    paths: Iterable[str | os.PathLike[str]],
    *,
    suffixes: Collection[str] = SUFFIXES,
    passed_over: Callable[[Path], None] = lambda path: None,
) -> list[Path]:
    """Folders are searched to any depth, in order of name. Other paths are passed on unread.

    Hidden files, and the runs inside a folder, are left out. Finding nothing is an error.
    """
    named = [Path(path) for path in paths]
    found: list[Path] = []
    for path in named:
        if not path.is_dir():
            found.append(path)
        for file in _walk(path) if path.is_dir() else ():
            (found.append if file.suffix.lower() in suffixes else passed_over)(file)
    if named and not found:
        raise HybridError(f"{named[0]}: no images in this folder, or in those under it.")
    return found


def find_inputs(
    paths: Iterable[str | os.PathLike[str]], *, suffixes: Collection[str] = SUFFIXES
) -> list[Path]:
    """As `find_images`, with a TIFF's every page, and a warning of the files that are not read."""
    others: list[Path] = []
    try:
        found = find_images(paths, suffixes=suffixes, passed_over=others.append)
    finally:
        for message in not_searched(others):
            log.warning("%s", message)
    return [page for path in found for page in pages_of(path)]


def not_searched(passed_over: Iterable[Path]) -> Iterator[str]:
    """A warning for each kind of these files that a user might expect to be read."""
    by_kind = defaultdict(list)
    for path in passed_over:
        if not _SIDECAR.fullmatch(kind := path.suffix.lower()):
            by_kind[kind].append(readable(path))
    for names in by_kind.values():
        more = f" and {len(names) - NAMED:,} more" * (len(names) > NAMED)
        yield f"Not searched, as this command reads no such file: {', '.join(names[:NAMED])}{more}."


def _walk(top: Path) -> Iterator[Path]:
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
        folders[:] = [name for name in folders if name != OUTLINES or RUN_FILE not in files]
        # A run may share the images' own folder. Its figures are known by the page beside each.
        pages = [name for name in files if name.endswith(".html")] if RUN_FILE in files else []
        for name in sorted(set(files) - {f"{page.removesuffix('.html')}.png" for page in pages}):
            if not name.startswith("."):
                yield folder / name


def _unreadable(error: OSError) -> None:
    log.warning("%s was not searched: %s.", error.filename, error.strerror)


def readable(path: str | os.PathLike[str]) -> str:
    """A path as text that can be stored and printed, even if its bytes are not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")
