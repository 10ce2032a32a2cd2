"""The pictures to draw on, with their labels as the files hold them."""

import hashlib
import os
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from hybrid.annotations import Annotation, LabelProblem
from hybrid.annotations.drawing_files import LABELME
from hybrid.annotations.labelme import write_document
from hybrid.annotations.loading import LabelReader
from hybrid.annotations.marking import Marks
from hybrid.core.cache import locked
from hybrid.core.errors import UsageError
from hybrid.core.files import write
from hybrid.workbench.draft import ChangedMeanwhile

UNDOS = 100  # of the last changes, in all pictures together


@dataclass(frozen=True)
class LabelChange:
    """A label file's content before and after. None is no file."""

    file: Path
    before: bytes | None
    after: bytes | None


def key_of(image: Path) -> str:
    """What stands for a picture in an address."""
    return hashlib.sha256(os.fsencode(image)).hexdigest()[:16]


class PictureSet:
    """Threads may share it. A label file is read again before it is shown or changed."""

    def __init__(self, readers: Sequence[LabelReader]) -> None:
        self._lock = threading.RLock()
        self._done: deque[LabelChange] = deque(maxlen=UNDOS)
        self._undone: dict[Path, list[LabelChange]] = defaultdict(list)
        self.read(readers)

    def read(self, readers: Sequence[LabelReader]) -> None:
        """Take these folders' pictures in place of the present ones. What can be undone stays."""
        datasets = [(reader, reader.dataset()) for reader in readers]
        with self._lock:
            self._readers = {key_of(it.image): reader for reader, each in datasets for it in each}
            self._annotations = {key_of(it.image): it for _, each in datasets for it in each}
            self.findings: list[LabelProblem] = [it for _, each in datasets for it in each.findings]

    def all(self) -> dict[str, Annotation]:
        """By key, in the order of their names."""
        with self._lock:
            return dict(self._annotations)

    def image(self, key: str) -> Path:
        """The picture's own file."""
        if (annotation := self._annotations.get(key)) is None:
            raise UsageError("That picture is no longer in the folder.")
        return annotation.image

    def annotation(self, key: str) -> Annotation:
        """One picture's labels, with whatever labelme has saved meanwhile."""
        with self._lock:
            file, reader = self._file(key), self._readers[key]
            known = set(reader.marked)
            reader.read_again(image := self._annotations[key].image, file)
            if reader.marked != known:  # a cue's first stroke gives other pictures more to say
                self._annotations |= {key_of(each.image): each for each in reader.dataset()}
            self._annotations[key] = reader.annotation(image) or self._annotations[key]
            return self._annotations[key]

    def change(self, key: str, edit: Callable[[Marks], Marks]) -> None:
        """The change is on the disk when this returns."""
        with self._lock:
            annotation, file = self.annotation(key), self._file(key)
            with locked(file):
                before = _content(file)
                marks = edit(Marks.open(file, annotation, self._readers[key].names))
                write_document(file, marks.document)
            if (after := _content(file)) != before:
                self._done.append(LabelChange(file, before, after))
                self._undone.pop(file, None)

    def undo(self, key: str, *, redo: bool = False) -> bool:
        """Take back the picture's last change, or make it again. False if there is none."""
        with self._lock, locked(file := self._file(key)):
            source, target = self._done, self._undone[file]
            stacks = (target, source) if redo else (source, target)
            change = next((each for each in reversed(stacks[0]) if each.file == file), None)
            if change is None:
                return False
            if _content(file) != change.after:
                raise ChangedMeanwhile(
                    f"{file} was changed by another program, and an undo would lose that. "
                    "Use the eraser instead."
                )
            if change.before is None:
                file.unlink()
            else:
                write(file, change.before)
            stacks[0].remove(change)
            stacks[1].append(LabelChange(file, change.after, change.before))
            return True

    def _file(self, key: str) -> Path:
        """The picture's labelme file. A new one never takes the place of any other file."""
        image, reader = self.image(key), self._readers[key]
        usual, spare = image.with_suffix(".json"), image.with_name(f"{image.name}.json")

        def own() -> list[Path]:
            return [it.file for it in reader.files.drawings[image] if it.form == LABELME]

        if not own():
            reader.read_again(image, usual)
        return own()[0] if own() else spare if usual.exists() else usual


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None
