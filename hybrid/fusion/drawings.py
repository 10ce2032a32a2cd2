"""Fuses what several experts drew on one image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hybrid import belief
from hybrid.annotations import IGNORE, Annotation
from hybrid.annotations.shapes import Size
from hybrid.belief import Masses
from hybrid.belief.masses import Values
from hybrid.fusion.agreement import compare_experts
from hybrid.fusion.method import CERTAINTY, LabelSets, Method, combine_panel
from hybrid.fusion.tiles import presence_masses, tile_masses, tile_shares

# A tile teaches nothing unless some expert said as much as "not sure" of half of it.
LEAST_SAID = min(CERTAINTY.values()) / 2


@dataclass(frozen=True)
class FusedDrawing:
    """Arrays are (rows, columns) of tiles."""

    maps: Mapping[str, NDArray[np.float32]]  # pignistic probabilities; NaN where nobody said
    conflict: Values
    comparison: Values  # (experts, 4): the means of `compare_experts`


def fuse_exclusive(
    said: Sequence[Annotation],
    reliability: Values,
    grid: Size,
    label_sets: LabelSets,
    method: Method,
) -> FusedDrawing:
    """As published: the cues are the classes of one frame, and blank areas are ignorance."""
    tiles, frame = grid[0] * grid[1], label_sets.frame
    panel = [
        tile_masses(tile_shares(each.shapes, grid), tiles, frame, label_sets.parse) for each in said
    ]
    return _fused(panel, reliability, grid, method)


def fuse_overlapping(
    said: Sequence[Annotation], reliability: Values, grid: Size, cues: Sequence[str], method: Method
) -> FusedDrawing:
    """For cues that can share a pixel: each is present or absent, in a frame of its own."""
    tiles, maps, conflicts, comparisons = grid[0] * grid[1], {}, [], []
    for cue in cues:
        own = ([shape for shape in each.shapes if shape.cue in (cue, IGNORE)] for each in said)
        panel = [
            presence_masses(tile_shares(shapes, grid), tiles, _examined(each, cue, grid))
            for each, shapes in zip(said, own, strict=True)
        ]
        # That all leave most of an image blank is no sign that they agree.
        drawn = np.any([expert["present"] > 0 for expert in panel], axis=0)
        fused = _fused(panel, reliability, grid, method, counted=drawn)
        maps[cue] = fused.maps["present"]
        conflicts.append(fused.conflict)
        comparisons.append(fused.comparison)
    return FusedDrawing(maps, np.max(conflicts, axis=0), np.sum(comparisons, axis=0))


def _examined(annotation: Annotation, cue: str, grid: Size) -> Values | float:
    """A partly drawn picture denies a cue only where a stroke does."""
    if cue in annotation.partial:
        return (annotation.maps(grid)[cue] == 0).ravel().astype(float)
    return float(cue in annotation.cues or not annotation.partial)


def _fused(
    panel: Sequence[Masses],
    reliability: Values,
    grid: Size,
    method: Method,
    counted: NDArray[np.bool_] | slice = slice(None),
) -> FusedDrawing:
    combined = combine_panel(panel, reliability, method)
    chances = belief.pignistic(combined.masses).astype(np.float32)
    most_said = np.max([1 - each["*"] for each in panel] * (reliability[:, None] > 0), axis=0)
    chances[most_said < LEAST_SAID] = np.nan
    maps = dict(zip(panel[0].frame.classes, chances.T.reshape(-1, *grid[::-1]), strict=True))
    comparison = compare_experts(panel)[:, counted].sum(axis=1) / len(chances)
    return FusedDrawing(maps, combined.conflict.reshape(grid[::-1]), comparison)
