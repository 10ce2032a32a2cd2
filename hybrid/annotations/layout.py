"""Which file belongs to which image, in the folder layouts that annotation tools make."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from unicodedata import normalize

import yaml
from PIL import ExifTags

from hybrid.annotations.documents import read_json, reading
from hybrid.annotations.shapes import Size
from hybrid.core.errors import HybridError
from hybrid.core.text import read_text
from hybrid.images.read import open_image

IMAGE_FOLDERS = ("images", "JPEGImages")
MASK_FOLDERS = ("masks", "SegmentationClass", "SegmentationClassPNG")
LABEL_FOLDERS = ("labels", "annotations", "Annotations", *MASK_FOLDERS)
LEGENDS = ("legend.json", "classes.txt", "class_names.txt", "obj.names", "_darknet.labels")
ROLES = frozenset(name.casefold() for name in (*IMAGE_FOLDERS, *LABEL_FOLDERS))
_LABEL_ROLES = frozenset(name.casefold() for name in LABEL_FOLDERS)
_MASK_ENDING = re.compile(r"[._-](mask|map)$", re.IGNORECASE)

_Place = tuple[tuple[str, ...], str]


class ImageIndex:
    """Finds the images of a set by the name of a file that speaks of them."""

    def __init__(self, images: Iterable[Path]) -> None:
        self.images = list(images)
        self._by_place: dict[_Place, list[Path]] = defaultdict(list)
        for image in self.images:
            self._by_place[_place(image.parent, image.stem)].append(image)

    def beside(self, file: Path, *, folder: Path | None = None) -> list[Path]:
        """Those with the file's name, in its folder or in a parallel one such as `images`."""
        stems = (file.stem, _MASK_ENDING.sub("", file.stem), Path(file.stem).stem)
        for stem in stems if file.stem != stems[2] and self._is_name(file.stem) else stems[:2]:
            found = self._by_place.get(_place(folder or file.parent, stem), [])
            if found := [image for image in found if image != file]:
                return found
        return []

    def named(self, name: str, *, near: Path) -> Path | None:
        """The image whose path ends most like `name`; of equals, the one nearest to `near`."""
        parts = folded(name).replace("\\", "/").split("/")

        def likeness(image: Path) -> tuple[int, int, bool]:
            own = [folded(part) for part in image.parts]
            in_split = image.parent.name.casefold() in near.stem.casefold()
            return _common(own[::-1], parts[::-1]), _common(image.parts, near.parts), in_split

        namesakes = self._by_name.get("/".join(parts[-2:])) or self._by_name.get(parts[-1], [])
        ranked = sorted(namesakes, key=likeness, reverse=True)
        tied = len(ranked) > 1 and likeness(ranked[0]) == likeness(ranked[1])
        return ranked[0] if ranked and not tied else None

    def _is_name(self, name: str) -> bool:
        return folded(name) in self._by_name

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        by_name = defaultdict(list)
        for image in self.images:
            # Frames of many videos share their names, so the folder narrows the search.
            for name in (image.name, f"{image.parent.name}/{image.name}"):
                by_name[folded(name)].append(image)
        return by_name


def folded(name: str | Path) -> str:
    """A name as Windows and macOS compare it: in any case, and however its accents are stored."""
    return normalize("NFC", str(name)).casefold()


def is_label_folder(name: str) -> bool:
    return name.casefold() in _LABEL_ROLES


def has_mask_name(file: Path) -> bool:
    return file.suffix.lower() == ".png" and bool(_MASK_ENDING.search(file.stem))


def files_near(images: Iterable[Path]) -> Iterator[Path]:
    """The files beside the images, and in the label folders that run parallel to theirs."""
    folders: dict[Path, None] = {}
    for folder in dict.fromkeys(image.parent for image in images):
        folders |= dict.fromkeys([folder, *(folder / name for name in LABEL_FOLDERS)])
        for above in (folder, *folder.parents[:3]):
            if above.name in IMAGE_FOLDERS:
                for name in LABEL_FOLDERS:
                    parallel = above.with_name(name)
                    folders |= dict.fromkeys([parallel, parallel / folder.relative_to(above)])
    for folder in list(folders):
        if folder.name in MASK_FOLDERS:
            folders |= dict.fromkeys(sorted(folder.glob("*/")))
    for folder in folders:
        yield from sorted(folder.glob("[!.]*.*"))


def read_legend(folder: Path) -> dict[str, str]:
    """The names of YOLO classes or mask values, from the nearest file at or above the folder."""
    candidates = (
        path
        for above in (folder, *folder.parents[:2])
        for path in chain((above / name for name in LEGENDS), _yaml_legends(above))
    )
    if (path := next(filter(Path.is_file, candidates), None)) is None:
        return {}
    with reading(path, "a list of class names"):
        if path.suffix == ".json":
            names = read_json(path)
        elif path.suffix in (".yaml", ".yml"):
            names = yaml.load(read_text(path, limit=2**20), yaml.BaseLoader)["names"]
        else:
            names = [line for line in read_text(path).splitlines() if line.strip()]
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        return {str(index): name.strip() for index, name in pairs}


def has_keypoints(folder: Path) -> bool:
    """Whether the YOLO data set round the folder says that its lines hold keypoints."""
    legends = (path for above in (folder, *folder.parents[:2]) for path in _yaml_legends(above))
    return any(_has_key(path, "kpt_shape") for path in islice(legends, 1))


def measure(image: Path) -> tuple[Size, int]:
    """The upright size and the EXIF orientation, from the file's header alone."""
    with reading(image, "an image"), open_image(image) as opened:
        # Asking a PNG without EXIF for it decodes the whole image.
        exif = opened.getexif() if opened.format != "PNG" or "exif" in opened.info else {}
        orientation = exif.get(ExifTags.Base.Orientation, 1)
        turned = orientation in (5, 6, 7, 8) and opened.format != "TIFF"  # a TIFF opens upright
        return ((opened.height, opened.width) if turned else opened.size), orientation


def _yaml_legends(folder: Path) -> Iterator[Path]:
    """Those that name classes, whatever they are called. The usual names come first."""
    for path in sorted(folder.glob("*.y*ml"), key=lambda it: (it.stem[:4] != "data", it.name)):
        if path.stem in ("data", "dataset") or _has_key(path, "names"):
            yield path


def _has_key(path: Path, key: str) -> bool:
    with suppress(HybridError):  # some other program's file
        return bool(re.search(rf"^{key} *:", read_text(path, limit=2**20), re.MULTILINE))
    return False


def _place(folder: Path, stem: str) -> _Place:
    return tuple(part for part in folder.parts if part.casefold() not in ROLES), folded(stem)


def _common(first: Iterable[str], second: Iterable[str]) -> int:
    same = [a == b for a, b in zip(first, second, strict=False)]
    return [*same, False].index(False)
