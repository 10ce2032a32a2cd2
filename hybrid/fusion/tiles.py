"""From an expert's drawing to a mass function for each tile."""

import math
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby

import numpy as np

from hybrid.annotations import IGNORE, Shape
from hybrid.annotations.shapes import CERTAINTIES, Size, draw
from hybrid.belief import Frame, Masses
from hybrid.belief.masses import Values
from hybrid.fusion.method import CERTAINTY

USUAL_TILES = 16_384  # in an image, unless the user sets their size
SMALLEST_TILE = 4  # pixels
PRESENCE = Frame(["absent", "present"])

Shares = Mapping[tuple[str, str], Values]  # of each tile, by label and certainty


def tile_grid(size: Size, tile: int | None) -> Size:
    """The (columns, rows) of tiles of about `tile` pixels that span the image exactly."""
    side = tile or max(math.sqrt(size[0] * size[1] / USUAL_TILES), SMALLEST_TILE)
    return max(round(size[0] / side), 1), max(round(size[1] / side), 1)


def tile_shares(shapes: Iterable[Shape], grid: Size) -> Shares:
    """The share of each tile that each label holds. Of two shapes, the smaller lies on top."""
    columns, rows = grid
    cells = math.ceil(math.sqrt(4 * USUAL_TILES / (columns * rows)))  # along a tile's side
    size = columns * cells, rows * cells
    layers: dict[tuple[str, str], Values] = {}
    taken = np.zeros(size[::-1])
    on_top_first = sorted(shapes, key=_extent)
    for key, alike in groupby(on_top_first, key=lambda shape: (shape.cue, shape.certainty)):
        shown = np.minimum(np.nan_to_num(draw(alike, size)), 1 - taken).clip(0)
        layers[key] = layers.get(key, 0) + shown
        taken += shown
    return {
        key: layer.reshape(rows, cells, columns, cells).mean(axis=(1, 3)).ravel()
        for key, layer in layers.items()
    }


def tile_masses(shares: Shares, tiles: int, frame: Frame, meaning: Callable[[str], int]) -> Masses:
    """The published model: share times certainty on each label, and the rest on ignorance."""
    said = {key: share * CERTAINTY[key[1]] for key, share in shares.items() if key[0] != IGNORE}
    rest = np.ones(tiles) - sum(said.values())
    sets = [*(meaning(label) for label, _ in said), frame.whole]
    return Masses.gather(frame, sets, np.column_stack([*said.values(), rest]))


def presence_masses(shares: Shares, tiles: int, examined: Values | float = 1.0) -> Masses:
    """For one cue's shares. Where the expert `examined` and drew nothing, it is surely absent."""
    stated = {
        (IGNORE if label == IGNORE else "present", certainty): share
        for (label, certainty), share in shares.items()
    }
    blank = (np.ones(tiles) - sum(stated.values())).clip(0) * examined
    return tile_masses(
        stated | {("absent", CERTAINTIES[0]): blank}, tiles, PRESENCE, PRESENCE.parse
    )


def _extent(shape: Shape) -> float:
    left, top, right, bottom = shape.bounds
    return (right - left) * (bottom - top)
