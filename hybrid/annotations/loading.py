"""From a folder or a file to a data set in a domain's names."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hybrid.annotations.drawing_files import DrawingFiles, FiledDrawing
from hybrid.annotations.layout import (
    IMAGE_FOLDERS,
    ROLES,
    ImageIndex,
    files_near,
    folded,
    has_mask_name,
    is_label_folder,
)
from hybrid.annotations.listing import LISTING, ListedImage, read_listing
from hybrid.annotations.model import Annotation, Dataset, LabelProblem
from hybrid.annotations.names import NOTHING, Names, split_name
from hybrid.annotations.shapes import CERTAINTIES, CHECKED, IGNORE, MODEL_LABELLED, Shape, flag_key
from hybrid.annotations.strokes import Strokes, exclusive, split_strokes
from hybrid.core.errors import HybridError, suggest
from hybrid.core.facts import Vocabulary
from hybrid.images.find import SUFFIXES, find_images

_DOCUMENTS = frozenset({".json", ".xml", ".txt"})
_TABLES = (".csv", ".tsv")


def load(
    path: str | os.PathLike[str],
    vocabulary: Vocabulary | None,
    *,
    rename: Mapping[str, str] | None = None,
    group: str | None = None,
    extra: Sequence[str] = (),
    cues: Sequence[str] | None = None,
) -> Dataset:
    """Read a folder of images with their labels, a CSV that lists images, or one COCO file.

    `rename` maps the files' words to cues or classes, to "" for what is none of the cues, or to
    IGNORE. `group` names the CSV column that keeps images together. `extra` names maps that are
    not cues. A cue counts as drawn if any file of the same format draws it, unless `cues` says
    which were. Without a vocabulary, labels are kept as they are written.
    """
    return read_labels(
        path, vocabulary, rename=rename, group=group, extra=extra, cues=cues
    ).dataset()


def read_labels(
    path: str | os.PathLike[str],
    vocabulary: Vocabulary | None,
    *,
    rename: Mapping[str, str] | None = None,
    group: str | None = None,
    extra: Sequence[str] = (),
    cues: Sequence[str] | None = None,
) -> "LabelReader":
    """As `load`, for a caller that will have single files read again."""
    source = Path(os.path.normpath(Path(path).absolute()))
    if not source.exists():
        raise HybridError(f"{path}: there is no such file or folder.")
    names, findings = Names(vocabulary, rename or {}, extra), list[LabelProblem]()
    root = source if source.is_dir() else source.parent
    if source.suffix.lower() in _TABLES and source.is_file():
        entries = read_listing(source, names, findings, group=group)
        images, own = list(filter(os.path.isfile, entries)), list[Path]()
    else:
        if root != source and root.name.casefold() in ROLES:
            root = root.parent
        images, own = _walk(root, names)
        own = own if source.is_dir() else [source]
        entries = _respelt(_listing_of(root, names, findings, group), images)
    for image in sorted(entries.keys() - set(images)):
        message = f"{entries[image].where}: there is no image {image}. Correct the path."
        findings.append(LabelProblem("error", "missing", message))

    files = DrawingFiles(images, findings)
    near = _near(images, root) if source.is_dir() or not own else []
    for file, is_own in (dict.fromkeys(near, False) | dict.fromkeys(own, True)).items():
        files.add(file, own=is_own)
    wanted = files.drawings if own == [source] else files.sizes
    return LabelReader(files, names, root, cues, {image: entries.get(image) for image in wanted})


def _walk(root: Path, names: Names) -> tuple[list[Path], list[Path]]:
    """The images under a folder, and the files that may annotate them."""
    files = find_images([root], suffixes=SUFFIXES | _DOCUMENTS)
    pictures, homed, others = list[Path](), list[Path](), list[Path]()
    for file in files:
        folders = [name for name in file.relative_to(root).parts[:-1] if not names.is_class(name)]
        if file.suffix.lower() in _DOCUMENTS or any(map(is_label_folder, folders)):
            others.append(file)
        else:
            (homed if folders and folders[0] in IMAGE_FOLDERS else pictures).append(file)
    # Where the images have a folder of their own, the folders beside it hold previews and the like.
    index = ImageIndex(homed or pictures)
    masks = {file for file in index.images if has_mask_name(file) and index.beside(file)}
    others = [file for file in others if file.suffix.lower() in _DOCUMENTS | {".png"}]
    return [file for file in index.images if file not in masks], [*others, *sorted(masks)]


def _near(images: list[Path], root: Path) -> Iterable[Path]:
    folders, listed = {image.parent for image in images}, set(images)
    for file in [*files_near(images), *sorted(root.glob("*.json"))]:
        is_mask = file.suffix.lower() == ".png" and (
            file.parent not in folders or has_mask_name(file)
        )
        if file not in listed and (is_mask or file.suffix.lower() in _DOCUMENTS):
            yield file


def _listing_of(
    root: Path, names: Names, findings: list[LabelProblem], group: str | None
) -> dict[Path, ListedImage]:
    """The folder's rows of the nearest labels.csv, which may also list its neighbours."""
    for folder in (root, *root.parents[:2]):
        if (folder / LISTING).is_file() and (folder == root or _is_part(root, folder, names)):
            entries = read_listing(folder / LISTING, names, findings, group=group)
            return {image: entry for image, entry in entries.items() if image.is_relative_to(root)}
    if group:
        raise HybridError(f'{root}: there is no {LISTING} to read the column "{group}" from.')
    return {}


def _respelt(entries: dict[Path, ListedImage], images: list[Path]) -> dict[Path, ListedImage]:
    """A row may spell its image's name in another case, or store its accents another way."""
    present, unlisted = set(images), {folded(each): each for each in images if each not in entries}
    return {
        image if image in present else unlisted.pop(folded(image), image): entry
        for image, entry in entries.items()
    }


def _is_part(root: Path, above: Path, names: Names) -> bool:
    first = root.relative_to(above).parts[0]
    return bool(split_name(first) or first.casefold() in ROLES or names.label(first))


class LabelReader:
    """Puts an image's row, folders and drawings together, and keeps the names it did not know."""

    def __init__(
        self,
        files: DrawingFiles,
        names: Names,
        root: Path,
        cues: Sequence[str] | None,
        images: Mapping[Path, ListedImage | None],
    ) -> None:
        self.files, self.names, self.root, self.images = files, names, root, images
        self._cues_given = cues is not None
        self.marked = set(cues or ())  # the cues that a stroke of background speaks of
        self._unknown: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        self._drawn: dict[str, set[str]] = defaultdict(lambda: set(cues or ()))
        for drawings in files.drawings.values():
            for filed in drawings:
                self._note_cues(filed)

    def dataset(self) -> Dataset:
        """Every image's annotation, and what was wrong with the files."""
        annotations = tuple(filter(None, map(self.annotation, self.images)))
        findings = dict.fromkeys([*self.files.findings, *self._unknown_names()])
        return Dataset(annotations, tuple(findings))

    def read_again(self, image: Path, file: Path) -> None:
        """Take in a change to one of the image's files."""
        self.files.add_again(image, file)
        for filed in self.files.drawings[image]:
            self._note_cues(filed)

    def annotation(self, image: Path) -> Annotation | None:
        """None for an image that its flags leave out."""
        entry = self.images[image] or ListedImage(str(image))
        split = [self._split(filed) for filed in self.files.drawings.get(image, [])]
        drawings = [filed for filed, _ in split]
        flags = [flag for filed in drawings for flag, on in filed.drawing.flags.items() if on]
        if IGNORE in flags:
            return None
        shapes, finished = self._merged([filed for filed, strokes in split if not strokes])
        absent = tuple(shape for _, strokes in split if strokes for shape in strokes.absent)
        for filed, strokes in split:
            if strokes:
                shapes, finished = shapes + tuple(self._shapes(filed)), finished | strokes.finished
        cues = finished | {shape.cue for shape in (*shapes, *absent)}
        if exclusive((*shapes, *absent)):
            cues |= self.marked
        cues -= {IGNORE, NOTHING}
        labels, stated = self._flagged(flags, image)
        observed = {each.name for each in self.names.variables if each.kind in ("cue", "category")}
        inside = image.is_relative_to(self.root)
        folders = image.relative_to(self.root).parts[:-1] if inside else ()
        splits = (split_name(name) for name in folders if not self.names.is_class(name))
        return Annotation(
            image,
            self.files.sizes[image],
            self._label(image, entry, labels, folders),
            {name: value for name, value in stated.items() if name in observed} | entry.facts,
            {name: value for name, value in stated.items() if name not in observed} | entry.given,
            shapes,
            tuple(sorted(cues)),
            tuple(filed.file for filed in drawings),
            entry.group,
            entry.split or next(filter(None, splits), None),
            entry.model_labelled
            or MODEL_LABELLED in map(flag_key, flags)
            or any(shape.model_labelled for shape in shapes),
            tuple(sorted(cues - finished)),
            absent,
        )

    def _split(self, filed: FiledDrawing) -> tuple[FiledDrawing, Strokes | None]:
        drawing, strokes = split_strokes(filed.drawing, self.names)
        return replace(filed, drawing=drawing), strokes

    def _note_cues(self, filed: FiledDrawing) -> None:
        """A stroke of a new cue does not make that cue absent from the files that are finished."""
        if self._cues_given or filed.drawing.only is not None:
            return
        filed, strokes = self._split(filed)
        drawn = {shape.cue for shape in self._shapes(filed)}
        self.marked |= drawn - set(self.names.extra)
        if not strokes:
            self._drawn[filed.form] |= drawn

    def _unknown_names(self) -> Iterable[LabelProblem]:
        advice = {
            "label": ("Its areas count as unlabelled.", self.names.cues),
            "class": ("Its images have no class.", self.names.classes),
            "flag": ("It was not read.", self.names.classes),
        }
        for (kind, name), places in self._unknown.items():
            effect, known = advice[kind]
            more = f" and {len(places) - 1} more" if len(places) > 1 else ""
            quoted = json.dumps(name[:100], ensure_ascii=False)
            hint = suggest(name, known) if known else ""
            message = f"{next(iter(places))}{more}: unknown {kind} {quoted}. {effect} {hint}"
            yield LabelProblem("warning", f"unknown_{kind}", message.strip())

    def _shapes(self, filed: FiledDrawing) -> list[Shape]:
        ticked = {flag_key(flag) for flag, on in filed.drawing.flags.items() if on}
        shapes = []
        for shape in filed.drawing.shapes:
            cue = self.names.cue(shape.label, in_mask=filed.form == "mask")
            if cue is None:
                self._unknown["label", shape.label][str(filed.file)] = None
            if cue != NOTHING and (cue or filed.drawing.only is None):
                doubt = set() if shape.flags & set(CERTAINTIES) else ticked & set(CERTAINTIES)
                shapes.append(replace(shape, cue=cue or IGNORE, flags=shape.flags | doubt))
        return shapes

    def _merged(self, drawings: list[FiledDrawing]) -> tuple[tuple[Shape, ...], set[str]]:
        """Where one file outlines a cue and another only boxes it, the outline stands."""
        by_file = [self._shapes(filed) for filed in drawings]
        outlined = [{shape.cue for shape in each if shape.kind != "box"} for each in by_file]
        anywhere = set().union(*outlined)
        shapes = tuple(
            shape
            for each, own in zip(by_file, outlined, strict=True)
            for shape in each
            if shape.cue in own or shape.cue not in anywhere
        )
        cues = {shape.cue for shape in shapes}.union(
            *(self._drawn[filed.form] for filed in drawings if filed.drawing.only is None)
        )
        return shapes, cues

    def _flagged(self, flags: list[str], image: Path) -> tuple[list[str], dict[str, str]]:
        labels, facts = [], {}
        for flag in flags:
            if flag_key(flag) in (*CERTAINTIES, CHECKED, MODEL_LABELLED):
                continue
            if label := self.names.label(flag):
                labels.append(label)
            elif fact := self.names.fact(flag):
                facts[fact[0]] = fact[1]
            else:
                self._unknown["flag", flag][str(image)] = None
        return list(dict.fromkeys(labels)), facts

    def _label(
        self, image: Path, entry: ListedImage, flagged: list[str], folders: Sequence[str]
    ) -> str | None:
        """A row says more than a flag, and a flag more than a folder."""
        if entry.label:
            if (label := self.names.label(entry.label)) is None:
                self._unknown["class", entry.label][entry.where] = None
            return label
        if len(flagged) > 1:
            message = f"{image}: it is flagged as {' and '.join(flagged)}. Tick one class."
            self.files.findings.append(LabelProblem("error", "two_classes", message))
            return None
        plain = [name for name in folders if not split_name(name) and name.casefold() not in ROLES]
        named = [*reversed(folders)] if self.names.vocabulary else plain
        if self.names.vocabulary and not plain and image.parent == self.root:
            named = [self.root.name]
        label = next(filter(None, [*flagged, *map(self.names.label, named)]), None)
        if label is None and plain and not entry.facts and not self.files.drawings.get(image):
            self._unknown["class", plain[0]][str(image)] = None
        return label
