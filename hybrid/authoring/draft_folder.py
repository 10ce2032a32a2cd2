"""A folder of drafts, numbered so that labelme shows them in our order.

A draft joins the user's labels only once a person has saved it, so the model is never trained
on its own unchecked guesses. The folder outlives a crash, and is collected on the next run.
"""

import hashlib
import json
import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hybrid.annotations.documents import read_json, reading
from hybrid.annotations.labelme import write_document, write_labelme
from hybrid.annotations.shapes import CHECKED, MODEL_LABELLED
from hybrid.authoring.drafts import DraftAnnotation
from hybrid.authoring.routes import route
from hybrid.core.errors import HybridError
from hybrid.core.files import write
from hybrid.core.formats import check_format

FOLDER = ".drafts"
FORMAT = 1
_MANIFEST = "drafts.txt"  # JSON; under this name labelme cannot take it for a label file


def label_file(image: Path, out: Path | None) -> Path:
    """Where labelme keeps an image's labels."""
    return (out or image.parent) / f"{image.stem}.json"


def fill(queue: Path, drafts: Sequence[DraftAnnotation], out: Path | None) -> None:
    entries = []
    queue.mkdir(exist_ok=True)
    for rank, draft in enumerate(drafts, 1):
        image = draft.annotation.image.absolute()
        write(copy := queue / f"{rank:04d}-{image.name}", image.read_bytes())
        file, size = label_file(copy, None), draft.annotation.size
        write_labelme(file, draft.shapes, image=copy.name, size=size, flags={MODEL_LABELLED: True})
        target = label_file(image, out).absolute()
        entries.append(
            {"draft": file.name, "sha256": _digest(file), "image": str(image), "to": str(target)}
        )
    write(queue / _MANIFEST, json.dumps({"format": FORMAT, "drafts": entries}, indent=1))


def in_use(queue: Path) -> AbstractContextManager[Any]:
    """Held while labelme has the drafts open, so that no other run takes them away."""
    return FileLock(queue / "lock", timeout=0) if queue.is_dir() else nullcontext()


def collect(queue: Path) -> int:
    """Move the drafts that were edited to their images, and drop the rest. Returns how many."""
    try:
        with in_use(queue):
            pass
    except Timeout:
        raise HybridError(f"{queue}: these drafts are open in labelme. Close it first.") from None
    manifest, moved = queue / _MANIFEST, 0
    if manifest.is_file():
        with reading(manifest, "a list of drafts"):
            stored = read_json(manifest)
            check_format(stored["format"], FORMAT, manifest)
            for entry in stored["drafts"]:
                file = queue / entry["draft"]
                if file.is_file() and _digest(file) != entry["sha256"]:
                    _adopt(file, Path(entry["image"]), Path(entry["to"]))
                    moved += 1
    if queue.is_dir():
        shutil.rmtree(queue)
    return moved


def _adopt(file: Path, image: Path, target: Path) -> None:
    document: dict[str, Any] = read_json(file)
    document["imagePath"] = route(image, target.parent)
    if document["flags"].get(CHECKED):
        for marked in (document, *document["shapes"]):
            marked["flags"].pop(MODEL_LABELLED, None)
    if not image.is_file() or (target.exists() and read_json(target) != document):
        raise HybridError(
            f"{file}: this edited draft cannot become {target}, as that exists or its image has "
            "gone. Move or delete the draft, then run this again."
        )
    write_document(target, document)
    file.unlink()


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
