"""Time and memory from class folders to a trained model, with every setting at its default.

python benchmarks/own_domain.py ../shared/data/sonar/train 200

The cue `ship` is learnt from the boxes. If there are too few images, some are used twice.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

source, count = Path(sys.argv[1]), int(sys.argv[2])
images = sorted(source.glob("*/*.jpg"))
random.Random(0).shuffle(images)
hybrid = [sys.executable, "-m", "hybrid"]
with tempfile.TemporaryDirectory() as folder:
    for number, image in enumerate(islice(cycle(images), count)):
        target = Path(folder, "photos", image.parent.name)
        target.mkdir(parents=True, exist_ok=True)
        for file in filter(Path.exists, [image, image.with_suffix(".xml")]):
            shutil.copy(file, target / f"{number}{file.suffix}")
    new = ["new", "own", "--from-folders", "photos", "--cues", "ship"]
    subprocess.run([*hybrid, *new], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    start = time.monotonic()
    training = subprocess.Popen([*hybrid, "train", "--workspace", "own"], cwd=folder)
    _, status, used = os.wait4(training.pid, 0)
    elapsed = time.monotonic() - start
    assert status == 0
    subprocess.run([*hybrid, "evaluate", "--workspace", "own"], cwd=folder, check=True)
print(
    f"{count} images: {elapsed:.0f} s, {used.ru_utime + used.ru_stime:.0f} CPU s, "
    f"peak memory {used.ru_maxrss / 1024:.0f} MB"
)
