"""One domain being taught: its pictures, and the maps that follow what is drawn on them."""

import hashlib
import re
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from secrets import token_hex
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from hybrid.annotations import Annotation
from hybrid.annotations.loading import LabelReader, read_labels
from hybrid.annotations.marking import Area, Marks, canvas_size, enlarged
from hybrid.annotations.model import fitted
from hybrid.classification.domain import Domain
from hybrid.classification.observing import observe
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.files import write
from hybrid.images.encode import to_png
from hybrid.images.find import SUFFIXES
from hybrid.images.picture import Picture
from hybrid.images.read import read_image
from hybrid.perception.view import WHOLE, in_whole
from hybrid.review.session import DISPLAY_SIDE, ReviewSession
from hybrid.review.teaching.jobs import BackgroundJob
from hybrid.review.teaching.pictures import PictureSet, key_of
from hybrid.review.teaching.strokes import SentStroke
from hybrid.review.teaching.workspace import images_in
from hybrid.runs import queue
from hybrid.runs.outlines import outline_folder
from hybrid.training.live import LiveLearner
from hybrid.training.recipe import Data, Recipe, located, read_recipe

MAP_SIDE = 512
MAPS_KEPT = 8  # that tabs have been shown, and may accept

T = TypeVar("T")
R = TypeVar("R")
MapSource = Literal["marks", "model"]


@dataclass(frozen=True)
class ShownMap:
    """Where each cue is thought to be. `id` names it when a person accepts it."""

    id: str
    key: str
    areas: Mapping[str, Area]


class DrawingSession:
    """In a workspace the pictures are the recipe's. In a run they are copies of its records'."""

    def __init__(self, session: ReviewSession, name: str) -> None:
        self.session, self.name, self.job = session, name, BackgroundJob()
        self._pictures, self._read_for = PictureSet([]), object()
        self._live, self._fitted = LiveLearner(), object()
        self._reading, self._fitting = threading.Lock(), threading.Lock()
        self._shown: OrderedDict[str, ShownMap] = OrderedDict()
        self._decoded = lru_cache(4)(_decoded)

    @property
    def domain(self) -> Domain:
        """As its files are now."""
        return self.session.domain(self.name)

    @property
    def cues(self) -> list[str]:
        """Those that can be drawn."""
        return [cue.name for cue in self.domain.vocabulary.of_kind("cue")]

    @property
    def recipe(self) -> Recipe:
        """What to learn from. A run learns from its own outlines."""
        if not self.session.is_workspace:
            return Recipe(data=[Data(path=str(outline_folder(self.session.run, self.name)))])
        return located(read_recipe(self.domain.files.recipe), self.domain.files.root)

    @property
    def corrects(self) -> bool:
        """Whether marks go to improve the saved model, and not to make one from nothing."""
        adapts = not self.session.is_workspace or bool(self.recipe.start)
        return adapts and self.domain.model.is_file()

    @property
    def pictures(self) -> PictureSet:
        """They are read again when the cues change, or after `look_again`."""
        with self._reading:
            if self._read_for != (cues := self.cues):
                self._pictures.read(self._readers())
                self._read_for = cues
        return self._pictures

    def look_again(self) -> None:
        """Pictures may have come or gone."""
        self._read_for = None

    def picture(self, key: str) -> Picture:
        """At a size for the screen."""
        return self._decoded(self.pictures.image(key))

    def add_picture(self, content: bytes, name: str) -> str:
        """Keep an image file with the others, unless it is there already. Returns its key."""
        if not self.recipe.data:
            raise UsageError(f"{self.domain.files.recipe} names no folder under [[data]].")
        path = stored_picture(Path(self.recipe.data[0].path), content, name)
        self.look_again()
        return key_of(path)

    def add_record(self, id: int) -> str:
        """The key of a record's picture, which is copied when it is first drawn on."""
        if self.session.is_workspace:
            name = PureWindowsPath(self.session.run.entry(id).record.image or "").stem
            return self.add_picture(to_png(self.session.picture(id)), f"{name}.png")
        if not (path := outline_folder(self.session.run, self.name) / f"{id}.png").is_file():
            write(path, to_png(self.session.picture(id)))
            self.look_again()
        return key_of(path)

    def record_of(self, key: str) -> int | None:
        """The id of the run's record that a picture is a copy of, while the run has it."""
        stem = self.pictures.image(key).stem
        if self.session.is_workspace or not stem.isdecimal():
            return None
        return (
            int(stem)
            if self.session.run.query("SELECT 1 FROM records WHERE id = ?", (stem,))
            else None
        )

    def draw(self, key: str, stroke: SentStroke) -> None:
        """The stroke is on the disk when this returns."""
        if stroke.cue and stroke.cue not in self.cues:
            raise UsageError(f'There is no cue "{stroke.cue}" now. Load the page again.')
        area = stroke.area(self.picture(key), self.pictures.annotation(key).size)
        self.pictures.change(key, lambda marks: stroke.applied(marks, area))

    def finish(self, key: str, *, finished: bool) -> None:
        """Say whether all that is not marked is free of the cues."""
        cues = self.cues
        self.pictures.change(
            key, lambda marks: marks.finished(cues).checked() if finished else marks.finished(())
        )

    def accept(self, key: str, map_id: str) -> None:
        """Make a map that a person has seen their own marks, and finish the picture."""
        if (shown := self._shown.get(map_id)) is None or shown.key != key:
            raise UsageError("That map is out of date. Load the page again.")
        cues, annotation = self.cues, self.pictures.annotation(key)
        known = annotation.maps(canvas_size(annotation.size))

        def accepted(marks: Marks) -> Marks:
            for cue, area in shown.areas.items():
                open_area = area & np.isnan(known[cue]) if cue in known else area
                marks = marks.painted(open_area, cue, alone=False)
            return marks.finished(cues).checked()

        self.pictures.change(key, accepted)

    def map_of(self, key: str, source: MapSource) -> ShownMap:
        """The maps, as the picture's own strokes correct them."""
        annotation = self.pictures.annotation(key)
        maps = self._learnt(self._live.maps, annotation) if source == "marks" else self._saved(key)
        said, areas = annotation.maps(fitted(annotation.size, MAP_SIDE)), {}
        for cue in filter(maps.__contains__, self.cues):
            areas[cue] = enlarged(maps[cue], annotation.size)
            if cue in annotation.partial:
                areas[cue] |= enlarged((said[cue] == 1).astype(np.float32), annotation.size)
                areas[cue] &= ~enlarged((said[cue] == 0).astype(np.float32), annotation.size)
        shown = ShownMap(token_hex(8), key, areas)
        self._shown[shown.id] = shown
        if len(self._shown) > MAPS_KEPT:
            self._shown.popitem(last=False)
        return shown

    def most_useful(self, but: set[str]) -> str | None:
        """The picture without marks that would teach most. In a run, it is the queue's first."""
        pictures = self.pictures.all()
        if not self.session.is_workspace:
            return self._first_in_queue({k for k, each in pictures.items() if each.cues} | but)
        left = [each for key, each in pictures.items() if not each.cues and key not in but]
        if left and any(each.shapes for each in pictures.values()):
            left = self._learnt(self._live.most_useful, left)
        return key_of(left[0].image) if left else None

    def _learnt(self, ask: Callable[[T], R], subject: T) -> R:
        """The learner's answer, once it has seen all that people have marked."""
        with self._fitting:
            drawn = [it for it in self.pictures.all().values() if it.cues]
            if self._fitted != (marked := (drawn, self.cues)):
                self._live.fit(*marked)
                self._fitted = marked
            return ask(subject)

    def _saved(self, key: str) -> dict[str, NDArray[np.float32]]:
        """The whole picture's maps, in which a close look's take the place of their part."""
        detector, picture, id = self.domain.detector, self.picture(key), self.record_of(key)
        seen = self.session.case(id) if id else observe(detector, picture, vouched=True)
        if not (seen.observation and seen.view):
            return {}
        maps, frame = dict(seen.observation.maps), seen.view.frame
        if frame == WHOLE:
            return maps
        size = fitted(self.pictures.all()[key].size, MAP_SIDE)
        inside = in_whole(np.ones((1, 1), np.float32), frame, size) > 0
        whole = detector.observe(detector.view(picture, inverted=seen.view.inverted)).maps
        return {
            cue: np.where(inside, in_whole(close, frame, size), in_whole(whole[cue], WHOLE, size))
            for cue, close in maps.items()
        }

    def _first_in_queue(self, but: set[str]) -> str | None:
        folder, after = outline_folder(self.session.run, self.name), None
        while True:
            page = queue.page(self.session.run, after=after)
            for entry in page.entries:
                is_new = key_of(folder / f"{entry.id}.png") not in but
                if is_new and entry.record.facts and entry.record.domain == self.name:
                    return self.add_record(entry.id)
            if not (after := page.next):
                return None

    def _readers(self) -> list[LabelReader]:
        recipe, vocabulary = self.recipe, self.domain.vocabulary
        extra = list(filter(None, [recipe.region]))
        cues = None if self.session.is_workspace else self.cues
        return [
            read_labels(entry.path, vocabulary, rename=entry.rename, extra=extra, cues=cues)
            for entry in recipe.data
            if not entry.unusable and (Path(entry.path).is_file() or images_in(Path(entry.path)))
        ]


class DrawingSessions:
    """One for each domain that is taught while the app runs."""

    def __init__(self, session: ReviewSession) -> None:
        self.session, self._drawings = session, dict[str, DrawingSession]()

    def of(self, domain: str = "") -> DrawingSession:
        """Without a name, that of the workspace's domain or of the run's first."""
        own = self.session.about["domain"] if self.session.is_workspace else self.session.names[0]
        name = self.session.domain(domain or own).name
        return self._drawings.get(name) or self._drawings.setdefault(
            name, DrawingSession(self.session, name)
        )


def stored_picture(folder: Path, content: bytes, name: str) -> Path:
    """Write an uploaded image into the folder, under a name like its own that no other has."""
    given = PureWindowsPath(name)
    try:
        read_image(content, at_least=32)
    except HybridError as error:
        raise UsageError(str(error).replace("The image", given.name, 1)) from error
    if given.suffix.lower() not in SUFFIXES or folder.is_file():
        raise UsageError(f"{given.name} cannot be kept in {folder}. Copy it there yourself.")
    stem = re.sub(r"[^\w-]+", "_", given.stem).strip("_")[:100] or "picture"
    path = folder / f"{stem}{given.suffix}"
    if any(folder.glob(f"{stem}.*")) and not (path.is_file() and path.read_bytes() == content):
        path = path.with_stem(f"{stem}-{hashlib.sha256(content).hexdigest()[:8]}")
    write(path, content)
    return path


def _decoded(image: Path) -> Picture:
    return Annotation(image, (0, 0)).picture(at_least=DISPLAY_SIDE)
