"""Time, memory and accuracy from class folders to a model, with every setting at its default.

python benchmarks/own_domain.py ../shared/data/sonar 50 [SEED]

The cue `ship` is learnt from the boxes. If there are too few images, some are used twice. The model
is tested on `val`. To measure another version, put its checkout on PYTHONPATH.
"""

import json
import random
import shutil
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from measure import HYBRID, cost

source, count, seed = Path(sys.argv[1]).resolve(), int(sys.argv[2]), int([*sys.argv, 0][3])
images = sorted(source.glob("train/*/*.jpg"))
random.Random(seed).shuffle(images)
with tempfile.TemporaryDirectory() as folder:
    for number, image in enumerate(islice(cycle(images), count)):
        target = Path(folder, "photos", image.parent.name)
        target.mkdir(parents=True, exist_ok=True)
        for file in filter(Path.exists, [image, image.with_suffix(".xml")]):
            shutil.copy(file, target / f"{number}{file.suffix}")
    new = ["new", "own", "--from-folders", "photos", "--cues", "ship"]
    cost(*HYBRID, *new, cwd=folder)
    used = cost(*HYBRID, "train", "--workspace", "own", cwd=folder)
    test = ["evaluate", source / "val", "--workspace", "own", "--format", "json"]
    (scores,) = json.loads(cost(*HYBRID, *test, cwd=folder).output)["models"]
print(
    f"{count} images: {used.seconds:.1f} s, {used.cpu_seconds:.1f} CPU s, "
    f"peak memory {used.megabytes:.0f} MB. On {scores['images']} others, class accuracy "
    f"{scores['accuracy']['value']:.1%}, macro-F1 {scores['macro_f1']['value']:.2f}, "
    f"level of `ship` {scores['facts']['ship']['accuracy']['value']:.1%}"
)
