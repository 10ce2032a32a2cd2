"""A folder of annotations per expert, matched up image by image."""

import filecmp
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from hybrid import annotations
from hybrid.annotations import Annotation
from hybrid.annotations.layout import ROLES
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.facts import Vocabulary

SAME_PICTURE = 8  # grey levels between two thumbnails: resizing and JPEG stay far below

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Panel:
    experts: Sequence[str]
    images: Mapping[str, Mapping[int, Annotation]]  # by name, then by the expert's place
    errors: Sequence[str]  # on files that were left out


def read_panel(
    folders: Sequence[Path],
    vocabulary: Vocabulary | None,
    *,
    extra: Sequence[str] = (),
) -> Panel:
    """A single folder is taken to hold the experts' folders. `extra` names maps that are no cue."""
    folders = _expert_folders(folders)
    said, errors = [], []
    for folder in folders:
        dataset = annotations.load(folder, vocabulary, extra=extra)
        for finding in dataset.findings:
            if finding.severity == "error":
                errors.append(finding.message)
            else:
                log.warning("%s", finding.message)
        labelled = [each for each in dataset if each.annotated or each.label or each.facts]
        if not labelled:
            cause = errors[-1] if errors else "Give one folder of annotations for each expert."
            raise HybridError(f"{folder}: no image in it has a label. {cause}")
        said.append(labelled)
    images: dict[str, dict[int, Annotation]] = {}
    for expert, named in enumerate(_named(said)):
        for name, annotation in named:
            images.setdefault(name, {})[expert] = annotation
    if all(len(each) == 1 for each in images.values()):
        raise HybridError(
            f"{folders[0]} and {folders[1]} have no image in common. Images are matched by their "
            "file names, so keep those the same for every expert."
        )
    experts = _shortest_names([folder.parts for folder in folders])
    return Panel(experts, dict(sorted(images.items())), errors)


def check_same_picture(said: Sequence[Annotation]) -> None:
    """Cameras reuse names, and opinions on two different pictures must not be fused."""
    first = said[0]
    for other in said[1:]:
        if other.image == first.image or filecmp.cmp(first.image, other.image, shallow=False):
            continue
        if np.abs(_thumbnail(first) - _thumbnail(other)).mean() > SAME_PICTURE:
            raise HybridError(
                f"{first.image} and {other.image} have one name but are different pictures. "
                "Rename one."
            )


def _thumbnail(annotation: Annotation) -> np.ndarray:
    grey = Image.fromarray(annotation.picture(at_least=64).pixels).convert("L")
    return np.asarray(grey.resize((32, 32), Image.Resampling.BOX), np.float32)


def _expert_folders(folders: Sequence[Path]) -> list[Path]:
    found = [folder.resolve() for folder in folders]
    if len(found) == 1:
        inside = sorted(found[0].glob("[!.]*/"))
        found = [each for each in inside if each.name.casefold() not in ROLES]
    if len(set(found)) < max(len(found), 2):
        raise UsageError(
            "Fusing needs a different folder for each of two or more experts. Name them all, "
            "or the one folder that holds them."
        )
    return found


def _named(said: Sequence[Sequence[Annotation]]) -> list[list[tuple[str, Annotation]]]:
    """An image's name is its stem, led by as many folders as any expert needs to tell it apart."""
    depths: Counter[str] = Counter()
    for labelled in said:
        alike: dict[str, list[Annotation]] = {}
        for each in labelled:
            alike.setdefault(each.image.stem.casefold(), []).append(each)
        for stem, several in alike.items():
            depths[stem] = max(depths[stem], _depth([_parts(each) for each in several]))
    spellings: dict[str, str] = {}

    def name(annotation: Annotation) -> str:
        written = "-".join(_parts(annotation)[-depths[annotation.image.stem.casefold()] :])
        return spellings.setdefault(written.casefold(), written)

    named = [[(name(each), each) for each in labelled] for labelled in said]
    for own in named:
        first: dict[str, Annotation] = {}
        for each_name, each in own:
            if (other := first.setdefault(each_name, each)) is not each:
                raise HybridError(f"{other.image} and {each.image} have one name. Rename one.")
    return named


def _parts(annotation: Annotation) -> tuple[str, ...]:
    folders = annotation.image.parent.parts[1:]
    return (*(each for each in folders if each.casefold() not in ROLES), annotation.image.stem)


def _shortest_names(paths: Sequence[Sequence[str]]) -> list[str]:
    depth = _depth(paths)
    return ["/".join(parts[-depth:]) for parts in paths]


def _depth(paths: Sequence[Sequence[str]]) -> int:
    """How many of their last parts tell the paths apart."""
    depths = range(1, max(map(len, paths)) + 1)
    return next((n for n in depths if len({tuple(p[-n:]) for p in paths}) == len(paths)), 1)
