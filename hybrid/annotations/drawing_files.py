"""Reads a set's annotation files and files each drawing under its image."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from hybrid.annotations.coco import CocoFile, is_coco
from hybrid.annotations.documents import read_json
from hybrid.annotations.labelme import embedded_image, is_labelme, read_labelme
from hybrid.annotations.layout import (
    LEGENDS,
    MASK_FOLDERS,
    ImageIndex,
    has_keypoints,
    measure,
    read_legend,
)
from hybrid.annotations.masks import read_map, read_mask
from hybrid.annotations.model import LabelProblem
from hybrid.annotations.shapes import Drawing, Size, upright
from hybrid.annotations.voc import read_voc
from hybrid.annotations.yolo import read_yolo
from hybrid.core.errors import HybridError

LABELME = "labelme"


@dataclass(frozen=True)
class FiledDrawing:
    file: Path
    form: str
    drawing: Drawing


class DrawingFiles:
    """A file that cannot be read becomes a finding, and its image stays unlabelled."""

    def __init__(self, images: list[Path], findings: list[LabelProblem]) -> None:
        self.findings = findings
        self.index = ImageIndex(images)
        self.drawings: dict[Path, list[FiledDrawing]] = defaultdict(list)
        self.sizes: dict[Path, Size] = {}
        self._orientations: dict[Path, int] = {}
        self._legend = cache(read_legend)
        self._keypoints = cache(has_keypoints)
        for image in images:
            self._measure(image)

    def add(self, file: Path, *, own: bool) -> None:
        """A file of the set's `own` must have an image; a file that is merely near need not."""
        if file.name in LEGENDS:
            return
        with self._noting("unreadable"):
            if file.suffix.lower() == ".json":
                self._add_json(file, own)
            elif file.suffix.lower() == ".png":
                self._add_mask(file, own)
            else:
                self._add_boxes(file, own)

    def add_again(self, image: Path, file: Path) -> None:
        """Read one of an image's files as it is now. It may be new, or gone."""
        for each in {image, *self.index.beside(file)}:
            self.drawings[each] = [filed for filed in self.drawings[each] if filed.file != file]
        if file.is_file():
            self.add(file, own=True)
        self.drawings[image].sort(key=lambda filed: filed.file)

    def _add_json(self, file: Path, own: bool) -> None:
        beside = self.index.beside(file)
        if not (own or beside or file.parent.name.casefold() == "annotations" or _cocoish(file)):
            return
        document = read_json(file)
        if is_labelme(document):
            if image := self._labelme_image(file, document, beside, own):
                self._file(image, file, LABELME, read_labelme(file, document, self.sizes[image]))
        elif is_coco(document):
            self._add_coco(CocoFile(file, document), own)
        elif beside:
            self._note("warning", "unknown_format", f"{file}: not labelme or COCO, so not read.")

    def _labelme_image(
        self, file: Path, document: dict[str, Any], beside: list[Path], own: bool
    ) -> Path | None:
        """The file's own name comes first, as `imagePath` goes stale when both are renamed."""
        written = str(document.get("imagePath") or "").replace("\\", "/")
        named = Path(os.path.normpath(file.parent / written))
        if beside:
            image = named if named in beside else beside[0]
        elif not own:
            return None
        elif named != file and os.path.isfile(named):  # noqa: PTH113 - no error on odd names
            self._measure(image := named)
        elif found := self.index.named(written, near=file):
            image = found
        elif document.get("imageData"):
            self.sizes[image := file] = embedded_image(file).size
        else:
            self._missing(file, written)
            return None
        return image if image in self.sizes else None

    def _add_coco(self, coco: CocoFile, own: bool) -> None:
        for name in coco.images:
            image = self.index.named(name, near=coco.path)
            if image is None and own:
                self._missing(coco.path, name)
            elif image is not None and image in self.sizes:
                with self._noting("unreadable"):
                    self._file(image, coco.path, "coco", coco.drawing(name, self.sizes[image]))

    def _add_mask(self, file: Path, own: bool) -> None:
        images, label = self.index.beside(file), None
        if not images and file.parent.parent.name in MASK_FOLDERS:
            images, label = self.index.beside(file, folder=file.parent.parent), file.parent.name
        if not images and own:
            self._missing(file, file.stem)
        for image in filter(self.sizes.__contains__, images):
            drawing = read_map(file, label) if label else read_mask(file, self._legend(file.parent))
            self._file(image, file, "mask", drawing)

    def _add_boxes(self, file: Path, own: bool) -> None:
        images, voc = self.index.beside(file), file.suffix.lower() == ".xml"
        if not images and own and (read_voc(file, (1, 1)) if voc else "labels" in file.parts[-3:]):
            self._missing(file, file.stem)
        for image in filter(self.sizes.__contains__, images):
            if not voc:
                names, keypoints = self._legend(file.parent), self._keypoints(file.parent)
                self._file(image, file, "yolo", read_yolo(file, names, keypoints=keypoints))
            elif drawing := read_voc(file, self.sizes[image]):
                self._file(image, file, "voc", drawing)

    def _file(self, image: Path, file: Path, form: str, drawing: Drawing) -> None:
        size, drawn = self.sizes[image], drawing.size
        if drawn is not None and drawn != size:
            orientation = self._orientations.get(image, 1)
            sizes = (
                f"{file}: drawn on {drawn[0]}x{drawn[1]} pixels, and {image.name} is "
                f"{size[0]}x{size[1]}"
            )
            if _alike(drawn, size):
                self._note("warning", "size", f"{sizes}. The shapes were scaled to fit.")
            elif orientation in (5, 6, 7, 8) and _alike((drawn[1], drawn[0]), size):
                shapes = tuple(upright(shape, orientation) for shape in drawing.shapes)
                drawing = replace(drawing, shapes=shapes)
            else:
                self._note("error", "size", f"{sizes}. Annotate this version of the image.")
                return
        bounds = (shape.bounds for shape in drawing.shapes)
        if any(min(right, bottom) < 0 or max(left, top) > 1 for left, top, right, bottom in bounds):
            self._note("error", "size", f"{file}: a shape lies outside {image.name}. Redraw it.")
            return
        self.drawings[image].append(FiledDrawing(file, form, drawing))

    def _measure(self, image: Path) -> None:
        with self._noting("unreadable"):
            self.sizes[image], self._orientations[image] = measure(image)

    def _missing(self, file: Path, name: str) -> None:
        message = f'{file}: no single image is called "{name}". Put it beside this file.'
        self._note("error", "missing", message)

    def _note(self, severity: Any, kind: str, message: str) -> None:
        self.findings.append(LabelProblem(severity, kind, message))

    @contextmanager
    def _noting(self, kind: str) -> Iterator[None]:
        try:
            yield
        except HybridError as error:
            self._note("error", kind, str(error))


def _alike(first: Size, second: Size) -> bool:
    """Whether one could be the other, resized."""
    return abs(first[0] * second[1] - first[1] * second[0]) <= max(*first, *second)


def _cocoish(file: Path) -> bool:
    return any(word in file.stem.casefold() for word in ("annotation", "coco", "instances"))
