"""The scene finder against the scenes of a labels.csv, and how its time grows.

python benchmarks/scenes.py ../shared/data/sonar/labels.csv
"""

import sys
import time
from collections import Counter

import cv2

from hybrid.annotations import load
from hybrid.annotations.scenes import find_scenes

cv2.setNumThreads(1)
annotations = list(load(sys.argv[1], None))
for step in (10, 1):
    start = time.process_time()
    found = find_scenes(annotations[::step])
    seconds = time.process_time() - start
    print(f"{len(found)} images: {seconds:.1f} CPU s, {1000 * seconds / len(found):.1f} ms each")

pairs = {(a.group, annotations[scene].group) for a, scene in zip(annotations, found, strict=True)}
print(f"{sum(one != other for one, other in pairs)} pairs of listed scenes were joined")
true_sizes = Counter(each.group for each in annotations)
both_sizes = Counter((each.group, scene) for each, scene in zip(annotations, found, strict=True))
for labels in (
    *([name] for name in sorted({a.label for a in annotations})),
    ["ship", "plane", "human"],
):
    members = [
        (a.group, scene) for a, scene in zip(annotations, found, strict=True) if a.label in labels
    ]
    with_mates = [member for member in members if true_sizes[member[0]] > 1]
    linked = sum(both_sizes[member] > 1 for member in with_mates)
    sizes = Counter(scene for _, scene in members)
    print(
        f"{'+'.join(labels)}: {linked} of {len(with_mates)} linked to a scene-mate "
        f"({linked / len(with_mates):.1%}); {len(sizes)} scenes found, "
        f"{len({group for group, _ in members})} listed; largest {max(sizes.values())} "
        f"of {len(members)} images"
    )
