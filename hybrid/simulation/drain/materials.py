"""What scenes are made of: drawn tiles, and photographs where a folder of them is given."""

import json
import tomllib
import zlib
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image

from hybrid.core.errors import HybridError
from hybrid.simulation.drain import foliage
from hybrid.simulation.drain.textures import DRAWN, Pixels, Texture, above

Split = Literal["all", "train", "held_out"]
TILES = 24  # drawn variants of each surface
REAL_SHARE = 0.6
LONGEST = 512


@dataclass(frozen=True)
class Photo:
    """A real picture and its maps, in which NaN is unlabelled."""

    pixels: Pixels
    maps: dict[str, NDArray[np.float16]]


class Materials:
    """`train` and `held_out` share no photograph and no drawn tile."""

    def __init__(self, folder: Path | None, split: Split) -> None:
        if folder is not None and not (folder / "materials").is_dir():
            raise HybridError(
                f"{folder} has no materials folder. It needs materials/leaves, materials/mud, "
                "materials/pavement or materials/plastic, with pictures of each."
            )
        self._folder = folder
        self._split = split
        self._drawn: dict[tuple[str, int], Texture] = {}
        self._catalogue = tomllib.loads(
            Path(__file__).with_name("catalogue.toml").read_text("utf-8")
        )

    def texture(self, rng: Generator, kind: str, metres: float) -> Texture:
        """A tile that spans about `metres`."""
        real = self._textures[kind]
        if real and rng.random() < REAL_SHARE * min(len(real) / 4, 1):
            texture = real[rng.integers(len(real))]
        else:
            key = kind, int(rng.integers(TILES)) + TILES * (self._split == "held_out")
            if key not in self._drawn:
                tile = (DRAWN | {"leaves": foliage.carpet})[kind](np.random.default_rng(key[1]))
                self._drawn[key] = Texture.of(tile, 1, square=kind == "pavement")
            texture = self._drawn[key]
        return replace(texture, metres=texture.metres * metres * rng.lognormal(0, 0.25))

    @cached_property
    def sprigs(self) -> list[Pixels]:
        """RGBA twigs in leaf."""
        found = [
            _read(path, 192, alpha=True) for path in self._files("materials/leaves", (".png",))
        ]
        return [each for each in found if each[..., 3].min() == 0]

    @cached_property
    def litter(self) -> list[Pixels]:
        """RGBA cut-outs of bottles, cups and wrappers."""
        cut = [_cut_out(pixels) for pixels in self._still_lifes]
        for path, mask in self._litter_masks.items():
            pixels = _read(path, LONGEST)
            count, parts = cv2.connectedComponents(mask)
            cut += [_crop(pixels, np.uint8(255) * (parts == i)) for i in range(1, count)]
        return [each for each in cut if each is not None]

    @cached_property
    def roads(self) -> list[Photo]:
        """Real ground that has no drain."""
        skipped = self._catalogue["indoors"] + self._catalogue["with_grate"]
        paths = self._files("potholes/images") + list(self._litter_masks)
        return [self._label(path) for path in paths if path.stem not in skipped]

    @cached_property
    def gullies(self) -> list[Photo]:
        """Real grates from above. Only the middle is surely grate, so its rim is unlabelled."""
        photos = []
        for path in self._files("aerial"):
            if path.stem in self._catalogue["gullies"]:
                pixels = _read(path, LONGEST)
                y, x = np.indices(pixels.shape[:2]) / len(pixels) - 0.5
                reach = np.hypot(x, y)
                grate = np.select([reach < 0.075, reach < 0.17], [1, np.nan]).astype(np.float16)
                leaves = np.where(reach < 0.075, 0, np.nan).astype(np.float16)
                maps = dict.fromkeys(("mud", "plastic_bottle", "water"), np.zeros_like(grate))
                maps |= {"grate": grate, "outline": grate, "leaves": leaves}
                photos.append(Photo(pixels, maps))
        return photos

    @cached_property
    def indoors(self) -> list[Pixels]:
        rooms = [path for path in self._litter_masks if path.stem in self._catalogue["indoors"]]
        return [_read(path, LONGEST) for path in rooms] * 8 + self._still_lifes

    @cached_property
    def _still_lifes(self) -> list[Pixels]:
        return [_read(path, 224) for path in self._files("materials/plastic")]

    @cached_property
    def _textures(self) -> dict[str, list[Texture]]:
        textures = defaultdict(list)
        for kind in ("leaves", "mud", "pavement"):
            for path in self._files(f"materials/{kind}"):
                filed = self._catalogue["refiled"].get(path.stem, kind)
                tile = Texture.of(_read(path, LONGEST), 1.4, square=filed == "pavement")
                textures[filed].append(tile)
        for path in self._files("potholes/images") + self._files("litter"):
            for kind, boxes in self._catalogue["boxes"].items():
                if path.stem in boxes:
                    pixels = _read(path, 2 * LONGEST)
                    patch = pixels[_box(boxes[path.stem], pixels)]
                    textures[kind].append(Texture.of(_repeating(patch), 1.2))
        return textures

    @cached_property
    def _litter_masks(self) -> dict[Path, Pixels]:
        if not (paths := {path.name: path for path in self._files("litter")}):
            return {}
        coco = json.loads(next(iter(paths.values())).with_name("annotations.json").read_bytes())
        masks = {}
        for image in coco["images"]:
            if path := paths.get(image["file_name"]):
                mask = np.zeros((image["height"], image["width"]), np.uint8)
                for shape in coco["annotations"]:
                    for polygon in shape["segmentation"] * (shape["image_id"] == image["id"]):
                        cv2.fillPoly(mask, [np.reshape(polygon, (-1, 2)).astype(np.int32)], 255)
                masks[path] = above(_shrink(mask, LONGEST), 127)
        return masks

    def _label(self, path: Path) -> Photo:
        pixels = _read(path, LONGEST)
        maps = {}
        for cue, stems in self._catalogue["unlabelled"].items():
            maps[cue] = np.full(pixels.shape[:2], np.nan if path.stem in stems else 0, np.float16)
        for kind, boxes in self._catalogue["boxes"].items():
            for cue in maps if path.stem in boxes else ():
                maps[cue][_box(boxes[path.stem], pixels)] = cue == kind
        for cue in maps if path in self._litter_masks else ():
            maps[cue][self._litter_masks[path] > 0] = cue == "plastic_bottle"
        return Photo(pixels, maps)

    def _files(self, folder: str, suffixes: tuple[str, ...] = (".jpg", ".jpeg")) -> list[Path]:
        found = self._folder.glob(folder + "/[!.]*") if self._folder else ()
        paths = sorted(path for path in found if path.suffix.lower() in suffixes)
        if self._split == "all":
            return paths
        return [path for path in paths if self._held_out(path) == (self._split == "held_out")]

    def _held_out(self, path: Path) -> bool:
        by_lot = path.parent.name == "plastic" and zlib.crc32(path.stem.encode()) % 4 == 0
        return by_lot or path.stem in self._catalogue["held_out"]


def _read(path: Path, longest: int, *, alpha: bool = False) -> Pixels:
    try:
        with Image.open(path) as image:
            return _shrink(np.asarray(image.convert("RGBA" if alpha else "RGB")), longest)
    except OSError as error:
        raise HybridError(
            f"{path} is not a picture ({error}). Move it out of the folder."
        ) from error


def _shrink(pixels: Pixels, longest: int) -> Pixels:
    scale = min(longest / max(pixels.shape[:2]), 1)
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _box(percent: list[int], pixels: Pixels) -> Any:
    left, top, right, bottom = np.multiply(percent, pixels.shape[1::-1] * 2) // 100
    return np.s_[top:bottom, left:right]


def _repeating(patch: Pixels) -> Pixels:
    """A square tile, filled by mirroring the patch."""
    patch = _shrink(patch, LONGEST)
    side = min(2 * max(patch.shape[:2]), LONGEST)
    for axis in (0, 1):
        pairs = round(side / patch.shape[axis] / 2)
        patch = np.concatenate([patch, np.flip(patch, axis)] * pairs or [patch], axis)
    return cv2.resize(patch, (side, side))


def _cut_out(pixels: Pixels) -> Pixels | None:
    """The object on a plain background, found by its edges. None if it fills the frame."""
    edges = cv2.Canny(cv2.GaussianBlur(pixels, (0, 0), 1), 25, 60)
    closed = cv2.morphologyEx(edges, cv2.MORPH_CLOSE, np.ones((13, 13), np.uint8))
    contours, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return None
    contour = max(contours, key=cv2.contourArea)
    area = cv2.contourArea(contour)
    if not 0.7 * cv2.contourArea(cv2.convexHull(contour)) < area < 0.55 * edges.size:
        return None
    return _crop(pixels, cv2.fillPoly(np.zeros_like(edges), [contour], 255))


def _crop(pixels: Pixels, mask: Pixels) -> Pixels | None:
    x, y, width, height = cv2.boundingRect(mask)
    if max(width, height) < 36:
        return None
    return _shrink(np.dstack([pixels, mask])[y : y + height, x : x + width], 128)
