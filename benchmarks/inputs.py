"""Inputs of any size for the benchmarks. Each function fills an empty folder."""

import json
import random
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import cycle, islice, product
from pathlib import Path

import numpy as np
import tomlkit
from measure import HYBRID, cost
from PIL import Image

import hybrid
from hybrid.core.facts import LEVELS
from hybrid.images.encode import to_preview
from hybrid.runs import Item, Job, Run
from hybrid.runs.reviews import add_review

DATA = Path(__file__).resolve().parents[1] / "data"
NEW_RULE = "more: Image(?i) ^ shape(?i, hull) ^ object_level(?i, three) -> Raised(?i)"


def photo(folder: Path, megapixels: int) -> None:
    height = round((megapixels * 1e6 * 2 / 3) ** 0.5)
    with Image.open(DATA / "drain/leaves.jpg") as small:
        small.resize((height * 3 // 2, height)).save(folder / "photo.jpg", quality=90)


def images(folder: Path, count: int) -> None:
    """Class folders of different 400-pixel sonar JPEGs, each with a labelme file."""
    rng = np.random.default_rng(0)
    for number, (label, pixels) in zip(range(count), cycle(_scenes())):
        path = folder / label / f"{number}.jpg"
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(pixels + rng.integers(0, 8, pixels.shape, np.uint8)).save(path, quality=85)
        _outline(path, "object", rng)


def experts(folder: Path, count: int) -> None:
    """Three experts' outlines on the same images."""
    rng = np.random.default_rng(0)
    for expert, number in product("abc", range(count)):
        path = folder / expert / f"{number}.png"
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(_scenes()[0][1] + np.uint8(number % 8)).save(path, compress_level=1)
        _outline(path, rng.choice(["rock", "ripple"]), rng)


def taught(folder: Path, count: int) -> None:
    """A workspace of one's own, with so many outlined pictures and as many that have no marks."""
    hybrid.new("own", cues=["object"], classes=["Seen", "None_Seen"], workspace=folder)
    (pictures := folder / "images/own").mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    for number, (_, pixels) in zip(range(2 * count), cycle(_scenes())):
        path = pictures / f"{number}.jpg"
        Image.fromarray(pixels + rng.integers(0, 8, pixels.shape, np.uint8)).save(path, quality=85)
        if number % 2:
            _outline(path, "object", rng)


def reviewed(folder: Path, count: int) -> None:
    """A run of simulated drains, each with a reviewer's class. One in four is by chance."""
    cost(*HYBRID, "simulate", "-d", "drain", "--count", count, "--out", folder / "scenes")
    records = list(hybrid.load("drain").classify_many(folder / "scenes", out=folder))
    rng, classes = random.Random(0), hybrid.load("drain").vocabulary.classes
    with Run.open(folder) as opened, opened.transaction():
        for id, record in enumerate(records, 1):
            label = record.label if record.label and id % 4 else rng.choice(classes)
            add_review(opened, id, reviewer="ann", action="relabel", label=label)


def opinions(folder: Path, items: int) -> None:
    rng, lines = random.Random(0), ["item,annotator,label,mass"]
    for item, expert in product(range(items), "abc"):
        label, mass = rng.choice(["rock", "sand", "silt"]), rng.randrange(1, 10) / 10
        lines += [f"{item},{expert},{label},{mass}", f"{item},{expert},rock|sand|silt,{1 - mass:f}"]
    (folder / "opinions.csv").write_text("\n".join(lines))


def rules(folder: Path, count: int) -> None:
    """Drain rules with four conditions each, and a second version with one conclusion changed."""
    lines = []
    for number, levels in enumerate(islice(product(LEVELS, repeat=4), count)):
        pairs = zip(("leaves", "mud", "water", "grate"), levels, strict=True)
        body = " ^ ".join(f"{cue}_level(?i, {level})" for cue, level in pairs)
        label = "Fully_Blocked" if "three" in levels else "Partially_Blocked"
        lines.append(f"r{number}: Image(?i) ^ {body} -> {label}(?i)\n")
    (folder / "old.swrl").write_text("".join(lines))
    (folder / "new.swrl").write_text("".join(lines).replace("Partially", "Fully", 1))


def ontology(folder: Path, count: int) -> None:
    """A workspace whose rules file has this many more rules than the drain domain's."""
    cost(*HYBRID, "new", "own", "--from", "drain", "--workspace", folder)
    body = "Image(?i) ^ mud_level(?i, three) ^ grate_level(?i, one) -> Fully_Blocked(?i)"
    cost(*HYBRID, "rules", "add", "--workspace", folder, *(f"r{n}: {body}" for n in range(count)))


def fixtures(folder: Path, count: int) -> None:
    """A workspace in which half of the fixtures have an image, and half only facts."""
    cost(*HYBRID, "new", "own", "--from", "drain", "--workspace", folder)
    for path in folder.glob("data/own/*fixtures.toml"):
        cases = islice(cycle(tomlkit.parse(path.read_text("utf-8")).unwrap()["case"]), count // 2)
        named = [{**case, "name": f"{path.stem} {number}"} for number, case in enumerate(cases)]
        path.write_text(tomlkit.dumps({"format": 1, "case": named}), "utf-8")


def recording(folder: Path, metres: int) -> None:
    from hybrid.simulation.sonar.recording import SimulatedLine, record_line

    record_line(np.random.default_rng(0), folder / "line.xtf", SimulatedLine(metres))


def seabed(folder: Path, megapixels: int) -> None:
    with Image.open(DATA / "seabed/strip.png") as strip:
        pixels = np.asarray(strip.convert("L"))
    grown = np.pad(pixels, ((0, 1000), (0, 1000 * megapixels)), "symmetric")
    Image.fromarray(grown[:1000, : 1000 * megapixels]).save(folder / "bed.png", compress_level=1)


def cameras(folder: Path, count: int) -> None:
    """A register, and one 1080p picture from each camera."""
    lines = ["id,folder,latitude,longitude"]
    for name in "clear", "leaves", "silt":
        with Image.open(DATA / f"drain/{name}.jpg") as small:
            small.resize((1920, 1080)).save(folder / f"{name}.jpg", quality=85)
    for number, path in zip(range(count), cycle(sorted(folder.glob("*.jpg")))):
        (folder / f"G{number}").mkdir()
        shutil.copyfile(path, folder / f"G{number}" / "latest.jpg")
        lines.append(f"G{number},G{number},53.79,{-1.75 + number / 1e4}")
    (folder / "cameras.csv").write_text("\n".join(lines))


def crews(folder: Path, count: int) -> None:
    """A monitor's run of so many photos, each of its own drain, and 100 times as many assets.

    The first photo has no position.
    """
    from hybrid.images.exif import Capture, to_exif

    places = [(53 + n // 300 / 1e3, -1.75 + n % 300 / 1e3) for n in range(100 * count)]
    lines = (f"G{n},Street {n // 30},{north},{east}" for n, (north, east) in enumerate(places))
    (folder / "assets.csv").write_text("\n".join(["id,street,latitude,longitude", *lines]))
    (folder / "photos").mkdir()
    for n, name in zip(range(count), cycle(["clear", "leaves", "silt", "litter"])):
        taken = datetime(2025, 10, 1, tzinfo=UTC) + timedelta(minutes=5 * n)
        exif = to_exif(Capture(taken, *places[100 * n], 5) if n else Capture(taken))
        with Image.open(DATA / f"drain/{name}.jpg") as image:
            image.save(folder / f"photos/IMG_{n}.jpg", exif=exif)
    with hybrid.Monitor(
        "drain", folder / "photos", folder, assets=folder / "assets.csv"
    ) as monitor:
        monitor.round()


def survey(folder: Path, count: int) -> None:
    """A scan's run of so many lines of 40 metres, with one contact marked by hand."""
    from hybrid.simulation.sonar.recording import SimulatedLine, record_line
    from hybrid.survey.searching.marks import mark_contact

    (folder / "lines").mkdir()
    for n in range(count):
        record_line(np.random.default_rng(n), folder / f"lines/{n}.xtf", SimulatedLine(40))
    hybrid.scan("sonar", folder / "lines", folder)
    with Run.open(folder) as opened:
        mark_contact(opened, hybrid.load("sonar"), "lines/0.xtf", (150, 100, 190, 130), "ann")


def run(folder: Path, count: int) -> None:
    """Copies of the sonar examples' records, each with its own name, doubt and position.

    One in fifty has been accepted. Those and the first hundred have their pictures. Beside the
    run is `edited.swrl`, the rules with one more.
    """
    domain = hybrid.load("sonar")
    cases = map(domain.examine, sorted(domain.files.data.glob("*.png")))
    examples = [(case.record, to_preview(case.picture)) for case in cases if case.record.label]
    items = []
    for n, (record, picture) in zip(range(count), cycle(examples)):
        place = {"latitude": 48 + n % 300 / 1e4, "longitude": n // 300 / 1e4}
        record = replace(record, image=f"tile-{n}.png", probability=n * 0.618 % 1, extra=place)
        items.append(Item(str(n), record, picture if n < 100 or n % 50 == 0 else None))
    with Run.open(folder, create=True, about={"kind": "classify", **domain.origin}) as opened:
        ids = opened.store(Job("copies", ""), items)
        with opened.transaction():
            for id in ids[::50]:
                add_review(opened, id, reviewer="ann", action="accept")
    shipped = cost(*HYBRID, "rules", "show", "-d", "sonar", "--format", "swrl").output
    (folder / "edited.swrl").write_text(f"{shipped}\n{NEW_RULE}\n", "utf-8")


@cache
def _scenes() -> list[tuple[str, np.ndarray]]:
    from hybrid.simulation.drawing import draw_examples

    drawn = (each for each in draw_examples("sonar", count=40, size=400) if each.label)
    return [(each.label, each.pixels.clip(max=247)) for each in drawn]


def _outline(image: Path, label: str, rng: np.random.Generator) -> None:
    turns = np.linspace(0, 2 * np.pi, 20, endpoint=False)
    points = 150 + rng.uniform(60, 100, (20, 1)) * np.column_stack([np.cos(turns), np.sin(turns)])
    shapes = [{"label": label, "shape_type": "polygon", "points": points.tolist()}]
    image.with_suffix(".json").write_text(json.dumps({"imagePath": image.name, "shapes": shapes}))
