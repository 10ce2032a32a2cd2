"""`hybrid evaluate`."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hybrid.commands import options, usage
from hybrid.commands.figures import SHOWN, conclude, points, share, tested_on
from hybrid.commands.output import counted, print_json, print_table, progress, say, tally

if TYPE_CHECKING:
    from hybrid.evaluation.evaluate import Evaluation
    from hybrid.evaluation.metrics import Confusion, Estimate
    from hybrid.evaluation.scores import Scores
    from hybrid.evaluation.search_scores import SearchScores

ALARM_RATES = 0.25, 0.5, 0.75, 1, 2  # false alarms a frame, at which the curve is printed


@usage.command(
    "evaluate new-photos --workspace roofs --out report", "evaluate boxed-frames --search"
)
@tested_on
@click.option("--pool", is_flag=True, help="Score the models as the folds of one cross-validation.")
@click.option(
    "--search/--no-search",
    default=None,
    help="Score what `hybrid scan` lists against boxes. Default: if the labels are only boxes.",
)
@options.out("Write evaluation.html here, with charts and the worst mistakes.")
@options.output_format()
def command(
    domain: str | None,
    paths: tuple[Path, ...],
    workspace: Path | None,
    rules: Path | None,
    out: Path | None,
    output_format: str,
    **settings: Any,
) -> None:
    """Measure a model on labelled images.

    IMAGES are labelled folders or CSV files; by default, the images that training held out.
    Those that a model was trained on are left out.
    """
    import hybrid
    from hybrid.evaluation.evaluate import PAGE

    opened = hybrid.load(domain, workspace=workspace, rules=rules)
    with progress("Evaluating") as report:
        result = hybrid.evaluate(opened, paths, out=out, progress=report, **settings)
    if output_format == "json":
        print_json(result)
    else:
        _print(result)
    conclude(result, out and out / PAGE)


def _print(evaluation: Evaluation) -> None:
    say(f"Tested on {evaluation.source}. In brackets: 95% intervals, by scene.")
    for search in evaluation.searches:
        _print_search(search)
    if evaluation.models:
        _print_models(evaluation.models)


def _print_search(search: SearchScores) -> None:
    contacts, frames = counted(search.contacts, "contact"), counted(search.frames, "frame")
    say(f"\n{search.name}: {contacts} in {frames}.\n")
    rows: list[list[object]] = [
        [label, each.boxes, share(each.recall), tally(Counter(each.named))]
        for label, each in search.classes.items()
    ]
    alarms, rate = Counter(search.false_alarms), _score(search.false_alarms_a_frame)
    rows.append(["False alarms", alarms.total(), f"{rate} a frame", tally(alarms)])
    print_table(["Boxes", "Count", "Found", "Named"], rows)
    click.echo()
    print_table(
        ["Found, at false alarms a frame", *map(str, ALARM_RATES)],
        [
            [label, *(f"{search.recall_at(label, rate):.0%}" for rate in ALARM_RATES)]
            for label in search.classes
        ],
    )
    click.echo()
    worst = {"Missed": search.misses, "False alarm": search.worst_false_alarms}
    print_table(
        ["", "Label", "Box", "Frame"],
        [
            [
                kind,
                each.label,
                " ".join(f"{edge:.0f}" for edge in each.box),
                Path(each.image).name,
            ]
            for kind, boxes in worst.items()
            for each in boxes[:SHOWN]
        ],
    )


def _print_models(models: list[Scores]) -> None:
    click.echo()
    rows = {
        "Images (scenes)": [f"{each.images} ({each.scenes})" for each in models],
        "Accuracy": [share(each.accuracy) for each in models],
        "Points gained": [points(each.gain) for each in models],
        "Macro-F1": [_score(each.macro_f1) for each in models],
        "Decided": [share(each.decided) for each in models],
        "Right when decided": [share(each.decided_accuracy) for each in models],
        "Calibration error": [
            "-" if each.calibration_error is None else f"{each.calibration_error:.3f}"
            for each in models
        ],
    }
    for part in dict.fromkeys(part for each in models for part in each.alone):
        rows[f"From {part} alone"] = [share(each.alone.get(part)) for each in models]
    for name in dict.fromkeys(name for each in models for name in each.facts):
        scores = (each.facts.get(name) for each in models)
        rows[f"{name} right"] = [share(fact.accuracy if fact else None) for fact in scores]
    for name in dict.fromkeys(name for each in models for name in each.iou):
        rows[f"{name} IoU"] = [_score(each.iou.get(name)) for each in models]
    filled = [[title, *cells] for title, cells in rows.items() if set(cells) != {"-"}]
    print_table(["", *(each.name for each in models)], filled)
    for each in models:
        _print_details(each)


def _print_details(model: Scores) -> None:
    if model.classes:
        click.echo()
        print_table(
            [model.name, "Images", "Precision", "Recall", "F1"],
            [
                [name, each.images, *map(_score, (each.precision, each.recall, each.f1))]
                for name, each in model.classes.items()
            ],
        )
        _print_matrix("class", model.confusion)
    for name, fact in model.facts.items():
        if fact.confusion != model.confusion:
            _print_matrix(name, fact.confusion)


def _print_matrix(name: str, confusion: Confusion) -> None:
    click.echo()
    rows = [[true, *counts] for true, counts in zip(confusion.rows, confusion.counts, strict=True)]
    print_table([f"true {name} \\ said", *confusion.columns], rows)


def _score(figure: Estimate | None) -> str:
    return "-" if figure is None else f"{figure.value:.2f} ({figure.low:.2f}-{figure.high:.2f})"
