"""Real outlined pictures for `few_outlines.py`, with and without each cue.

Most public sets show their cue in every picture, which makes its presence trivial. Squares are cut
from those at random, and kept so that about half hold a cue.
"""

import csv
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.annotations import Annotation, load

SMALLEST, LARGEST = 0.005, 0.5  # shares of a picture that a cue may cover


@dataclass(frozen=True)
class Outlined:
    scene: str
    pixels: NDArray[np.uint8]
    masks: dict[str, NDArray[np.bool_]]


def whole(annotation: Annotation, scene: str, cues: dict[str, list[str]]) -> Outlined:
    """`cues` gives the files' labels for each cue."""
    maps, nothing = annotation.maps(), np.zeros(annotation.size[::-1])
    masks = {cue: sum(maps.get(it, nothing) for it in labels) > 0.5 for cue, labels in cues.items()}
    return Outlined(scene, annotation.picture().pixels, masks)


def in_range(picture: Outlined) -> bool:
    return all(not it.any() or SMALLEST <= it.mean() <= LARGEST for it in picture.masks.values())


def squares(pictures: Iterable[Outlined], side: int, pairs: int = 1) -> Iterator[Outlined]:
    """From each picture, up to so many squares with a cue and as many without."""
    rng = np.random.default_rng(0)
    for picture in pictures:
        wanted = {True: pairs, False: pairs}
        for _ in range(60 * pairs):
            top, left = rng.integers(np.subtract(picture.pixels.shape[:2], side) + 1)
            part = np.s_[top : top + side, left : left + side]
            masks = {cue: mask[part] for cue, mask in picture.masks.items()}
            square = Outlined(picture.scene, picture.pixels[part], masks)
            shows = any(mask.any() for mask in masks.values())
            if wanted[shows] and in_range(square) and square.pixels.std() > 4:
                wanted[shows] -= 1
                yield square


def effigy(data: Path) -> Iterator[Outlined]:
    tiles = load(data / "sonar-effigy", None).annotations[::2]
    return squares((whole(a, a.image.name.split("_")[1], {"body": ["255"]}) for a in tiles), 160)


def potholes(data: Path) -> Iterator[Outlined]:
    photos = load(data / "drain/potholes", None)
    return squares((whole(a, a.image.name, {"pothole": ["pothole"]}) for a in photos), 256)


def litter(data: Path) -> Iterator[Outlined]:
    photos = load(data / "drain/litter", None)
    return squares((whole(a, a.image.name, {"litter": list(a.cues)}) for a in photos), 384, 3)


def seabed(data: Path) -> Iterator[Outlined]:
    cues = {"rock": ["127"], "ripple": ["255"]}
    sides = load(data / "seabed/nnsss", None)
    return squares((whole(a, a.image.name.split("-")[0], cues) for a in sides), 83, 8)


def terrain(data: Path) -> Iterator[Outlined]:
    pictures = load(data / "seabed/terrain", None).annotations[::2]
    cues = {"rock": ["3"], "shadow": ["4"]}
    # Pictures with near numbers come from one stretch of a line.
    return squares((whole(a, str(int(a.image.stem) // 10), cues) for a in pictures), 192)


def mines(data: Path) -> Iterator[Outlined]:
    with (data / "sonar-mines/frames.csv").open(encoding="utf-8") as file:
        scenes = {Path(row["image"]).name: row["scene"] for row in csv.DictReader(file)}
    frames = [each for each in load(data / "sonar-mines/train", None) if each.shapes][::2]
    cues = {"contact": ["milco", "nombo"]}
    return squares((whole(a, scenes[a.image.name], cues) for a in frames), 256)


def wrecks(data: Path) -> Iterator[Outlined]:
    """Whole pictures, one of each scene. The outlines are model-labelled."""
    with (data / "sonar/labels.csv").open(encoding="utf-8") as file:
        rows = {row["scene"]: row for row in csv.DictReader(file) if row["split"] == "train"}
    wanted = {True: 60, False: 60}
    for row in np.random.default_rng(0).permutation(np.array(list(rows.values()))):
        outline = data / "sonar-outlines" / f"{Path(row['image']).stem}.png"
        if wanted[outline.exists()] and (outline.exists() or row["label"] == "seafloor"):
            image = Image.open(data / "sonar" / row["image"]).convert("RGB")
            mask = Image.open(outline) if outline.exists() else Image.new("L", image.size)
            picture = Outlined(row["scene"], np.asarray(image), {"wreck": np.asarray(mask) > 0})
            if in_range(picture):
                wanted[outline.exists()] -= 1
                yield picture


SETS: dict[str, Callable[[Path], Iterator[Outlined]]] = {
    each.__name__: each for each in (effigy, potholes, litter, seabed, terrain, mines, wrecks)
}


def dealt(pictures: list[Outlined], count: int, seed: int) -> tuple[list[int], list[int]]:
    """The numbers of `count` pictures to learn from, and of all those of other scenes."""
    rng = np.random.default_rng(seed)
    scenes = rng.permutation(sorted({each.scene for each in pictures})).tolist()
    own = scenes[: len(scenes) // 2]
    pool = [i for i, each in enumerate(pictures) if each.scene in own]
    others = [i for i, each in enumerate(pictures) if each.scene not in own]
    return rng.permutation(pool)[:count].tolist(), others
