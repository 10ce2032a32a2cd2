"""Which reader opens which file."""

from pathlib import Path

from hybrid.core.errors import require_extra
from hybrid.images.find import SUFFIXES as IMAGE_SUFFIXES
from hybrid.survey.pieces import Hints, Source
from hybrid.survey.rasters import open_image, open_tiff

SUFFIXES = IMAGE_SUFFIXES | {".xtf"}


def open_source(path: Path, hints: Hints) -> Source:
    suffix = path.suffix.lower()
    if suffix == ".xtf":
        require_extra("survey", "pyxtf", "pyproj")
        from hybrid.survey.swath import open_recording

        return open_recording(path, hints)
    if suffix in (".tif", ".tiff"):
        require_extra("survey", "rasterio", "pyproj")
        return open_tiff(path, hints)
    return open_image(path, hints)
