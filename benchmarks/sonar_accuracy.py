"""The sonar model's figures on real pictures that it was never trained on.

    python benchmarks/sonar_accuracy.py [--only classes altered others frames] [--model FILE]

`hybrid evaluate` gives the search's recall and false alarms. This gives the rest of the model card.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps
from sklearn.metrics import f1_score, recall_score

import hybrid
from hybrid import Domain, Record

CLASSES = {"ship": "Ship", "plane": "Plane", "human": "Human", "seafloor": "Seafloor"}
TARGETS = ("Ship", "Plane", "Human", "Mine", "Fish")
BY_SHAPE = {"hull": "Ship", "airframe": "Plane", "body": "Human", "none": "Seafloor"}


def validation(data: Path) -> list[Path]:
    return [path for name in CLASSES for path in sorted(data.glob(f"sonar/val/{name}/*.jpg"))]


def mine_frames(data: Path) -> list[Path]:
    return sorted(data.glob("sonar-mines/val/images/*"))


def share(title: str, hits: Sequence[bool]) -> None:
    print(f"| {title} | {sum(hits)} of {len(hits)} | {np.mean(hits):.1%} |")


def cleared(record: Record) -> bool:
    return (record.label, record.status) == ("Seafloor", "decided")


def scores(title: str, truths: list[str], labels: Sequence[str | None]) -> None:
    said, names = [label or "" for label in labels], list(CLASSES.values())
    recalls = recall_score(truths, said, labels=names, average=None)
    each = ", ".join(f"{name} {recall:.0%}" for name, recall in zip(names, recalls, strict=True))
    share(f"{title}: accuracy", [a == b for a, b in zip(truths, said, strict=True)])
    macro = f1_score(truths, said, labels=names, average="macro")
    print(f"| {title}: macro-F1, and recall | {macro:.2f} | {each} |")


def classes(sonar: Domain, data: Path) -> None:
    paths = validation(data)
    truths = [CLASSES[path.parent.name] for path in paths]
    cases = [sonar.examine(path) for path in paths]
    records = [case.record for case in cases]
    scores("Both witnesses", truths, [each.label for each in records])
    shapes = [each.facts["shape"].value if each.facts else "" for each in records]
    scores("Shape alone", truths, [BY_SHAPE.get(shape) for shape in shapes])
    withheld = sonar.decide_many(records, [{"shape": "unknown"}] * len(records))
    scores("Outline alone", truths, [each.label for each in withheld])
    pairs = list(zip(truths, records, strict=True))
    share("Decided", [each.status == "decided" for each in records])
    share("Right when decided", [t == r.label for t, r in pairs if r.status == "decided"])
    share("Seafloor that is cleared", [cleared(r) for t, r in pairs if t == "Seafloor"])
    share("Targets cleared", [cleared(r) for t, r in pairs if t != "Seafloor"])
    overlaps = []
    for path, case in zip(paths, cases, strict=True):
        if (mask := data / "sonar-outlines" / f"{path.stem}.png").exists():
            true = np.asarray(Image.open(mask).convert("L")) > 0
            drawn = case.cue_maps().get("object", np.zeros(true.shape)) > 0.5
            overlaps.append((true & drawn).sum() / (true | drawn).sum())
    print(f"| Outline IoU | {len(overlaps)} images | {np.mean(overlaps):.2f} |")
    print(dict(sorted(Counter(f"{t} as {r.label or r.status}" for t, r in pairs).items())))


def altered(sonar: Domain, data: Path) -> None:
    paths = validation(data)
    targets = [path for path in paths if path.parent.name != "seafloor"]
    beds = [path for path in paths if path.parent.name == "seafloor"]

    def shrunk(image: Image.Image, at: int) -> Image.Image:
        return ImageOps.contain(image, (24, 24))

    def distant(image: Image.Image, at: int) -> Image.Image:
        bed = Image.open(beds[at % len(beds)]).convert("L").resize((224, 224))
        small = np.asarray(ImageOps.contain(image.convert("L"), (40, 40)), float)
        small *= np.median(bed) / max(np.median(small), 1)
        bed.paste(Image.fromarray(small.clip(0, 255).astype(np.uint8)), (30 + at % 120, 90))
        return bed

    def framed(image: Image.Image, at: int) -> Image.Image:
        screen = Image.new("RGB", (1280, 800), ("#202428", "#f0f0f0")[at % 2])
        pen = ImageDraw.Draw(screen)
        pen.rectangle((0, 0, 220, 800), fill="#50555c")
        for line in range(14):
            pen.text((16, 30 + 40 * line), f"Range {5 * line} m   Gain {at} dB", font_size=16)
        screen.paste(image, (380, 140))
        return screen

    def changed(
        how: Callable[[Image.Image, int], Image.Image], some: list[Path]
    ) -> Iterator[Record]:
        return sonar.classify_many(how(Image.open(p).convert("RGB"), i) for i, p in enumerate(some))

    ways = {"shrunk to 24 pixels": shrunk, "40 pixels wide on a bed": distant, "framed": framed}
    for title, how in ways.items():
        share(f"Targets cleared, {title}", list(map(cleared, changed(how, targets))))
    inverted = list(changed(lambda image, _: ImageOps.invert(image.convert("L")), paths))
    pairs = list(zip(paths, inverted, strict=True))
    share("Inverted: accuracy", [CLASSES[path.parent.name] == r.label for path, r in pairs])
    share("Inverted: targets cleared", [cleared(r) for path, r in pairs if path in targets])


def others(sonar: Domain, data: Path) -> None:
    effigy = list(sonar.classify_many(sorted(data.glob("sonar-effigy/images/*_2024043005[12]*"))))
    share("Effigy tiles flagged", [each.label not in (None, "Seafloor") for each in effigy])
    share("Effigy tiles named Human", [each.label == "Human" for each in effigy])
    days = [path for day in ("20170318", "20191215") for path in data.glob(f"sonar-rock/{day}*")]
    rock = list(sonar.classify_many(sorted(days)))
    share(
        "Bedrock decided as a target", [r.label in TARGETS and r.status == "decided" for r in rock]
    )
    share("Bedrock cleared", list(map(cleared, rock)))


def frames(sonar: Domain, data: Path) -> None:
    paths = mine_frames(data)
    labels = [path.parents[1] / "labels" / f"{path.stem}.txt" for path in paths]
    kinds = [{line[:1] for line in it.read_text().split("\n")} - {""} for it in labels]
    pairs = list(zip(kinds, sonar.classify_many(paths), strict=True))
    share("Frames with a mine-like contact, cleared", [cleared(r) for k, r in pairs if "0" in k])
    share("Frames with no object, cleared", [cleared(r) for k, r in pairs if not k])


PARTS = {part.__name__: part for part in (classes, altered, others, frames)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--rules", type=Path)
    arguments = parser.parse_args()
    sonar = hybrid.load("sonar", model=arguments.model, rules=arguments.rules)
    print("| Measure | Count | Result |\n|---|--:|--:|")
    for name in arguments.only:
        PARTS[name](sonar, arguments.shared / "data")


if __name__ == "__main__":
    main()
