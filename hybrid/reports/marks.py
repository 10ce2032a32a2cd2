"""What was measured, and where each contact is, as transparent layers to lay over a picture."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from hybrid.core.record import Record
from hybrid.reports.overlays import Size, font
from hybrid.reports.wording import words

OUTLINE, SHADOW, AXIS, OTHER, DARK = "#f0e442", "#56b4e9", "#ffffff", "#e69f00", "#10151c"
SMOOTHING = 2  # Pillow's lines are jagged, so they are drawn this much larger


def outline_layer(record: Record, size: Size) -> Image.Image:
    """The outline, its axes and its shadow, on the part of the picture that was looked at."""
    drawing = record.extra.get("outline") or {}
    layer = Image.new("RGBA", (size[0] * SMOOTHING, size[1] * SMOOTHING))
    for name, colour in ("shadow", SHADOW), ("outline", OUTLINE):
        for polygon in drawing.get(name, ()):
            _line(layer, [*polygon, polygon[0]], colour)
    for name, colour in ("shadow_length", SHADOW), ("width", AXIS), ("length", AXIS):
        if name in drawing:
            _line(layer, drawing[name], colour, ends=True)
    return layer.reduce(SMOOTHING)


def contacts_layer(record: Record, size: Size) -> Image.Image:
    """A numbered box round each of a picture's contacts. The first gave the verdict."""
    layer = Image.new("RGBA", size)
    pen, lettering = ImageDraw.Draw(layer), font(max(max(size) // 36, 12), bold=True)
    contacts: Sequence[Mapping[str, Any]] = record.extra.get("contacts") or ()
    for number, contact in reversed(list(enumerate(contacts, 1))):
        corners = np.reshape(contact["box"], (2, 2)) * size / record.extra["size"] + [[-3], [3]]
        (left, top), (right, bottom) = corners.clip(0, np.subtract(size, 1)).tolist()
        colour = OUTLINE if number == 1 else OTHER
        pen.rectangle((left - 1, top - 1, right + 1, bottom + 1), outline=DARK, width=4)
        pen.rectangle((left, top, right, bottom), outline=colour, width=2)
        text = f" {number} {words(contact['label']) if number <= 3 else ''}".rstrip() + " "
        width, height = lettering.getlength(text), lettering.size * 1.25
        x = max(min(left, size[0] - width), 0)
        y = top - height if top >= height else min(bottom, size[1] - height)
        pen.rectangle((x, y, x + width, y + height), colour)
        pen.text((x, y), text, DARK, lettering)
    return layer


def _line(
    layer: Image.Image, fractions: Sequence[Sequence[float]], colour: str, *, ends: bool = False
) -> None:
    """With a dark edge, so that it shows on highlight and on shadow alike."""
    pen, width = ImageDraw.Draw(layer), max(max(layer.size) // 170, 3)
    points = [(x * layer.width, y * layer.height) for x, y in fractions]
    for ink, extra in (DARK, SMOOTHING), (colour, 0):
        pen.line(points, ink, width + 2 * extra - ends, joint="curve")
        for point in points if ends else ():
            pen.circle(point, 1.3 * width + extra, ink)
