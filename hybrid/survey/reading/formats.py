"""Which reader opens which file."""

from pathlib import Path

from hybrid.core.errors import require_extra
from hybrid.images.find import SUFFIXES as IMAGE_SUFFIXES
from hybrid.survey.reading.pieces import Hints, SurveyFile
from hybrid.survey.reading.rasters import open_image, open_tiff

SUFFIXES = IMAGE_SUFFIXES | {".xtf"}


def open_file(path: Path, hints: Hints) -> SurveyFile:
    suffix = path.suffix.lower()
    if suffix == ".xtf":
        require_extra("survey", "pyxtf", "pyproj")
        from hybrid.survey.reading.waterfall import open_recording

        return open_recording(path, hints)
    if suffix in (".tif", ".tiff"):
        require_extra("survey", "rasterio", "pyproj")
        return open_tiff(path, hints)
    return open_image(path, hints)
