"""Write the drain detector's test set: simulated streets made of materials that it never saw.

python benchmarks/drain_scenes.py OUT [--materials ../shared/data/drain]
hybrid evaluate --domain drain OUT
"""

import argparse
from pathlib import Path

import numpy as np

from hybrid.authoring.simulated import write_examples
from hybrid.simulation.drain import DrainSimulator
from hybrid.simulation.drain.scenes import STREETS

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--materials", type=Path, default=Path("../shared/data/drain"))
    parser.add_argument("--count", type=int, default=600)
    options = parser.parse_args()
    simulator = DrainSimulator(options.materials, split="held_out")
    rng, odds = np.random.default_rng(2027), np.array(list(STREETS.values()))
    kinds = rng.choice(list(STREETS), options.count, p=odds / odds.sum())
    write_examples((simulator.draw(rng, kind=str(kind)) for kind in kinds), options.out)
