"""What `hybrid learn` gains from a few reviews, on pictures that it never saw.

python benchmarks/learning.py drain [--styles chalk haze] [--scenes 200] [--facts 10]
python benchmarks/learning.py sonar [--year 2017] [--splits 5]

The reviewer is a script that knows the true labels. Everything else is what a user runs.
"""

import argparse
import csv
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from learning_styles import STYLES
from PIL import Image

import hybrid
from hybrid.annotations import load
from hybrid.evaluation.search_scores import matched, score_search
from hybrid.evaluation.searches import search_with
from hybrid.runs.reviews import add_review
from hybrid.simulation.drain import DrainSimulator
from hybrid.simulation.drain.scenes import STREETS
from hybrid.survey.searching.marks import mark_contact
from hybrid.training.sample import pack
from hybrid.training.targets import coverage_bounds

REVIEWED_SCENES, REVIEWED_FRAMES = 50, 20
CLASSES = {"milco": "Mine", "nombo": "Unknown_Contact"}


def streets(simulator, domain, count, seed, style=None, kinds=None):
    """Each scene's pixels, and the record that the rules give for its exact masks."""
    rng, kinds = np.random.default_rng(seed), kinds or STREETS
    odds = np.array([*kinds.values()])
    for kind in rng.choice([*kinds], count, p=odds / odds.sum()):
        scene = simulator.draw(rng, kind=str(kind))
        names, cues = [*scene.maps], domain.vocabulary.of_kind("cue")
        sample = pack(scene, names, grey=False)
        shares = coverage_bounds(sample, names, domain.vocabulary, region="outline")
        levels = {cue.name: cue.value_at(shares[cue.name][0]) for cue in cues}
        pixels = style(scene, rng).clip(0, 255).astype(np.uint8) if style else scene.pixels
        yield pixels, domain.reason(levels)


def errors(domain, scenes):
    """The shares of classes and of levels that are wrong."""
    cues = [cue.name for cue in domain.vocabulary.of_kind("cue")]
    records = domain.classify_many(pixels for pixels, _ in scenes)
    pairs = [(record, truth) for record, (_, truth) in zip(records, scenes, strict=True)]
    levels = [
        cue not in record.facts or record.facts[cue].value != truth.facts[cue].value
        for record, truth in pairs
        for cue in cues
    ]
    return np.mean([record.label != truth.label for record, truth in pairs]), np.mean(levels)


def timed_learning(run):
    start = time.process_time()
    learnt = hybrid.learn(run)
    return learnt, f"{time.process_time() - start:.0f} CPU s"


def drain(options, folder):
    domain = hybrid.load("drain")
    simulator = DrainSimulator(options.data / "drain", split="held_out")
    old = [*streets(simulator, domain, options.scenes, 2027)]
    _, old_before = errors(domain, old)
    print("| Style | Class error | Level error | Old scenes' level accuracy | Learning |")
    for name in options.styles:
        (photos := folder / name).mkdir()
        taught = [*streets(simulator, domain, REVIEWED_SCENES, 101, *STYLES[name])]
        tested = [*streets(simulator, domain, options.scenes, 102, *STYLES[name])]
        for number, (pixels, _) in enumerate(taught):
            Image.fromarray(pixels).save(photos / f"{number}.png")
        [*domain.classify_many(photos, out=folder / f"{name}-run")]
        with hybrid.Run.open(folder / f"{name}-run") as run:
            for entry in [*run.entries()]:
                number = int(Path(entry.record.image).stem)
                truth = taught[number][1]
                if number < options.facts:
                    cues = domain.vocabulary.of_kind("cue")
                    facts = {cue.name: truth.facts[cue.name].value for cue in cues}
                    add_review(run, entry.id, reviewer="script", action="correct", facts=facts)
                add_review(run, entry.id, reviewer="script", action="relabel", label=truth.label)
            learnt, cost = timed_learning(run)
        after = hybrid.load("drain", model=learnt.model)
        classes, levels = zip(errors(domain, tested), errors(after, tested), strict=True)
        kept = 1 - old_before, 1 - errors(after, old)[1]
        figures = (f"{before:.1%} to {now:.1%}" for before, now in (classes, levels, kept))
        print("", name, *figures, cost if learnt.replaced else learnt.message, "", sep=" | ")


def sonar(options, folder):
    domain, root = hybrid.load("sonar"), options.data / "sonar-mines"
    with (root / "frames.csv").open(encoding="utf-8") as file:
        rows = [
            it for it in csv.DictReader(file) if (it["split"], it["year"]) == ("val", options.year)
        ]
    scenes = {Path(row["image"]).name: row["scene"] for row in rows}
    labelled = load(root / "val", domain.vocabulary, rename=dict.fromkeys(CLASSES, "object"))
    images = [
        replace(it, group=scenes[it.image.name]) for it in labelled if it.image.name in scenes
    ]
    frames, _ = search_with(domain, images, None)
    totals = np.zeros(8)
    print("| Split | Mines listed | False alarms listed | At the same recall | At full recall |")
    for split in range(options.first, options.splits):
        order = np.random.default_rng(split).permutation(len(images))
        taught, tested = order[:REVIEWED_FRAMES], order[REVIEWED_FRAMES:]
        out = folder / f"run-{split}"
        hybrid.scan(domain, [images[at].image for at in taught], out)
        with hybrid.Run.open(out) as run:
            for at in taught:
                review_frame(run, domain, images[at].image, frames[at])
            learnt, cost = timed_learning(run)
        after, _ = search_with(
            hybrid.load("sonar", model=learnt.model), [images[i] for i in tested], None
        )
        pair = [score_search("", each) for each in ([frames[at] for at in tested], after)]
        found = [
            sum(it.classes["milco"].named.values()) if "milco" in it.classes else 0 for it in pair
        ]
        row = [*found, *(sum(each.false_alarms.values()) for each in pair)]
        if "milco" in pair[0].classes:
            most = min(max(point.recall["milco"] for point in each.curve) for each in pair)
            for recall in (found[0] / pair[0].classes["milco"].boxes, most):
                row += [false_alarms_at(each, recall) for each in pair]
        totals[: len(row)] += row
        print("", split, *in_pairs(row), f"{cost}. {learnt.message}", sep=" | ")
    print("", "All", *in_pairs(totals), "", sep=" | ")


def review_frame(run, domain, image, frame):
    """Judge each listed contact by the frame's boxes, and mark each box that the search missed."""
    matches, _ = matched(frame, frame.contacts)
    for entry in [it for it in run.entries() if Path(it.record.extra["source"]).name == image.name]:
        contact = next(it for it in frame.contacts if it.box == entry.record.extra["box"])
        boxes = [box for box, hit in matched(frame, [contact])[0] if hit]
        action, label = ("relabel", CLASSES[boxes[0].label]) if boxes else ("reject", None)
        add_review(run, entry.id, reviewer="script", action=action, label=label)
    for box in (box for box, hit in matches if hit is None):
        id = mark_contact(run, domain, run.inputs.source_of(image), tuple(box.box), "script")
        add_review(run, id, reviewer="script", action="relabel", label=CLASSES[box.label])


def false_alarms_at(scores, recall):
    """The fewest with which the search finds this share of the mines."""
    enough = [each for each in scores.curve if each.recall["milco"] >= recall - 1e-9]
    return round(
        (enough or scores.curve[-1:])[0].false_alarms_a_frame * scores.frames * bool(recall)
    )


def in_pairs(numbers):
    return [f"{before:g} to {after:g}" for before, after in np.reshape(numbers, (-1, 2))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["drain", "sonar"])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--styles", nargs="+", choices=[*STYLES], default=[*STYLES])
    parser.add_argument("--scenes", type=int, default=200, help="to test on")
    parser.add_argument(
        "--facts", type=int, default=0, help="scenes whose levels are corrected too"
    )
    parser.add_argument("--year", default="2017")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--first", type=int, default=0, help="the split to start from")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        {"drain": drain, "sonar": sonar}[options.job](options, Path(scratch))
