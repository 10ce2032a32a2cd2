"""The models and lessons that a learnt model came from, kept in a folder beside it.

A model names its own base, its predecessor and its lessons, so replacing that one file is the
only step that changes anything.
"""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hybrid.classification.domain import Domain
from hybrid.core.errors import HybridError
from hybrid.core.facts import Fact
from hybrid.core.files import replacing, write
from hybrid.core.formats import check_format
from hybrid.images.picture import Picture
from hybrid.perception.detector import Detector
from hybrid.training.adaptation.lessons import LabelledLook

FORMAT = 1
FOLDER = "learning"
NOTE = "learnt"  # the key of a model's `Lineage` among its notes on training
_PLAIN = ("inverted", "facts", "strength", "is_contact", "source")


@dataclass(frozen=True)
class Lineage:
    """Models are named by the start of their SHA-256."""

    base: str  # the model to which the corrections were added
    previous: str | None = None  # the model that this one replaced
    lessons: list[str] = field(default_factory=list)
    tuning: dict[str, Any] = field(default_factory=dict)  # how strongly each part was applied


def lineage_of(detector: Detector) -> Lineage:
    """A model that has learnt nothing is its own base."""
    note = detector.settings.training.get(NOTE)
    return Lineage(**note) if note else Lineage(name_of(detector))


def name_of(detector: Detector) -> str:
    """What a lineage calls this model."""
    return detector.sha256[:16]


def kept_model(domain: Domain, name: str | None) -> Path | None:
    """One of the models that the domain's own came from, if it is still there."""
    path = _file(domain.model, f"{name}.onnx")
    is_there = path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest()[:16] == name
    return path if is_there else None


def can_undo(domain: Domain) -> bool:
    """Whether the domain's model was learnt, and the one before it can be put back."""
    return domain.model.is_file() and bool(kept_model(domain, lineage_of(domain.detector).previous))


def put_back(domain: Domain) -> None:
    """Restore the model that the last learning replaced."""
    if not (previous := kept_model(domain, lineage_of(domain.detector).previous)):
        raise HybridError(f"There is no earlier model of {domain.name} to put back.")
    write(domain.model, previous.read_bytes())
    domain.close_detector()


def install(
    domain: Domain, model: bytes, lineage: Lineage, lessons: Mapping[str, LabelledLook]
) -> None:
    """Replace the domain's model, and keep only what it and its predecessor need."""
    earlier = lineage_of(domain.detector)
    if name_of(domain.detector) != lineage.previous:
        raise HybridError(f"{domain.model} was replaced meanwhile, and stays. Learn again.")
    write(_file(domain.model, f"{lineage.previous}.onnx"), domain.model.read_bytes())
    for key, lesson in lessons.items():
        if not (path := _file(domain.model, f"{key}.npz")).is_file():
            _write_lesson(path, lesson)
    write(domain.model, model)
    domain.close_detector()
    needed = {lineage.base, lineage.previous, earlier.base, *lineage.lessons, *earlier.lessons}
    for path in _file(domain.model, "any").parent.glob(f"{'[0-9a-f]' * 16}.*"):
        if path.stem not in needed:
            path.unlink()


def kept_lessons(domain: Domain, left_out: list[str]) -> dict[str, LabelledLook]:
    """What the domain's model has learnt already. A sentence on any lost is added to `left_out`."""
    keys, lessons = lineage_of(domain.detector).lessons, {}
    for key in keys:
        with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
            lessons[key] = _read_lesson(_file(domain.model, f"{key}.npz")).within(domain.vocabulary)
    if lost := len(keys) - len(lessons):
        folder = _file(domain.model, "any").parent
        left_out.append(f"{folder}: {lost} earlier lessons are missing or damaged.")
    return lessons


def _file(model: Path, name: str) -> Path:
    """A name comes from a model file, so it must not lead out of the folder."""
    return model.parent / FOLDER / model.stem / Path(name).name


def _write_lesson(path: Path, lesson: LabelledLook) -> None:
    about = {name: getattr(lesson, name) for name in _PLAIN} | {
        "format": FORMAT,
        "classes": lesson.classes,
        "maps": list(lesson.maps),
        "given": {name: asdict(fact) for name, fact in lesson.given.items()},
    }
    masks = {"valid": lesson.picture.valid, "region": lesson.region}
    arrays: dict[str, Any] = {name: each for name, each in masks.items() if each is not None}
    arrays |= {"pixels": lesson.picture.pixels, "maps": np.array([*lesson.maps.values()], "e")}
    with replacing(path) as scratch:
        np.savez_compressed(scratch, about=json.dumps(about), **arrays)


def _read_lesson(path: Path) -> LabelledLook:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        about = json.loads(str(stored["about"]))
        check_format(about["format"], FORMAT, path)
        return LabelledLook(
            Picture(stored["pixels"], stored.get("valid")),
            stored.get("region"),
            maps=dict(zip(about["maps"], stored["maps"].astype(np.float32), strict=True)),
            classes=tuple(about["classes"]),
            given={name: Fact(**fact) for name, fact in about["given"].items()},
            **{name: about[name] for name in _PLAIN},
        )
