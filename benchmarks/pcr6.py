"""PCR6 on 10,000 tiles, 3 experts and 7 classes, against the per-item reading of its definition."""

import time
from functools import partial
from pathlib import Path
from runpy import run_path

import numpy as np
from measure import seconds

from hybrid.belief import Frame, Masses, pcr6
from hybrid.core.errors import HybridError

TILES, EXPERTS = 10_000, 3
FRAME = Frame(["cobble", "other", "ripple", "rock", "sand", "shadow", "silt"])
SETS = [*FRAME.singletons.tolist(), FRAME.whole]
cpu_seconds = partial(seconds, clock=time.process_time)
per_item = run_path(str(Path(__file__).parents[1] / "tests/belief/definitions.py"))["pcr6"]


def expert(rng, classes_per_tile, tiles=TILES):
    """The published model: mass on the classes seen in a tile, and the rest on ignorance."""
    seen = rng.random((tiles, len(FRAME))).argsort(axis=1) < classes_per_tile
    weights = rng.random((tiles, len(SETS))) * np.column_stack([seen, np.ones(tiles)])
    return Masses.gather(FRAME, SETS, weights / weights.sum(axis=1, keepdims=True))


def opinions(masses):
    sets = [frozenset(FRAME.label(each).split("|")) for each in masses.sets]
    rows = masses.values.tolist()
    return [{s: mass for s, mass in zip(sets, row, strict=True) if mass} for row in rows]


def compare(rng, classes_per_tile):
    panel = [expert(rng, classes_per_tile) for _ in range(EXPERTS)]
    items = list(zip(*map(opinions, panel), strict=True))
    ours = cpu_seconds(lambda: pcr6(panel), repeats=5)
    plain = cpu_seconds(lambda: [per_item(item) for item in items])
    print(
        f"{classes_per_tile} classes in each tile: {ours * 1000:.0f} ms, "
        f"per item {plain * 1000:.0f} ms, {plain / ours:.0f} times faster"
    )


def refuse(panel):
    try:
        pcr6(panel)
    except HybridError:
        return
    raise AssertionError("The panel was not refused.")


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for classes_per_tile in 7, 4, 2:
        compare(rng, classes_per_tile)
    large = [expert(rng, 7, 10 * TILES) for _ in range(EXPERTS)]
    print(f"100,000 tiles: {cpu_seconds(lambda: pcr6(large)) * 1000:.0f} ms")
    crowd = [expert(rng, 7) for _ in range(20)]
    print(f"20 experts are refused in {cpu_seconds(lambda: refuse(crowd)) * 1000:.0f} ms")
