"""How soon a stroke shows its effect, in passes of the network.

python benchmarks/strokes.py ../shared/data/drain/potholes pothole 20

So many pictures are outlined already. A stroke is added to one more, the heads are fitted again,
and the maps of that picture and of the next two are drawn.
"""

import sys
import time
from dataclasses import replace
from itertools import count

from measure import seconds

from hybrid.annotations import Shape, load
from hybrid.perception.settings import Settings
from hybrid.perception.view import make_view
from hybrid.training.extents import extents_of, fitting_size
from hybrid.training.linear.trunk import features_of
from hybrid.training.live import LiveLearner

cues, drawn = sys.argv[2].split(","), int(sys.argv[3])
pictures = load(sys.argv[1], None).annotations
done, shown = pictures[:drawn], pictures[drawn : drawn + 3]
live, strokes = LiveLearner(), count(1)


def stroke() -> None:
    corners = (0.3, 0.3), (0.5 + next(strokes) / 100, 0.34)
    shapes = (Shape(cues[0], "box", corners, cues[0]),)
    live.fit([*done, replace(shown[0], shapes=shapes, partial=shown[0].cues)], cues)
    for each in shown:
        live.maps(each)


stroke()
size = fitting_size([it for each in done for it in extents_of(each) if it.cue in cues])
pixels = make_view(shown[0].picture(), Settings(size, [], {})).pixels
one_pass = seconds(lambda: features_of(pixels), 9, time.process_time)
took = seconds(stroke, 5, time.process_time)
print(
    f"{drawn} pictures, {len(cues)} cues, size {size}: a stroke takes {1000 * took:.0f} CPU ms "
    f"and a pass {1000 * one_pass:.0f}, so {took / one_pass:.0f} passes."
)
