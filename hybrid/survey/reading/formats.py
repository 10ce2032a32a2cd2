"""Which reader opens which file."""

from importlib import import_module
from pathlib import Path

from hybrid.core.errors import HybridError, require_extra
from hybrid.images.find import SUFFIXES as IMAGE_SUFFIXES
from hybrid.survey.reading.pieces import Hints, SurveyFile
from hybrid.survey.reading.rasters import open_raster
from hybrid.survey.reading.waterfall import open_recording

READERS = {
    ".xtf": "xtf",
    ".jsf": "jsf",
    ".dat": "humminbird",
    ".sl2": "lowrance",
    ".sl3": "lowrance",
    ".rsd": "garmin",
}
UNREADABLE = {
    ".sdf": "Klein SDF",
    ".sds": "Marine Sonic SDS",
    ".mst": "Marine Sonic MSTIFF",
    ".svlog": "Cerulean SonarView",
    ".dvs": "DeepVision",
    ".logdoc": "StarFish",
    ".872": "Imagenex",
    ".81s": "Imagenex",
    ".hsx": "HYPACK HSX",
    ".s7k": "Teledyne S7K",
    ".slg": "Lowrance SLG",
}
# What a folder is searched for. Much is called .dat, so a Humminbird's is found by its .son files.
SUFFIXES = IMAGE_SUFFIXES | READERS.keys() - {".dat"} | {".son"} | UNREADABLE.keys()


def open_file(path: Path, hints: Hints) -> SurveyFile:
    """Open a recording, a mosaic or a waterfall image, by its suffix."""
    suffix = path.suffix.lower()
    if suffix in UNREADABLE:
        raise HybridError(
            f"{path}: {UNREADABLE[suffix]} files cannot be read. Export the side-scan data from "
            "the sonar's own program as XTF, or as a GeoTIFF mosaic, and scan that."
        )
    if suffix not in READERS:
        return open_raster(path, hints)
    require_extra("survey", "pingverter", "pyproj", "pyxtf", "shapely")
    reader = import_module(f"hybrid.survey.reading.sonars.{READERS[suffix]}")
    return open_recording(path, reader.read_recording(path), hints)
