"""The other files that an input is read with. Their names may be in any letter case."""

from itertools import product
from pathlib import Path

SIDE_IMAGING = ("B002", "B003")


def companions(path: Path) -> list[Path]:
    """Every other file there is that the result of scanning `path` depends on."""
    if path.suffix.lower() == ".dat":
        return son_files(path)
    found = world_file(path), projection_file(path), gdal_file(path), _beside(path, ".tab")
    return [each for each in found if each]


def input_of(path: Path) -> Path:
    """The file that stands for `path`: itself, or for a Humminbird .SON the recording's .DAT."""
    if path.suffix.lower() != ".son":
        return path
    folder = path.parent if path.parent.name not in ("", "..") else path.parent.resolve()
    usual = folder.with_name(f"{folder.name}.DAT")
    return _beside(usual, ".dat") or usual


def son_files(dat: Path) -> list[Path]:
    """The side-imaging beams of a Humminbird recording."""
    folders = _spellings(dat.stem)
    names = [name for beam in SIDE_IMAGING for name in _spellings(f"{beam}.son")]
    found = (dat.with_name(folder) / name for folder, name in product(folders, names))
    # A disk that ignores case finds one file under every spelling.
    return list({each.name.lower(): each for each in found if each.is_file()}.values())


def world_file(image: Path) -> Path | None:
    """The .pgw, .pngw or .wld of a .png, and likewise for other kinds of image."""
    suffix = image.suffix
    return _beside(image, f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld")


def projection_file(image: Path) -> Path | None:
    """The .prj that names an image's coordinate system."""
    return _beside(image, ".prj", f"{image.suffix}.prj")


def gdal_file(image: Path) -> Path | None:
    """Where QGIS and ArcGIS keep what an image's own format cannot hold."""
    return _beside(image, f"{image.suffix}.aux.xml")


def _beside(path: Path, *endings: str) -> Path | None:
    stems, endings = _spellings(path.stem), tuple(s for each in endings for s in _spellings(each))
    named = (path.parent / (stem + ending) for stem, ending in product(stems, endings))
    return next((each for each in named if each.is_file()), None)


def _spellings(name: str) -> list[str]:
    """Listing a folder instead would cost each of its images the time to list them all."""
    return list(dict.fromkeys([name, name.lower(), name.upper()]))
