"""Pixel accuracy on NNSSS, leaving out one transect at a time.

Each fold trains the seabed recipe, which takes minutes. Models are kept in OUT and not made twice.

    python benchmarks/seabed_transects.py OUT [TRANSECT...]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

import hybrid
from hybrid.images.read import read_image
from hybrid.survey.seabed.ground_map import map_ground
from hybrid.training.plan import make_plan
from hybrid.training.recipe import Augment, read_recipe

SEABED = hybrid.load("seabed")
RECIPE = read_recipe(SEABED.files.recipe)
NNSSS = RECIPE.data[0]
FOLDER = SEABED.files.root / NNSSS.path
TRANSECTS = sorted({path.stem.split("-")[0] for path in FOLDER.glob("images/*")})
CLASSES = list(NNSSS.rename.values())
# The perceptron gets NNSSS alone, which is the easier task.
PERCEPTRON = replace(
    RECIPE,
    architecture="cooccurrence",
    tune="frozen",
    size=64,
    steps=1500,
    batch=32,
    views=3200,
    learning_rate=0.02,
    unusable={},
    simulated=[],
    augment=Augment(enabled=False),
    data=[replace(NNSSS, tile=[64, 64], absent=[])],
)


def model_without(transect, recipe, out):
    if not (out / "model.onnx").exists():
        from hybrid.training.train import train

        rest = replace(recipe.data[0], skip=[f"{transect}-*"])
        recipe = replace(recipe, data=[rest, *recipe.data[1:]])
        train(make_plan(recipe, SEABED.rulebook, SEABED.files.root), out)
    return out / "model.onnx"


def tally(transect, model):
    """For each class, the pixels that were right and all its pixels. Any other answer is wrong."""
    domain, counts = hybrid.load("seabed", model=model), np.zeros((2, len(CLASSES)))
    for path in FOLDER.glob(f"images/{transect}-*"):
        ground = map_ground(domain, read_image(path), source=path.name)
        indices = {name: index for index, name in ground.legend.items()}
        truth = np.asarray(Image.open(FOLDER / "masks" / path.name))
        for place, (value, name) in enumerate(NNSSS.rename.items()):
            answers = ground.indices[truth == int(value)]
            counts[:, place] += (answers == indices[name]).sum(), answers.size
    return counts


def row(method, transect, counts):
    right, total = counts
    figures = [right.sum() / total.sum(), *(right / total), total[0] / total.sum()]
    print(f"| {method} | {transect} |", " | ".join(f"{each:.1%}" for each in figures), "|")


if __name__ == "__main__":
    out, chosen = Path(sys.argv[1]), sys.argv[2:] or TRANSECTS
    print("| Method | Left out | Accuracy |", " | ".join(CLASSES), f"| Always {CLASSES[0]} |")
    for method, recipe in {"detector": RECIPE, "perceptron": PERCEPTRON}.items():
        folds = [tally(t, model_without(t, recipe, out / f"{method}-{t}")) for t in chosen]
        for transect, counts in zip([*chosen, "all"], [*folds, sum(folds)], strict=True):
            row(method, transect, counts)
