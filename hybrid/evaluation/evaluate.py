"""Measure models on labelled images that they were not trained on."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hybrid.annotations import Annotation, LabelProblem
from hybrid.classification.domain import Domain
from hybrid.core.errors import UsageError
from hybrid.core.files import write
from hybrid.core.parallel import Report
from hybrid.evaluation.predictions import Prediction, predict
from hybrid.evaluation.scores import Scores, score
from hybrid.evaluation.selection import Choice, select
from hybrid.evaluation.tested_model import open_models
from hybrid.reports.pages import render

FORMAT = 1
PAGE = "evaluation.html"


@dataclass(frozen=True)
class Evaluation:
    domain: str
    source: str
    models: list[Scores]
    notes: list[str]
    findings: list[LabelProblem]

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}


def evaluate(
    domain: Domain,
    choice: Choice | None = None,
    *,
    models: Sequence[Path] = (),
    pool: bool = False,
    report: Report | None = None,
) -> Evaluation:
    """Named images test all models alike. Otherwise each is tested on what it held out.

    `pool` scores the models as one, which makes the folds of a cross-validation one figure.
    """
    choice = choice or Choice()
    if pool and choice.paths:
        raise UsageError("--pool joins each model's own held-out images, so name no others.")
    tested = open_models(domain, models)
    results: list[list[Prediction]] = []
    notes: list[str] = []
    findings: list[LabelProblem] = []
    for team in [tested] if choice.paths else [[model] for model in tested]:
        selection = select(team, choice)
        predictions, unread = predict(team, selection.annotations, report)
        results += predictions
        whose = "" if len(team) == len(tested) else f"{team[0].name}: "
        notes += [whose + note for note in selection.notes]
        findings += [*selection.findings, *unread]

    images = [[each.annotation.image for each in predictions] for predictions in results]
    names = [model.name for model in tested]
    if pool:
        if sum(map(len, images)) > len(set().union(*images)):
            raise UsageError("These models held out some of the same images, so they are no folds.")
        names, results = [f"{len(tested)} folds"], [[o for each in results for o in each]]
    elif any(each != images[0] for each in images):
        notes.append("The models held out different images.")
    if derived := sum(bool(each.truth and not each.annotation.label) for each in results[0]):
        notes.append(
            f"{derived} images have no class of their own. They take the one that the rules give "
            "for their labelled facts, which tests the detector and not the rules."
        )
    scores = [score(names[0], results[0], domain.vocabulary)]
    for name, result, own in zip(names[1:], results[1:], images[1:], strict=False):
        against = results[0] if own == images[0] else None
        scores.append(score(name, result, domain.vocabulary, against=against))
    return Evaluation(domain.name, selection.source, scores, notes, list(dict.fromkeys(findings)))


def write_page(evaluation: Evaluation, folder: Path) -> Path:
    def thumbnail(image: str) -> Any:
        return Annotation(Path(image), (0, 0)).picture(at_least=240).pixels

    write(folder / PAGE, render("evaluation.html", evaluation=evaluation, thumbnail=thumbnail))
    return folder / PAGE
