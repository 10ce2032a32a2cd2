"""A ground map as files: its legend, a picture, and the area totals."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw

from hybrid.core.files import write
from hybrid.core.tables import write_table
from hybrid.images.picture import Picture
from hybrid.perception.view import level_grey
from hybrid.reports.overlays import cue_colour, font
from hybrid.reports.wording import percent, words
from hybrid.survey.seabed.ground_map import NONE_OF_THEM, NOT_MAPPED, GroundMap

LEGEND = "legend.json"
LINE = 1600  # pixels of a strip before it wraps
MOST_PIXELS = 6_000_000  # of the picture; a larger one is shrunk
_GAP, _TEXT = 10, 18
_PLAIN_COLOURS = {NONE_OF_THEM: "#ffffff", NOT_MAPPED: "#000000"}


@dataclass(frozen=True)
class Area:
    """Of the pixels mapped as a `cue`, or of the tiles with a `verdict` (or else a status)."""

    kind: str
    name: str
    pixels: int
    share: float
    square_metres: float | None


def area_totals(grounds: Iterable[GroundMap]) -> list[Area]:
    """Totals over the maps of one source, which do not overlap."""
    pixels: Counter[tuple[str, str]] = Counter()
    metres: dict[tuple[str, str], float] = {}
    for ground in grounds:
        own = Counter({("cue", name): count for name, count in ground.pixels.items()})
        for record in ground.records:
            left, top, right, bottom = record.extra["box"]
            own["verdict", record.label or record.status] += (right - left) * (bottom - top)
        pixels.update(own)
        for key, count in own.items():
            metres[key] = metres.get(key, 0) + count * (ground.pixel_m or math.nan) ** 2
    whole = sum(count for (kind, _), count in pixels.items() if kind == "cue")
    return [
        Area(
            *key,
            count,
            round(count / whole, 4),
            None if math.isnan(metres[key]) else round(metres[key], 1),
        )
        for key, count in sorted(pixels.items(), key=lambda pair: (pair[0][0], -pair[1]))
    ]


def write_legend(legend: Mapping[int, str], out: Path) -> None:
    write(out / LEGEND, json.dumps(legend, indent=2))


def write_areas(areas: Iterable[Area], path: Path) -> None:
    write_table(path, [each.name for each in fields(Area)], map(asdict, areas))


def colours_of(legend: Mapping[int, str]) -> dict[int, str]:
    return {index: _PLAIN_COLOURS.get(name, cue_colour(index)) for index, name in legend.items()}


def map_picture(ground: GroundMap, picture: Picture) -> Image.Image:
    """The map laid over the picture, under its legend. A long strip wraps like text."""
    step = math.ceil(math.sqrt(ground.indices.size / MOST_PIXELS))
    colours, counts = colours_of(ground.legend), ground.pixels
    tint = Image.fromarray(ground.indices[::step, ::step]).convert("P")
    palette = (ImageColor.getrgb(colours.get(index, "black")) for index in range(256))
    tint.putpalette([channel for colour in palette for channel in colour])
    grey = Image.fromarray(picture.pixels).convert("L").reduce(step)
    grey = Image.fromarray(level_grey(np.asarray(grey))).convert("RGB")
    body = Image.fromarray(_wrapped(np.asarray(Image.blend(grey, tint.convert("RGB"), 0.35))))

    entries = [
        (colours[index], f"{words(name)} {percent(counts[name] / ground.indices.size)}")
        for index, name in ground.legend.items()
    ]
    widths = [_TEXT + 3 * _GAP + round(font(_TEXT).getlength(text)) for _, text in entries]
    top = _TEXT + 2 * _GAP
    sheet = Image.new(
        "RGB", (max(body.width, sum(widths)) + 2 * _GAP, top + body.height + _GAP), "white"
    )
    sheet.paste(body, (_GAP, top))
    pen, left = ImageDraw.Draw(sheet), _GAP
    for (colour, text), width in zip(entries, widths, strict=True):
        pen.rectangle((left, _GAP, left + _TEXT, _GAP + _TEXT), colour, "#555555")
        pen.text((left + _TEXT + _GAP / 2, top / 2), text, "#17202b", font(_TEXT), "lm")
        left += width
    return sheet


def _wrapped(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    height, width = pixels.shape[:2]
    if height > width:
        return _wrapped(pixels.swapaxes(0, 1)).swapaxes(0, 1)
    lines = math.ceil(width / max(LINE, 2 * math.sqrt(width * height)))
    length = math.ceil(width / lines)
    padded = np.pad(pixels, ((0, _GAP), (0, lines * length - width), (0, 0)), constant_values=255)
    return np.vstack(np.hsplit(padded, lines))[:-_GAP]
