"""The main job's speed and memory, beside the published pipeline's in the same run.

    python benchmarks/main.py [--only speed start memory lime] [--shared ../shared]

Needs the `train` extra, for the published pipeline, and an otherwise idle Linux or macOS machine.
"""

import argparse
import compileall
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count, cycle, islice
from pathlib import Path

from measure import HYBRID, Cost, cost, seconds

HERE = Path(__file__).resolve().parent
REASON = ["reason", "--domain", "drain", "leaves=one", "mud=three", "grate=one"]


def typical(measure: Callable[[], Cost], repeats: int = 5) -> Cost:
    """The median time and the highest memory, after one run that fills the disk cache."""
    costs = [measure() for _ in range(repeats + 1)][1:]
    middle = sorted(costs, key=lambda each: each.seconds)[repeats // 2]
    return replace(middle, megabytes=max(each.megabytes for each in costs))


def report(measure: str, ours: str, theirs: str, result: str, goal: str, met: bool) -> None:
    print(f"| {measure} | {ours} | {theirs} | {result} | {goal}{'' if met else ' (missed)'} |")


def faster(measure: str, ours: float, theirs: float, goal: int) -> None:
    times = theirs / ours
    report(
        measure, f"{ours:.2f} s", f"{theirs:.2f} s", f"{times:.1f} times", f"{goal}", times >= goal
    )


def within(measure: str, megabytes: float, limit: int) -> None:
    report(measure, f"{megabytes:.0f} MB", "", "", f"under {limit} MB", megabytes < limit)


def speed(shared: Path, images: list[Path], scratch: Path) -> None:
    import hybrid
    from hybrid.core.parallel import cores

    image = next(path for path in images if path.parent.name == "ship")
    peer = [sys.executable, shared / "peers" / "paper_pipeline.py", image]
    paper = json.loads(subprocess.run(peer, capture_output=True, check=True).stdout)

    plain = typical(lambda: cost(*HYBRID, "classify", image))
    fresh = (scratch / f"explained-{number}" for number in count())  # a run would be resumed
    explained = typical(lambda: cost(*HYBRID, "classify", image, "--explain", "--out", next(fresh)))
    faster("Whole process, `classify`", plain.seconds, paper["cold_classify_s"], 30)
    faster("Whole process, `classify --explain`", explained.seconds, paper["cold_explain_s"], 14)
    named = typical(lambda: cost(*HYBRID, "classify", image, "--domain", "sonar"))
    faster("Whole process, `classify --domain sonar`", named.seconds, paper["cold_classify_s"], 30)
    within("Peak memory, `classify --explain`", explained.megabytes, 500)

    sonar = hybrid.load("sonar")
    sonar.classify(image, explain=True)
    some = images[:: len(images) // 20]
    warm = statistics.mean(seconds(lambda p=path: sonar.classify(p, explain=True)) for path in some)
    faster("One explanation of all cues and the verdict", warm, paper["warm_explain_s"], 25)

    detector = sonar.detector
    views = [case.view.pixels[None] for case in map(sonar.examine, images) if case.view]

    def bare() -> None:
        with ThreadPoolExecutor(cores()) as pool:
            deque(pool.map(lambda view: detector._session.run(None, {"pixels": view}), views), 0)

    rounds = [
        (seconds(lambda: deque(sonar.classify_many(images), 0)), seconds(bare)) for _ in range(3)
    ]
    ours, network = len(images) / min(r[0] for r in rounds), len(views) / min(r[1] for r in rounds)
    times, share = ours / paper["images_per_s"], ours / network
    rates = f"{ours:.0f}", f"{paper['images_per_s']:.1f}"
    report("Images a second, from files", *rates, f"{times:.1f} times", "8", times >= 8)
    rates = f"{ours:.0f}", f"{network:.0f}"
    report("The same, against our bare network", *rates, f"{share:.0%}", "80%", share >= 0.8)


def start(shared: Path, images: list[Path], scratch: Path) -> None:
    base = typical(lambda: cost(sys.executable, "-c", "import numpy, click"), 15).seconds
    for arguments in ["--help"], REASON:
        ours = typical(lambda a=arguments: cost(*HYBRID, *a), 15).seconds
        title = f"`hybrid {arguments[0]}`, against importing NumPy and click"
        times = f"{ours / base:.1f} times as long"
        report(title, f"{ours:.2f} s", f"{base:.2f} s", times, "at most 3", ours <= 3 * base)


def memory(shared: Path, images: list[Path], scratch: Path) -> None:
    from PIL import Image

    for number in 100, 10_000:
        folder = scratch / str(number)
        folder.mkdir()
        for at, image in enumerate(islice(cycle(images), number)):
            shutil.copyfile(image, folder / f"{at}{image.suffix}")
        used = cost(*HYBRID, "classify", folder, "--format", "json", "--out", folder / "run")
        within(f"Peak memory, {number:,} images into a run", used.megabytes, 500)
    with Image.open(images[0]) as small:
        photo = small.convert("RGB").resize((8660, 5774))
    for name in "JPEG", "PNG":
        photo.save(scratch / f"photo.{name}", name, compress_level=1)
        used = cost(
            *HYBRID, "classify", scratch / f"photo.{name}", "--explain", "--out", scratch / name
        )
        within(f"Peak memory, a 50-megapixel {name}", used.megabytes, 1000)
    (folder := scratch / "large").mkdir()
    for name in "JPEG", "PNG", "TIFF", "WEBP":
        photo.save(folder / f"1.{name}", compress_level=1, progressive=True, method=0)
        shutil.copyfile(folder / f"1.{name}", folder / f"2.{name}")
    used = cost(*HYBRID, "classify", folder, "--out", folder / "run")
    within("Peak memory, a folder of eight such files in four formats", used.megabytes, 500)


def lime(shared: Path, images: list[Path], scratch: Path) -> None:
    print(flush=True)
    subprocess.run([sys.executable, HERE / "explanations.py", "--shared", shared], check=True)


PARTS = {part.__name__: part for part in (speed, start, memory, lime)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--shared", type=Path, default=HERE.parents[1] / "shared")
    arguments = parser.parse_args()
    from hybrid.images.find import find_images

    validation = arguments.shared / "data" / "sonar" / "val"
    images = find_images(validation / name for name in ("ship", "plane", "human", "seafloor"))
    compileall.compile_dir(HERE.parent / "hybrid", quiet=1)  # as an installed package is
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}, {len(images)} images\n")
    print("| Measure | Ours | Theirs | Result | Goal |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.only:
            PARTS[name](arguments.shared, images, Path(scratch))


if __name__ == "__main__":
    main()
