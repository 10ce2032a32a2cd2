"""Conflict maps, and the page that a panel sits down with."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from hybrid.annotations import IGNORE, Annotation
from hybrid.annotations.model import fitted
from hybrid.belief.masses import Values
from hybrid.fusion.method import CERTAINTY
from hybrid.fusion.panel import Panel
from hybrid.fusion.results import FusedFolders
from hybrid.fusion.tiles import tile_grid, tile_shares
from hybrid.images.picture import Picture
from hybrid.reports.overlays import cue_colour, laid_over
from hybrid.reports.pages import render

DISCUSSED = 12  # images on the page
CONFLICT_COLOUR = "#ff2a1a"
LONGEST = 1600
THUMBNAIL = 480


def conflict_picture(picture: Picture, conflict: Values) -> Image.Image:
    """The picture in grey, the redder the more the experts contradict each other."""
    under = Image.fromarray(picture.pixels)
    under = under.resize(fitted(under.size, LONGEST), reducing_gap=2.0)
    return laid_over(under, _layer(CONFLICT_COLOUR, conflict, under.size))


def discussion_page(fused: FusedFolders, panel: Panel, conflicts: Path) -> str:
    disputed = [image for image in fused.images if image.conflict and len(image.experts) > 1]
    shown = [(image, panel.images[image.name]) for image in disputed[:DISCUSSED]]
    cues = sorted({cue for _, said in shown for each in said.values() for cue in each.cues})
    cases = []
    for image, said in shown:
        views = [(panel.experts[at], each, _drawn(each, cues)) for at, each in said.items()]
        heat = None
        if (path := conflicts / f"{image.name}.png").is_file():
            with Image.open(path) as opened:
                heat = opened.copy()
        cases.append({"image": image, "views": views, "conflict": heat})
    colours = {cue: cue_colour(index) for index, cue in enumerate(cues)}
    return render("fusion.html", fused=fused, cases=cases, colours=colours, longest=THUMBNAIL)


def _drawn(annotation: Annotation, cues: Sequence[str]) -> Image.Image:
    """An expert's drawing, the fainter the less sure."""
    size = fitted(annotation.size, THUMBNAIL)
    pixels = annotation.picture(at_least=min(size)).pixels
    picture = Image.fromarray(pixels).resize(size, reducing_gap=2.0).convert("L").convert("RGB")
    columns, rows = grid = tile_grid(size, 2)
    for (cue, certainty), share in tile_shares(annotation.shapes, grid).items():
        if cue != IGNORE:
            strength = share.reshape(rows, columns) * CERTAINTY[certainty] * 0.8
            layer = _layer(cue_colour(cues.index(cue)), strength, size)
            picture.paste(layer, mask=layer)
    return picture


def _layer(colour: str, opacity: Values, size: tuple[int, int]) -> Image.Image:
    layer = Image.new("RGBA", size, colour)
    alpha = Image.fromarray(np.rint(opacity * 255).astype(np.uint8))
    layer.putalpha(alpha.resize(size, Image.Resampling.NEAREST))
    return layer
