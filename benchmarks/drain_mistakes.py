"""The drain card's figures on the scenes that drain_scenes.py wrote, with the costly mistakes.

python benchmarks/drain_mistakes.py SCENES [--model FOLDER]...
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import hybrid
from hybrid.evaluation.predictions import Prediction, predict
from hybrid.evaluation.selection import Choice, select
from hybrid.evaluation.tested_model import open_models

DEBRIS = ("leaves", "mud", "plastic_bottle", "water")


def share(title: str, hits: Iterable[bool]) -> None:
    counted = list(hits)
    print(f"  {title}: {sum(counted)} of {len(counted)}, {sum(counted) / len(counted):.1%}")


def report(predictions: Sequence[Prediction]) -> None:
    decided = [each for each in predictions if each.record.status == "decided"]
    share("Class right", (each.right for each in predictions))
    share("Decided", (each.record.status == "decided" for each in predictions))
    share("Right when decided", (each.right for each in decided))
    blocked = [each.record for each in predictions if str(each.truth).endswith("_Blocked")]
    cleared = ((each.label, each.status) == ("No_Blockage", "decided") for each in blocked)
    share("Blocked, but a decided No_Blockage", cleared)
    levels = [(cue, it.facts[cue], it.said[cue]) for it in predictions for cue in it.said]
    for name in (*DEBRIS, "grate"):
        share(f"Level of {name} right", (true == said for cue, true, said in levels if cue == name))
    present = (true == said for cue, true, said in levels if cue in DEBRIS and true != "zero")
    share("Level right where debris or water is present", present)
    confused = Counter((it.truth, it.record.label) for it in predictions if not it.right)
    for (truth, label), count in confused.most_common():
        print(f"  {truth} called {label}: {count}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path)
    parser.add_argument("--model", type=Path, action="append", default=[])
    options = parser.parse_args()
    models = open_models(hybrid.load("drain"), options.model)
    scenes = select(models, Choice([options.scenes], (), {}, None, False), search=False)
    for model, predictions in zip(models, predict(models, scenes.annotations)[0], strict=True):
        print(model.name)
        report(predictions)
