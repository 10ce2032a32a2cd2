"""Time and memory from class folders to a trained model, with every setting at its default.

python benchmarks/own_domain.py ../shared/data/sonar/train 200

The cue `ship` is learnt from the boxes. If there are too few images, some are used twice.
"""

import random
import shutil
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from measure import HYBRID, cost

source, count = Path(sys.argv[1]), int(sys.argv[2])
images = sorted(source.glob("*/*.jpg"))
random.Random(0).shuffle(images)
with tempfile.TemporaryDirectory() as folder:
    for number, image in enumerate(islice(cycle(images), count)):
        target = Path(folder, "photos", image.parent.name)
        target.mkdir(parents=True, exist_ok=True)
        for file in filter(Path.exists, [image, image.with_suffix(".xml")]):
            shutil.copy(file, target / f"{number}{file.suffix}")
    new = ["new", "own", "--from-folders", "photos", "--cues", "ship"]
    cost(*HYBRID, *new, cwd=folder)
    used = cost(*HYBRID, "train", "--workspace", "own", cwd=folder)
    print(used.output, cost(*HYBRID, "evaluate", "--workspace", "own", cwd=folder).output)
print(
    f"{count} images: {used.seconds:.0f} s, {used.cpu_seconds:.0f} CPU s, "
    f"peak memory {used.megabytes:.0f} MB"
)
