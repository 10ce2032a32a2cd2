"""Open labelme on a folder, with a domain's names."""

import hashlib
import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hybrid.annotations import IGNORE, Annotation, load
from hybrid.annotations.shapes import CERTAINTIES, CHECKED
from hybrid.authoring import draft_folder
from hybrid.authoring.drafts import DraftAnnotation, least_certain_first
from hybrid.classification.domain import Domain
from hybrid.core.cache import cache_folder, locked
from hybrid.core.errors import HybridError, UsageError, require_extra
from hybrid.core.files import write
from hybrid.core.parallel import Report
from hybrid.images.find import find_images
from hybrid.training.recipe import Recipe, located, read_recipe


@dataclass(frozen=True)
class LabellingSession:
    """What labelme is to be opened on."""

    folder: Path
    arguments: list[str]
    drafts: Sequence[DraftAnnotation]
    recovered: int  # edited drafts that an earlier run had left


def prepare(
    domain: Domain,
    folder: Path | None = None,
    *,
    out: Path | None = None,
    prefill: int = 0,
    report: Report | None = None,
) -> LabellingSession:
    """`prefill` is how many of the least certain images to draft. `out` takes the label files."""
    recipe = read_recipe(domain.files.recipe) if domain.files.recipe.is_file() else Recipe()
    folder = folder or _training_folder(domain, recipe)
    _check_distinct(find_images([folder]), out)
    shown, drafts = folder, list[DraftAnnotation]()
    with locked(waiting := folder / draft_folder.FOLDER):
        recovered = draft_folder.collect(waiting)
        if prefill:
            left = _unannotated(domain, folder, out)
            drafts = least_certain_first(domain, left, report)[:prefill]
            draft_folder.fill(shown := waiting, drafts, out)
    arguments = [str(shown.absolute()), *_names(domain, recipe)]
    if out and not prefill:
        out.mkdir(parents=True, exist_ok=True)
        arguments += ["--output", str(out.absolute())]
    return LabellingSession(folder, arguments, drafts, recovered)


def find_labelme() -> list[str]:
    """On the PATH, as `uv tool` and pipx put it, or else in this environment."""
    if program := shutil.which("labelme"):
        return [program]
    require_extra("annotate", "labelme")
    return [sys.executable, "-m", "labelme"]


def open_labelme(program: Sequence[str], session: LabellingSession) -> int:
    """Wait until the person closes it. Returns how many drafts they edited."""
    with draft_folder.in_use(drafts := session.folder / draft_folder.FOLDER):
        finished = subprocess.run([*program, *session.arguments], capture_output=True, check=False)
    with locked(drafts):
        edited = draft_folder.collect(drafts) if session.drafts else 0
    if finished.returncode:
        said = finished.stderr.decode(errors="replace").strip()[-600:]
        raise HybridError(
            f"labelme stopped with status {finished.returncode}; what it had saved is kept. "
            f"It needs a desktop to show its window on.\n{said}"
        )
    return edited


def _training_folder(domain: Domain, recipe: Recipe) -> Path:
    paths = {Path(entry.path) for entry in located(recipe, domain.files.root).data}
    if len(paths) != 1 or not (folder := paths.pop()).is_dir():
        raise UsageError("Name the folder of images, as in: hybrid annotate photos")
    return folder


def _check_distinct(images: Sequence[Path], out: Path | None) -> None:
    owners: dict[Path, Path] = {}
    for image in images:
        if (other := owners.setdefault(draft_folder.label_file(image, out), image)) != image:
            raise HybridError(
                f"{other} and {image} would share one label file, {image.stem}.json. Rename one."
            )


def _unannotated(domain: Domain, folder: Path, out: Path | None) -> list[Annotation]:
    if not domain.detector.settings.maps:
        raise HybridError(
            f"The {domain.name} model draws no cues yet. Outline them in a few images without "
            "--prefill, and run `hybrid train`."
        )
    left = [
        each
        for each in load(folder, None)
        if (out or not each.annotated)
        and not draft_folder.label_file(each.image, out).exists()
        and each.image.suffix.lower() != ".json"
    ]
    if not left:
        raise HybridError(f"{folder}: every image has labels. Leave out --prefill to edit them.")
    return left


def _names(domain: Domain, recipe: Recipe) -> list[str]:
    """labelme's options that offer the cues as labels, and the classes and categories as flags."""
    vocabulary = domain.vocabulary
    classes = {name.casefold() for name in vocabulary.classes}
    labels = [cue.name for cue in vocabulary.of_kind("cue")] + list(filter(None, [recipe.region]))
    flags = [CHECKED, *vocabulary.classes] + [
        f"{category.name}={value}"
        for category in vocabulary.of_kind("category")
        for value in category.values
        if value.casefold() not in classes
    ]

    return [
        f"--labels={_listing([*labels, IGNORE])}",
        f"--flags={_listing(flags)}",
        f"--label-flags={json.dumps({'.*': CERTAINTIES})}",
        "--no-sort-labels",
    ]


def _listing(names: Sequence[str]) -> Path:
    """A file of names. Given as text, labelme tries a list as a path, and a long one crashes it."""
    text = "".join(f"{name}\n" for name in names)
    path = cache_folder() / "labelme" / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.txt"
    write(path, text)
    return path
