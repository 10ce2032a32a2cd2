"""Measure models on labelled images that they were not trained on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from hybrid.annotations import Annotation, LabelProblem
from hybrid.classification.domain import Domain
from hybrid.classification.loading import DomainLike, as_domain
from hybrid.core.errors import UsageError
from hybrid.core.files import PathLike, as_paths, write
from hybrid.core.parallel import Report
from hybrid.evaluation.predictions import Prediction, predict
from hybrid.evaluation.scores import Mistake, Scores, score
from hybrid.evaluation.search_scores import SearchScores, score_search
from hybrid.evaluation.searches import can_search, close_up, search_frames
from hybrid.evaluation.selection import Choice, has_only_boxes, select
from hybrid.evaluation.tested_model import open_models
from hybrid.reports.overlays import fitted
from hybrid.reports.pages import render

FORMAT = 1
PAGE = "evaluation.html"
MISSES = 36  # on the page


@dataclass(frozen=True)
class Evaluation:
    domain: str
    source: str
    models: list[Scores]  # of classifying; empty if searches were scored
    searches: list[SearchScores]
    notes: list[str]
    findings: list[LabelProblem]

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}


def evaluate(
    domain: DomainLike = None,
    images: Iterable[PathLike] | PathLike = (),
    *,
    classes: Sequence[str] = (),
    rename: Mapping[str, str] | None = None,
    group: str | None = None,
    include_trained: bool = False,
    models: Iterable[PathLike] | PathLike = (),
    pool: bool = False,
    search: bool | None = None,
    out: PathLike | None = None,
    progress: Report | None = None,
) -> Evaluation:
    """Score models on labelled `images`, or each on what its training held out.

    `pool` scores the models as one, which makes the folds of a cross-validation one figure.
    `search` scores a scan's contacts against boxes; by default, if the labels are only boxes.
    """
    choice = Choice(as_paths(images), classes, rename or {}, group, include_trained)
    result = _evaluated(as_domain(domain), choice, as_paths(models), pool, search, progress)
    if out is not None:
        write_page(result, Path(out))
    return result


def _evaluated(
    domain: Domain,
    choice: Choice,
    models: Sequence[Path],
    pool: bool,
    search: bool | None,
    report: Report | None,
) -> Evaluation:
    if pool and choice.paths:
        raise UsageError("--pool joins each model's own held-out images, so name no others.")
    tested = open_models(domain, models)
    if search is None:
        search = can_search(tested[0].domain) and has_only_boxes(tested[0], choice)
    teams = [tested] if choice.paths else [[model] for model in tested]
    selections = [select(team, choice, search=search) for team in teams]
    notes = [
        f"{team[0].name}: {note}" if len(teams) > 1 else note
        for team, selection in zip(teams, selections, strict=True)
        for note in selection.notes
    ]
    images = [[each.image for each in selection.annotations] for selection in selections]
    if pool and sum(map(len, images)) > len(set().union(*images)):
        raise UsageError("These models held out some of the same images, so they are no folds.")
    if not pool and any(each != images[0] for each in images):
        notes.append("The models held out different images.")

    findings = [each for selection in selections for each in selection.findings]
    results: list[list[Any]] = []
    for team, selection in zip(teams, selections, strict=True):
        own, unread = (search_frames if search else predict)(team, selection.annotations, report)
        results += own
        findings += unread
    names = [model.name for model in tested]
    if pool:
        names, results = [f"{len(tested)} folds"], [[one for each in results for one in each]]
    if search:
        scores, searches = [], list(map(score_search, names, results))
    else:
        scores, searches = _compared(names, results, domain), []
        if derived := sum(bool(each.truth and not each.annotation.label) for each in results[0]):
            notes.append(
                f"{derived} images have no class of their own. They take the one that the rules "
                "give for their labelled facts, which tests the detector and not the rules."
            )
    source = selections[0].source
    return Evaluation(domain.name, source, scores, searches, notes, list(dict.fromkeys(findings)))


def _compared(
    names: Sequence[str], results: Sequence[Sequence[Prediction]], domain: Domain
) -> list[Scores]:
    """Each model's scores, with its gain over the first where they saw the same images."""
    images = [[each.annotation.image for each in predictions] for predictions in results]
    scores = [score(names[0], results[0], domain.vocabulary)]
    for name, result, own in zip(names[1:], results[1:], images[1:], strict=True):
        against = results[0] if own == images[0] else None
        scores.append(score(name, result, domain.vocabulary, against=against))
    return scores


def write_page(evaluation: Evaluation, folder: Path) -> Path:
    """Write the figures, charts and worst mistakes as one page, and return its path."""
    if evaluation.searches:
        page = render(
            "search_evaluation.html", evaluation=evaluation, close_up=close_up, shown=MISSES
        )
    else:
        page = render("evaluation.html", evaluation=evaluation, thumbnail=_thumbnail)
    write(folder / PAGE, page)
    return folder / PAGE


def _thumbnail(mistake: Mistake) -> Image.Image:
    image = fitted(Annotation(Path(mistake.image), (0, 0)).picture(at_least=240).pixels, 320)
    for pair in mistake.worst_outline.values():
        pen = ImageDraw.Draw(image := image.convert("L").convert("RGB"))
        for rings, colour in (pair.true, "#2f9be8"), (pair.drawn, "#f08a12"):
            for ring in rings:
                corners = np.array([each.split(",") for each in ring.split()], float)
                pen.line(
                    np.multiply([*corners, corners[0]], image.size).ravel().tolist(), colour, 2
                )
    return image
