"""What each kind of scene holds, and the order in which it is put together."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from hybrid.core.errors import UsageError, suggest
from hybrid.core.example import Example
from hybrid.simulation.drain import debris, exposure, litter, street
from hybrid.simulation.drain.canvas import ON_GRATE, Canvas, Cue, Spot, aim
from hybrid.simulation.drain.grates import Grate, draw_grate
from hybrid.simulation.drain.materials import Materials, Photo, Split
from hybrid.simulation.drain.textures import Pixels

OVERSAMPLE = 2
SPOILERS = {"night": exposure.night, "glare": exposure.glare, "wet_lens": exposure.wet_lens}
# How often each kind is drawn when none is asked for.
STREETS = {
    "clear": 20,
    "leaves": 11,
    "silt": 9,
    "litter": 7,
    "flooded": 7,
    "mixed": 14,
    "covered": 5,
    "buried": 5,
    "car": 3,
    "no_drain": 8,
}
UNUSABLE = {"night": 3, "glare": 3.5, "wet_lens": 4.5, "other": 4}
CUES = ("leaves", "mud", "plastic_bottle", "water")
Maps = dict[str, NDArray[np.float32]]


class DrainSimulator:
    """Without `materials` it draws everything. With them it also uses real photographs, and has
    two more kinds, whose maps are partly unlabelled: `photo` (a real road, often with a drawn
    grate) and `aerial` (a real gully from above).

    `split` is `train` or `held_out` to use one of two sets of materials that share nothing.
    """

    def __init__(self, materials: Path | None = None, *, split: Split = "all") -> None:
        if split not in (splits := ("all", "train", "held_out")):
            raise UsageError(f'There is no split "{split}". {suggest(split, splits)}')
        self._materials = Materials(materials, split)
        self._weights = STREETS | UNUSABLE | {"banked": 4}
        if self._materials.roads:
            self._weights["photo"] = 16
        if self._materials.gullies:
            self._weights["aerial"] = 4
        self.kinds = tuple(self._weights)

    def draw(self, rng: Generator, *, size: int = 224, kind: str | None = None) -> Example:
        kind = kind or _choose(rng, self._weights)
        if kind not in self.kinds:
            raise UsageError(f'There is no drain scene "{kind}". {suggest(kind, self.kinds)}')
        if kind == "other":
            return Example(exposure.record(rng, self._other(rng, size)), unusable=kind)
        shown = kind
        if kind in SPOILERS:
            shown = _choose(rng, {k: w for k, w in self._weights.items() if k not in UNUSABLE})
        if shown == "aerial":
            pixels, maps = self._aerial(rng, size)
        else:
            pixels, maps = self._street(rng, size, shown)
        pixels = exposure.expose(rng, pixels)
        if kind in SPOILERS:
            return Example(exposure.record(rng, SPOILERS[kind](rng, pixels)), unusable=kind)
        return Example(exposure.record(rng, pixels), maps)

    def _street(self, rng: Generator, size: int, kind: str) -> tuple[Pixels, Maps]:
        grate, side = Grate.choose(rng), OVERSAMPLE * size
        span = grate.size * np.exp(rng.triangular(0, 0.7, 1.7))
        span = rng.uniform(2.5, 5) if kind == "car" else span
        slack = 0.32 * (span - grate.size) + 0.02
        canvas = Canvas(rng, aim(rng, span=span, slack=slack, side=side), side)
        under: Maps = {}
        if kind == "photo":
            canvas.pixels, under = _crop(rng, self._materials.roads, side, smallest=0.5)
            kind = (
                "bare"
                if rng.random() < 0.4
                else _choose(rng, {k: w for k, w in STREETS.items() if k not in ("buried", "car")})
            )
        if kind != "bare":
            self._compose(canvas, grate, kind, paved=bool(under))
        maps = _maps(canvas, under, size)
        return exposure.light(rng, _halve(canvas.pixels, size), np.nan_to_num(maps["water"])), maps

    def _aerial(self, rng: Generator, size: int) -> tuple[Pixels, Maps]:
        """A real grate, and more often than not drawn debris on it."""
        side, grate = OVERSAMPLE * size, Grate("slots", 0.45, 0.45)
        pixels, under = _crop(rng, self._materials.gullies, side, smallest=0.45, turn=True)
        middle = np.argwhere(under["outline"] > 0.5)
        if not len(middle) or rng.random() < 0.35:
            return _halve(pixels, size), {name: _halve(it, size) for name, it in under.items()}
        (y, x), scale = middle.mean(0), 4 * np.sqrt(len(middle))  # the middle is half its width
        camera = np.array([[scale, 0, 0, x], [0, scale, 0, y], [0, 0, 0, 1]])
        canvas = Canvas(rng, camera, side)
        canvas.pixels, share = pixels, rng.uniform(0.1, 0.9)
        if (cue := rng.integers(3)) == 0:
            debris.draw_mud(canvas, self._materials, grate, share, canvas.mask())
        elif cue == 1:
            debris.draw_leaves(canvas, self._materials, grate, share)
        else:
            debris.draw_bank(canvas, self._materials, grate, share)
        maps = _maps(canvas, under, size) | {"outline": _halve(under["outline"], size)}
        return _halve(canvas.pixels, size), maps

    def _compose(self, canvas: Canvas, grate: Grate, kind: str, *, paved: bool) -> None:
        rng, materials = canvas.rng, self._materials
        kerb = grate.width / 2 + rng.exponential(0.05) + 0.01
        has_kerb = not paved and rng.random() < 0.8
        if not paved:
            street.draw_road(canvas, materials, kerb)
            if rng.random() < (0.5 if kind == "no_drain" else 0.1):
                away = rng.uniform(0.2, 0.5) if kind == "no_drain" else rng.uniform(0.8, 1.2)
                street.draw_cover(canvas, materials, (-away, rng.normal(0, 0.3)))
        slots = canvas.mask() if kind == "no_drain" else draw_grate(canvas, materials, grate)
        shares = _shares(rng, kind)
        # Debris away from the grate blocks nothing, and must not be taken for a buried grate.
        elsewhere = rng.choice(CUES) if rng.random() < 0.35 and kind != "no_drain" else None
        spot = 0.0, rng.choice([-1, 1]) * (grate.length + rng.uniform(0.2, 0.6))
        if rng.random() < 0.3:
            spot = -grate.width - rng.uniform(0.2, 0.5), rng.normal(0, 0.3)

        def heaps(cue: str) -> list[tuple[float, Spot]]:
            here = [(shares[cue], ON_GRATE)] if cue in shares else []
            return [*here, (0.5, spot)] if cue == elsewhere else here

        for share, at in heaps("mud"):
            debris.draw_mud(canvas, materials, grate, share, slots, at)
        if kind == "covered":
            litter.draw_sheet(canvas, materials, grate)
        if kind == "banked":
            debris.draw_bank(canvas, materials, grate, rng.uniform(0.3, 0.9))
        for share, at in heaps("water"):
            debris.draw_water(canvas, materials, grate, share, at)
        if has_kerb:
            inlet = grate.length if kind != "no_drain" and rng.random() < 0.2 else 0
            street.draw_kerb(canvas, materials, kerb, inlet=inlet)
        for share, at in heaps("leaves"):
            debris.draw_leaves(canvas, materials, grate, share, at)
        if rng.random() < 0.4:
            strays = rng.normal(0, 0.9, (rng.integers(1, 40), 2))
            debris.scatter_leaves(canvas, strays, rng.uniform(0.02, 0.07))
        if rng.random() < 0.25:
            litter.draw_butts(
                canvas, grate, rng.integers(1, 60 if "plastic_bottle" in shares else 9)
            )
        for share, at in heaps("plastic_bottle"):
            litter.draw_litter(canvas, materials, grate, share / (1 if at == ON_GRATE else 3), at)
        for _ in range(rng.poisson(1 if kind == "no_drain" else 0.15)):
            reach = 0.25 * canvas.side / canvas.per_metre
            litter.drop(canvas, materials, rng.normal(0, reach, 2), rng.uniform(0.06, 0.3))
        on_top = np.bincount(canvas.cues[canvas.outline > 0], minlength=len(Cue))
        if on_top[Cue.WATER] > 0.96 * on_top.sum():
            canvas.outline[:] = 0  # nothing tells it from any other puddle
        if kind == "car":
            street.draw_car(canvas, kerb + rng.uniform(0, 0.25), rng.uniform(-1.2, 1.2))
            # What a car hides is not buried: nobody can tell that it is there.
            canvas.outline[canvas.cues == Cue.NONE] = 0
        elif not paved and canvas.per_metre < canvas.side / 1.6 and rng.random() < 0.25:
            street.draw_car(canvas, -rng.uniform(0.8, 1.3), rng.uniform(-2, 2))
            canvas.outline[canvas.cues == Cue.NONE] = 0

    def _other(self, rng: Generator, size: int) -> Pixels:
        if self._materials.indoors and rng.random() < 0.4:
            rooms = [Photo(pixels, {}) for pixels in self._materials.indoors]
            return exposure.expose(rng, _crop(rng, rooms, size, smallest=0.6)[0])
        return exposure.not_a_street(rng, size)


def _choose(rng: Generator, weights: dict[str, float] | dict[str, int]) -> str:
    chances = np.array(list(weights.values()))
    return str(rng.choice(list(weights), p=chances / chances.sum()))


def _shares(rng: Generator, kind: str) -> dict[str, float]:
    """About how much of the grate each cue covers. Past 1, it spreads well beyond the grate."""
    single = {"leaves": "leaves", "silt": "mud", "litter": "plastic_bottle", "flooded": "water"}
    if kind in single:
        return {single[kind]: rng.uniform(0.06, {"flooded": 1.2, "litter": 0.7}.get(kind, 0.95))}
    if kind == "mixed":
        cues = rng.choice(CUES, rng.integers(2, 4), replace=False, p=[0.35, 0.25, 0.25, 0.15])
        return {
            str(cue): rng.uniform(0.06, 0.5 if cue == "plastic_bottle" else 0.75) for cue in cues
        }
    if kind == "no_drain" and rng.random() < 0.25:
        return {"water": rng.uniform(0.3, 1.2)}
    if kind == "buried":
        return {str(rng.choice(["leaves", "leaves", "mud", "water"])): rng.uniform(1.1, 1.6)}
    return {}


def _maps(canvas: Canvas, under: Maps, size: int) -> Maps:
    """What was drawn, over the maps of the photo that lies `under` it."""
    maps: dict[str, Pixels] = {}
    for name in (*CUES, "grate", "outline"):
        drawn = canvas.outline > 0 if name == "outline" else canvas.cues == Cue[name.upper()]
        maps[name] = _halve(np.uint8(255) * drawn, size) / np.float32(255)
        if name in under:
            maps[name] += np.where(_halve(canvas.cues, size), 0, _halve(under[name], size))
    return maps


def _halve(values: Pixels, size: int) -> Pixels:
    return cv2.resize(values, (size, size), interpolation=cv2.INTER_AREA)


def _crop(
    rng: Generator, photos: list[Photo], size: int, *, smallest: float, turn: bool = False
) -> tuple[Pixels, Maps]:
    """A random square of a random photo, mirrored at random."""
    photo = photos[rng.integers(len(photos))]
    shape = np.array(photo.pixels.shape[:2])
    side = int(shape.min() * rng.uniform(smallest, 1))
    top, left = (rng.triangular(0, 0.5, 1, 2) * (shape - side)).astype(int)
    turns, step = int(rng.integers(4)) * turn, rng.choice([-1, 1])

    def cut(values: Pixels) -> Pixels:
        square = np.rot90(values[top : top + side, left : left + side], turns)[:, ::step]
        return cv2.resize(square, (size, size))

    maps = {name: cut(each.astype(np.float32)) for name, each in photo.maps.items()}
    return cut(photo.pixels), maps
