"""Do fusion and belief learning help? Three simulated annotators disturb the real NNSSS masks.

Each of 30 splits draws new annotators, trains the co-occurrence perceptron on their fused labels,
and scores it against the undisturbed masks of the stretches that were held out.
"""

from collections import defaultdict
from pathlib import Path

import cv2
import keras
import numpy as np
from PIL import Image
from scipy import stats

from hybrid import belief
from hybrid.fusion.method import CERTAINTY
from hybrid.fusion.tiles import tile_masses
from hybrid.perception.settings import Settings
from hybrid.perception.view import level_grey
from hybrid.training.cooccurrence import KINDS, perceptron, texture_features
from hybrid.training.fitting import Learner

FOLDER = Path(__file__).parents[2] / "shared/data/seabed/nnsss"
FRAME = belief.Frame(["flat", "ripple", "rock"])
VALUES = (0, 255, 127)  # of those classes in the masks
TILE, CELL, STRETCH = 64, 4, 8  # pixels, pixels, and tiles that stay on one side of a split
MISTAKEN = (0.15, 0.25, 0.35)  # the share of the area that each annotator gets wrong
SPLITS, TESTED, STEPS, BATCH = 30, 1 / 3, 300, 64


def read_tiles():
    """Each tile's features and stretch, and all the masks end to end, in cells."""
    pixels, stretches, masks = [], [], []
    for path in sorted(FOLDER.glob("images/*")):
        image, mask = (np.asarray(Image.open(FOLDER / f / path.name)) for f in ("images", "masks"))
        count, top = image.shape[1] // TILE, (len(image) - TILE) // 2
        middle = np.s_[top : top + TILE, : count * TILE]
        pixels += [level_grey(tile) for tile in np.hsplit(image[middle], count)]
        stretches += [f"{path.stem.split('-')[0]} {at // STRETCH}" for at in range(count)]
        masks.append(np.equal.outer(mask[middle][::CELL, ::CELL], VALUES).argmax(axis=-1))
    features = texture_features(np.float32(pixels)[..., None])
    return np.asarray(features), np.array(stretches), np.hstack(masks).astype(np.uint8)


def share_of_tiles(cells):
    return cells.reshape(TILE // CELL, -1, TILE // CELL).mean(axis=(0, 2))


def annotator(rng, truth, mistaken):
    """Outlines wander, patches get a wrong class, and doubt is likelier where they are wrong."""

    def field():
        smooth = cv2.GaussianBlur(rng.standard_normal(truth.shape, np.float32), (0, 0), 40 / CELL)
        return (smooth - smooth.mean()) / smooth.std()

    rows, columns = np.indices(truth.shape, np.float32)
    wandering = (axis + field() * (6 / CELL) for axis in (columns, rows))
    drawn = cv2.remap(truth, *wandering, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    difficulty = field()
    wrong = difficulty > np.quantile(difficulty, 1 - mistaken)
    drawn = (drawn + wrong * (1 + (field() > 0))) % len(FRAME)
    doubt = difficulty + field()
    flags = np.digitize(doubt, np.quantile(doubt, [0.5, 0.8]))
    shares = {
        (name, certainty): share_of_tiles((drawn == index) & (flags == flag))
        for index, name in enumerate(FRAME.classes)
        for flag, certainty in enumerate(CERTAINTY)
    }
    return tile_masses(shares, truth.shape[1] * CELL // TILE, FRAME, FRAME.parse)


def trainer(kind):
    """A function that trains a perceptron afresh. Compiling it once saves most of the time."""
    features = keras.Input((24,))
    settings = Settings(size=4, maps=list(FRAME.classes), categories={})
    learner = Learner(keras.Model(features, perceptron(features, settings, width=32, kind=kind)), 0)
    learner.compile(keras.optimizers.Adam(0.01), steps_per_execution=STEPS, jit_compile=True)
    learner.optimizer.build(learner.trainable_variables)
    state = [*learner.model.variables, *learner.optimizer.variables]
    start = [np.asarray(each).copy() for each in state]

    def answers(features, chances, order):
        for variable, value in zip(state, start, strict=True):
            variable.assign(value)
        maps = np.float32(chances[order, None, None])
        targets = {"maps": maps, "known": np.ones_like(maps)}
        learner.fit(features[order], targets, batch_size=BATCH, shuffle=False, verbose=0)
        return learner.predict_on_batch(features)["maps"][:, 0, 0].argmax(axis=-1)

    return answers


def interval(scores):
    """The mean and its 95% interval, widened as Nadeau and Bengio do for splits that overlap."""
    error = np.std(scores, ddof=1) * np.sqrt(1 / SPLITS + TESTED / (1 - TESTED))
    return f"{100 * np.mean(scores):.1f} ± {100 * stats.t.ppf(0.975, SPLITS - 1) * error:.1f}"


def main():
    keras.utils.set_random_seed(0)
    features, stretches, masks = read_tiles()
    true_shares = np.column_stack([share_of_tiles(masks == at) for at in range(len(FRAME))])
    truth, names = true_shares.argmax(axis=1), np.unique(stretches)
    learners, scores = {kind: trainer(kind) for kind in KINDS}, defaultdict(list)
    for split in range(SPLITS):
        rng = np.random.default_rng(split)
        tested = np.isin(stretches, rng.choice(names, round(len(names) * TESTED), replace=False))
        order = rng.choice(np.flatnonzero(~tested), STEPS * BATCH)
        panel = [annotator(rng, masks, mistaken) for mistaken in MISTAKEN]
        fused = {"one annotator": panel[split % len(panel)]}
        fused |= {rule: belief.combine(panel, rule) for rule in ("vote", "conjunctive", "pcr6")}
        labels = {name: belief.pignistic(masses) for name, masses in fused.items()}
        for name, chances in (labels | {"real masks": true_shares}).items():
            # A tie is broken by lot, so that it favours no class.
            chosen = (chances + 1e-9 * rng.random(chances.shape)).argmax(axis=1)
            scores[name, "labels"].append((chosen == truth).mean())
            for kind, learner in learners.items():
                answers = learner(features, chances, order)
                scores[name, kind].append((answers == truth)[tested].mean())

    print(f"{len(truth)} tiles, of which {np.bincount(truth).max() / len(truth):.1%} are flat.")
    columns = ["labels", "hard", "singletons", "power_set"]
    print("| Labels from |", " | ".join(columns), "| singletons less hard |")
    for name in [*labels, "real masks"]:
        gain = np.subtract(scores[name, "singletons"], scores[name, "hard"])
        cells = [*(scores[name, column] for column in columns), gain]
        print(f"| {name} |", " | ".join(map(interval, cells)), "|")
    for rival in "one annotator", "vote", "conjunctive":
        gains = (np.subtract(scores["pcr6", each], scores[rival, each]) for each in columns)
        print(f"| pcr6 less {rival} |", " | ".join(map(interval, gains)), "| |")


if __name__ == "__main__":
    main()
