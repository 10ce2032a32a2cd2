"""Time and peak memory of every feature, by each way to reach it, at a usual size and at ten times.

    python benchmarks/features.py                 every row, as a Markdown table
    python benchmarks/features.py rules "by web"  the rows whose titles hold one of these
    python benchmarks/features.py --cpu           CPU seconds, which a busy machine disturbs less

A command is a whole process, which finds none of Pellet's answers kept but the built-in ones. A
Python call or a request is timed in a process that has made it once already.
"""

import argparse
import compileall
import json
import os
import resource
import shlex
import shutil
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from itertools import cycle, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import inputs
from measure import HYBRID, MEGABYTE, cost, seconds

import hybrid
from hybrid.core.facts import LEVELS

domain = cache(hybrid.load)
OPEN = ExitStack()  # what stays open until the process ends


@dataclass(frozen=True)
class Row:
    """`job` is a command line, a request, or a function of the input folder and the size.

    Each is run in an empty folder. An input that it `changes` is copied first.
    """

    feature: str
    make: Callable[[Path, int], None] | None
    usual: int
    unit: str
    job: str | Callable[[Path, int], object]
    body: Any = None  # of a request
    changes: bool = False

    @property
    def way(self) -> str:
        if callable(self.job):
            return "Python"
        return "web" if self.job.startswith(("GET", "POST")) else "command"


def classify(folder: Path, size: int, **options: Any) -> None:
    deque(domain("sonar").classify_many(folder, **options), 0)


def reason(folder: Path, size: int) -> None:
    cues = "leaves", "mud", "plastic_bottle", "water", "grate"
    for levels in islice(cycle(product(LEVELS, repeat=5)), size):
        domain("drain").reason(dict(zip(cues, levels, strict=True)))


def refresh(folder: Path, size: int) -> None:
    with hybrid.Run.open(folder) as run:
        assert domain("sonar", rules=folder / "edited.swrl").refresh(run) == size


def load_annotations(folder: Path, size: int) -> None:
    from hybrid.annotations import load

    assert len([each.coverage() for each in load(folder, domain("sonar").vocabulary)]) == size


def simulate(folder: Path, size: int) -> None:
    from hybrid.simulation.drawing import draw_examples

    deque(draw_examples("sonar", count=size, size=224), 0)


def fuse(folder: Path, size: int) -> None:
    import numpy as np

    from hybrid import belief

    frame, masses = belief.Frame(["rock", "sand"]), np.random.default_rng(0).random((3, size))
    belief.pcr6(
        [belief.Masses.of({"rock": m / 2, "sand": m / 2, "*": 1 - m}, frame) for m in masses]
    )


def scan(name: str, folder: Path, size: int) -> None:
    from hybrid.survey.scan import scan

    scan(domain(name), folder, "out")


def monitor(folder: Path, size: int) -> None:
    from hybrid.monitor import Monitor

    with Monitor(domain("drain"), folder / "cameras.csv", "out") as watching:
        watching.round()


PHOTO, IMAGES = (inputs.photo, 5, "megapixels"), (inputs.images, 50, "images")
FEW, RULES = (inputs.images, 1, "image"), (inputs.rules, 20, "rules")
OWN, RUN = (inputs.ontology, 20, "rules"), (inputs.run, 1000, "records")
LINE, BED = (inputs.recording, 100, "metres"), (inputs.seabed, 1, "megapixel")
CAMERAS = inputs.cameras, 30, "cameras"
CREWS, SURVEY = (inputs.crews, 100, "photos"), (inputs.survey, 2, "lines")
TAUGHT = inputs.taught, 20, "outlined pictures"
STROKE = {"tool": "brush", "points": [[0.3, 0.5], [0.6, 0.6]], "cue": "object"}
VIEW = "west=-2&south=52&east=-1&north=54"
OLD = "-d drain --rules {input}/old.swrl"
ADDED = "'more: Image(?i) ^ mud_level(?i, three) ^ water_level(?i, three) -> Fully_Blocked(?i)'"
EDIT = {"domain": "sonar", "rule": "", "swrl": inputs.NEW_RULE, "comment": ""}
AGAIN = "classify --out {input} --rules {input}/edited.swrl --format json"
CORRECTION = {"action": "correct", "facts": {"shape": "airframe"}}

ROWS = [
    Row("classify a photo", *PHOTO, "classify {input}"),
    Row("classify a photo", *PHOTO, lambda at, _: domain("drain").classify(at / "photo.jpg")),
    Row("classify a photo", *PHOTO, "POST /upload?name=photo.jpg"),
    Row("classify into a run", *IMAGES, "classify {input} --out out --format json"),
    Row("classify into a run", *IMAGES, partial(classify, out="out")),
    Row("explain", *FEW, "classify {input} --explain"),
    Row("explain", *FEW, partial(classify, explain=True)),
    Row("explain", *RUN, "POST /case/1/lime"),
    Row("reason", *RULES, f"reason {OLD} leaves=zero mud=zero water=one grate=one"),
    Row("reason", None, 1000, "calls", reason),
    Row("rules show", *OWN, "rules show --workspace {input}"),
    Row("rules show", *RUN, "GET /rules"),
    Row("rules check", *OWN, "rules check --workspace {input}"),
    Row("rules table", *RULES, f"rules table {OLD} --out table.html"),
    Row("rules diff", *RULES, "rules diff {input}/old.swrl {input}/new.swrl -d drain"),
    Row("rules diff", *RUN, "POST /rules/preview", EDIT),
    Row("rules add", *OWN, f"rules add --workspace {{input}} {ADDED}", changes=True),
    Row("rules add", *RUN, "POST /rules/save", EDIT, changes=True),
    Row("rules remove", *OWN, "rules remove r1 --workspace {input}", changes=True),
    Row("rules disable or enable", *OWN, "rules disable r1 --workspace {input}", changes=True),
    Row("rules score", *IMAGES, "rules score {input} -d sonar"),
    Row("rules suggest", *IMAGES, "rules suggest {input} -d sonar"),
    Row("decide a run again", *RUN, AGAIN, changes=True),
    Row("decide a run again", *RUN, refresh, changes=True),
    Row("test", inputs.fixtures, 30, "fixtures", "test --workspace {input}"),
    Row("new", *IMAGES, "new own --from-folders {input}"),
    Row("simulate", None, 20, "scenes", "simulate --count {size} --size 224 --out out"),
    Row("simulate", None, 20, "scenes", simulate),
    Row("annotate", *IMAGES, "annotate {input} -d sonar --no-open", changes=True),
    Row("load annotations", *IMAGES, load_annotations),
    Row("train", *TAUGHT, "train --workspace {input}", changes=True),
    Row("teach: page", *TAUGHT, "GET /teach"),
    Row("teach: picture", *TAUGHT, "GET /draw/{picture}"),
    Row("teach: stroke", *TAUGHT, "POST /draw/{picture}/strokes", STROKE, changes=True),
    Row("teach: first map", *TAUGHT, "GET /draw/{picture}/map?source=marks"),
    Row("teach: first choice", *TAUGHT, "POST /draw/{picture}/next", {"keys": []}),
    Row("learn", inputs.reviewed, 20, "reviews", "learn {input} -d drain", changes=True),
    Row("evaluate", *IMAGES, "evaluate {input} -d sonar --out out"),
    Row("audit", inputs.images, 3, "images", "audit {input} -d sonar --out out"),
    Row("fuse a table", inputs.opinions, 1000, "items", "fuse {input}/opinions.csv --format json"),
    Row("fuse a table", None, 10_000, "items", fuse),
    Row("fuse drawings", inputs.experts, 10, "images", "fuse {input} -d seabed --out out"),
    Row("scan", *LINE, "scan {input} --out out"),
    Row("scan", *LINE, partial(scan, "sonar")),
    Row("map the seabed", *BED, "scan {input} -d seabed --out out"),
    Row("map the seabed", *BED, partial(scan, "seabed")),
    Row("monitor", *CAMERAS, "monitor {input}/cameras.csv --out out"),
    Row("monitor", *CAMERAS, monitor),
    Row("review: queue", *RUN, "GET /"),
    Row("review: first search", *RUN, "GET /?search=tile-777.png"),
    Row("review: case", *RUN, "GET /case/1"),
    Row("review: cue map", *RUN, "GET /case/1/map?cue=shadow"),
    Row("review: correction", *RUN, "POST /case/2/reviews", CORRECTION, changes=True),
    Row("review: fixture", *RUN, "POST /case/1/fixture", changes=True),
    Row("review: export page", *RUN, "GET /export"),
    Row("review: export CSV", *RUN, "GET /export/reviewed.csv"),
    Row("review: export KML", *RUN, "GET /export/reviewed.kml"),
    Row("review: export labels", *RUN, "GET /export/labels?domain=sonar"),
    Row("review: work list", *CREWS, "GET /drains"),
    Row("review: search for a drain", *CREWS, "GET /drains?search=street+77"),
    Row("review: map of drains", *CREWS, f"GET /drains/points?{VIEW}"),
    Row("review: drain", *CREWS, "GET /drain?id=G100"),
    Row("review: accept a drain", *CREWS, "POST /case/2/reviews", {"action": "accept"}, True),
    Row("review: photo to place", *CREWS, "GET /place/1"),
    Row("review: place a photo", *CREWS, "POST /place/1", {"drain": "G1"}, changes=True),
    Row("review: work list's file", *CREWS, "GET /export/files/gpx", changes=True),
    Row("review: survey", *SURVEY, "GET /survey"),
    Row("review: contacts", *SURVEY, "GET /survey/contacts"),
    Row("review: contact", *SURVEY, "GET /case/{first}"),
    Row("review: passes", *SURVEY, "GET /survey/passes/{first}"),
    Row("review: looked at", *SURVEY, "GET /survey/looked-at?on_map=true"),
    Row("review: sensitivity", *SURVEY, "POST /survey/sensitivity", {"threshold": 0.3}, True),
    Row("review: survey's report", *SURVEY, "GET /export/files/html", changes=True),
    Row("review: export all", *RUN, "review {input} --export out"),
]


def made(row: Row, size: int, scratch: Path) -> Path:
    """The row's input, which is made once."""
    folder = scratch / f"{row.make.__name__ if row.make else 'nothing'}-{size}"
    if not folder.exists():
        partly = Path(mkdtemp(dir=scratch))
        if row.make:
            row.make(partly, size)
        partly.rename(folder)
    return folder


def start_afresh(row: Row, size: int, scratch: Path) -> Path:
    """Move to an empty folder with an empty cache, and give the row's input."""
    folder = made(row, size, scratch)
    os.chdir(mkdtemp(dir=scratch))
    os.environ["HYBRID_CACHE"] = str(Path("cache").absolute())
    return shutil.copytree(folder, Path("input").absolute()) if row.changes else folder


def request(row: Row, folder: Path) -> Callable[[], object]:
    """To the whole app, less its socket."""
    from starlette.testclient import TestClient

    from hybrid.review.app import create_app
    from hybrid.review.rule_editor import open_draft
    from hybrid.review.session import ReviewSession
    from hybrid.review.teaching.pictures import key_of
    from hybrid.review.teaching.workspace import WorkspaceSession, workspace_run

    photo = folder / "photo.jpg"
    about = domain("drain").origin if photo.exists() else None
    if row.make is inputs.taught:
        session = WorkspaceSession(OPEN.enter_context(workspace_run(folder, None)), reviewer="")
    else:
        run = hybrid.Run.open(Path() if about else folder, create=True, about=about)
        session = ReviewSession(run, reviewer="")
        opened = session.domain(session.names[0])
        assert opened.detector  # a running app has read its model
    body = {"content": photo.read_bytes()} if about else {"json": row.body}
    if row.body is EDIT:
        body = {"json": {**EDIT, "version": open_draft(opened).sha256}}
    client = TestClient(create_app(session, "t"), "http://127.0.0.1")
    first = next((it.id for it in session.run.entries()), 0)
    method, path = row.job.format(first=first, picture=key_of(folder / "images/own/0.jpg")).split()
    client.get("/?token=t")
    path += "&token=t" if "?" in path else "?token=t"
    return lambda: client.request(method, path, **body).raise_for_status()


def cpu_time() -> float:
    """Pellet's too."""
    return time.process_time() + os.times().children_user + os.times().children_system


def call(row: Row, scratch: Path, cpu: bool) -> list[tuple[float, float]]:
    """Seconds and megabytes at both sizes, in this process."""
    figures = []
    for size in row.usual, row.usual, 10 * row.usual:
        folder = start_afresh(row, size, scratch)
        job = request(row, folder) if row.way == "web" else partial(row.job, folder, size)
        taken = seconds(job, clock=cpu_time if cpu else time.perf_counter)
        figures.append((taken, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MEGABYTE))
    return figures[1:]


def measure(row: Row, scratch: Path, cpu: bool) -> list[tuple[float, float]]:
    figures = []
    for size in row.usual, 10 * row.usual:
        folder = start_afresh(row, size, scratch)
        if row.way == "command":
            used = cost(*HYBRID, *(w.format(input=folder, size=size) for w in shlex.split(row.job)))
            figures.append((used.cpu_seconds if cpu else used.seconds, used.megabytes))
    own = [sys.executable, __file__, "--call", ROWS.index(row), "--keep", scratch, *["--cpu"] * cpu]
    return figures or json.loads(cost(*own).output)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("rows", nargs="*", default=[""], help='parts of titles: "scan by Python"')
    parser.add_argument("--cpu", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep and reuse the inputs")
    parser.add_argument("--call", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.call is not None:
        print(json.dumps(call(ROWS[options.call], options.keep, options.cpu)))
        return
    compileall.compile_dir(Path(hybrid.__file__).parent, quiet=1)  # as an installed package is
    print("| Feature | By | Usual size | Seconds | At 10 times | Growth | Peak MB | At 10 times |")
    print("|---|---|---|--:|--:|--:|--:|--:|")
    failures = []
    with TemporaryDirectory() as temporary:
        scratch = (options.keep or Path(temporary)).absolute()
        scratch.mkdir(exist_ok=True)
        for row in ROWS:
            if any(part in f"{row.feature} by {row.way}" for part in options.rows):
                try:
                    (usual, small), (tenfold, large) = measure(row, scratch, options.cpu)
                except ChildProcessError as error:
                    failures.append(f"{row.feature} by {row.way}: {error}")
                    continue
                times = f"{usual:.3g} | {tenfold:.3g} | {tenfold / usual:.1f}"
                title = f"{row.feature} | {row.way} | {row.usual:,} {row.unit}"
                print(f"| {title} | {times} | {small:.0f} | {large:.0f} |", flush=True)
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
