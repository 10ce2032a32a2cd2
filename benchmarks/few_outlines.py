"""How well a cue's presence is learnt from 20 outlined pictures, with every setting at its default.

python benchmarks/few_outlines.py ../shared/data [--draws 3] [--sets effigy,wrecks]

Each draw makes a domain from 20 pictures, trains it, and classifies all pictures of other scenes.
A cue counts as found if its level is not zero.
"""

import argparse
import logging
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from outlined_sets import SETS, Outlined, dealt
from PIL import Image
from sklearn.metrics import f1_score

import hybrid
from hybrid.annotations.masks import write_maps
from hybrid.images.picture import Picture
from hybrid.perception.view import WHOLE, in_whole

TAUGHT = 20


def trial(pictures: list[Outlined], seed: int, folder: Path) -> dict[str, list[float]]:
    """For each cue: F1, that of always saying yes, IoU, and CPU seconds of training."""
    taught, others = dealt(pictures, TAUGHT, seed)
    (folder / "images").mkdir()
    for at in taught:
        Image.fromarray(pictures[at].pixels).save(folder / "images" / f"{at}.png")
        write_maps(folder, str(at), {cue: 1.0 * it for cue, it in pictures[at].masks.items()})
    domain = hybrid.new("own", workspace=folder / ".own", images=folder)
    start = time.process_time()
    hybrid.train(domain)
    took, detector = time.process_time() - start, domain.detector
    seen = [detector.observe(detector.view(Picture(pictures[at].pixels))) for at in others]
    figures = {}
    for cue in pictures[0].masks:
        masks = [pictures[at].masks[cue] for at in others]
        true, said = [it.any() for it in masks], [it.facts[cue].value != "zero" for it in seen]
        drawn = (
            in_whole(a.maps[cue], WHOLE, b.shape[::-1]) > 0.5
            for a, b in zip(seen, masks, strict=True)
        )
        overlaps = [
            (a & b).sum() / (a | b).sum() for a, b in zip(drawn, masks, strict=True) if b.any()
        ]
        guess = f1_score(true, np.ones(len(true), bool))
        figures[cue] = [f1_score(true, said), guess, np.mean(overlaps), took]
    return figures


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--draws", type=int, default=3)
parser.add_argument("--first-seed", type=int, default=100)
parser.add_argument("--sets", type=lambda text: text.split(","), default=list(SETS))
options = parser.parse_args()
logging.disable(logging.WARNING)
print("| Set | Cue | F1 | Worst draw | Always yes | IoU | CPU s |\n|---|---|--:|--:|--:|--:|--:|")
for name in options.sets:
    pictures, rows = list(SETS[name](options.data)), defaultdict(list)
    for seed in range(options.first_seed, options.first_seed + options.draws):
        with tempfile.TemporaryDirectory() as folder:
            for cue, figures in trial(pictures, seed, Path(folder)).items():
                rows[cue].append(figures)
    for cue, figures in rows.items():
        f1, guess, iou, took = np.mean(figures, axis=0)
        worst = min(each[0] for each in figures)
        print(
            f"| {name} | {cue} | {f1:.2f} | {worst:.2f} | {guess:.2f} | {iou:.2f} | {took:.1f} |",
            flush=True,
        )
