"""Measure what a model relies on."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from hybrid.annotations import Annotation, LabelProblem
from hybrid.classification.domain import Domain
from hybrid.core.files import write
from hybrid.core.parallel import Report, reported
from hybrid.evaluation.alterations import MIN_BACKGROUND, object_area
from hybrid.evaluation.metrics import Estimate, difference, proportion
from hybrid.evaluation.reliance import Forgetting, embed, forgetting, share_on
from hybrid.evaluation.scores import NO_LABEL
from hybrid.evaluation.selection import Choice, select
from hybrid.evaluation.tested_model import TestedModel, open_models
from hybrid.evaluation.trials import ORIGINAL, Bench, Trial, run_trials
from hybrid.explanation.options import LimeOptions
from hybrid.reports.pages import data_uri, render
from hybrid.reports.picks import PickCandidate, candidate, write_picks

FORMAT = 1
CHECKS = ("background", "stability", "lime")
CHANGES = ("palette", "flips", "quarter_turns", "halving")
MAX_POINTS = 2000  # in a t-SNE plot
TITLES = {
    "Accuracy, object in place": "accuracy_in_place",
    "Accuracy, object on other ground": "accuracy_moved",
    "Points gained by moving it": "moving_gain",
    "Target reported, object removed": "target_when_removed",
    "Target reported, crops beside it": "target_beside",
    "Target reported, plain background": "target_on_background",
    **{f"Label changed by {kind.replace('_', ' ')}": f"label_changes.{kind}" for kind in CHANGES},
}
_SHOWN = (ORIGINAL, "moved", "removed", "beside")

Progress = Callable[[str], AbstractContextManager[Report | None]]


@dataclass(frozen=True)
class Reliance:
    """One model's figures. One that could not be measured is None."""

    name: str
    accuracy_in_place: Estimate | None  # on the images whose object was then moved
    accuracy_moved: Estimate | None
    moving_gain: Estimate | None
    target_when_removed: Estimate | None
    target_beside: Estimate | None
    target_on_background: Estimate | None  # on the background class's own images, to compare
    label_changes: dict[str, Estimate | None]
    answers: dict[str, dict[str, int]]  # how often each label was given where no object is
    lime_on_object: float | None = None
    object_area: float | None = None  # the share that chance would put on the object
    explained: int = 0
    picks: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Audit:
    domain: str
    source: str
    images: int
    models: list[Reliance]
    forgetting: list[Forgetting]  # from the first model to the last
    notes: list[str]
    findings: list[LabelProblem]

    def to_dict(self) -> dict[str, Any]:
        document = {"format": FORMAT, **asdict(self)}
        for each in document["forgetting"]:
            del each["pictures"]
        return document


def audit(
    domain: Domain,
    choice: Choice | None = None,
    *,
    models: Sequence[Path] = (),
    cue: str | None = None,
    checks: Collection[str] = CHECKS,
    explained: int = 24,
    seed: int = 0,
    out: Path | None = None,
    progress: Progress = lambda _: nullcontext(),
) -> Audit:
    """`cue` outlines the object. With `out`, audit.html and the picks' pages are written there."""
    tested, vocabulary = open_models(domain, models), domain.vocabulary
    selection = select(tested, choice or Choice())
    cue = vocabulary[cue].name if cue else tested[0].focus
    side = max(model.side for model in tested)
    bench = Bench(selection.annotations, vocabulary, cue=cue, side=side, seed=seed)
    with progress("Altering images") as report:
        trials, unread = run_trials(tested, bench, checks, report)
    figures = [
        _figures(model.name, own, vocabulary.background)
        for model, own in zip(tested, trials, strict=True)
    ]
    forgotten: list[Forgetting] = []
    if "lime" in checks:
        chosen = _spread([each.annotation for each in trials[0] if each.kind == ORIGINAL], bench)
        with progress("Explaining") as report:
            lime = _Lime(tested, bench, LimeOptions(seed=seed), chosen[:explained], report)
        figures = [lime.added_to(each, index, out) for index, each in enumerate(figures)]
        forgotten = sorted(lime.forgotten, key=lambda each: -each.forgotten)
    notes = [*selection.notes, *(_gaps(bench) if "background" in checks else ())]
    findings = [*selection.findings, *unread]
    count = len(selection.annotations)
    result = Audit(domain.name, selection.source, count, figures, forgotten, notes, findings)
    if out is not None:
        page = render(
            "audit.html",
            audit=result,
            figure_titles=TITLES,
            classes=sorted({each.label or NO_LABEL for each in bench.annotations}),
            plots=[_plot(own, seed) for own in trials],
            examples=_examples(bench, trials[0]),
        )
        write(out / "audit.html", page)
    return result


def _figures(name: str, trials: Sequence[Trial], background: str | None) -> Reliance:
    by_kind = defaultdict(list)
    for trial in trials:
        by_kind[trial.kind].append(trial)
    originals = {each.annotation.image: each for each in by_kind[ORIGINAL]}

    def rate(among: Sequence[Trial], test: Callable[[Trial], bool]) -> Estimate | None:
        return proportion(list(map(test, among)), [str(each.annotation.group) for each in among])

    def is_right(trial: Trial) -> bool:
        return trial.label == trial.annotation.label

    def is_target(trial: Trial) -> bool:
        return trial.label not in (None, background)

    def has_changed(trial: Trial) -> bool:
        return trial.label != originals[trial.annotation.image].label

    moved = by_kind["moved"]
    in_place = [originals[each.annotation.image] for each in moved]
    scenes = [str(each.annotation.group) for each in moved]
    hits = [list(map(is_right, each)) for each in (in_place, moved)]
    plain = [each for each in originals.values() if background == (each.annotation.label or "")]
    return Reliance(
        name,
        rate(in_place, is_right),
        rate(moved, is_right),
        difference(hits[0], hits[1], scenes) if moved else None,
        rate(by_kind["removed"], is_target),
        rate(by_kind["beside"], is_target) if background else None,
        rate(plain, is_target),
        {kind: rate(by_kind[kind], has_changed) for kind in CHANGES},
        {
            kind: dict(Counter(each.label or NO_LABEL for each in by_kind[kind]).most_common())
            for kind in ("removed", "beside")
        },
    )


def _gaps(bench: Bench) -> Iterator[str]:
    if bench.background is None:
        yield "The domain has no background class, so reliance on background was not measured."
    elif not any(map(bench.objects, bench.annotations)):
        yield "No object is outlined or boxed, so reliance on background was not measured."
    elif not bench.grounds:
        yield f"No image is of the class {bench.background}, so no object was moved or removed."


def _spread(annotations: Sequence[Annotation], bench: Bench) -> list[Annotation]:
    """One image of each scene, a class at a time; those with an outlined object come first."""
    order = np.random.default_rng(bench.seed).permutation(len(annotations))
    ranked = sorted((annotations[i] for i in order), key=lambda each: not bench.objects(each))
    by_class: dict[str | None, dict[str | None, Annotation]] = defaultdict(dict)
    for each in ranked:
        by_class[each.label].setdefault(each.group, each)
    rounds = zip_longest(*(scenes.values() for scenes in by_class.values()))
    return [each for row in rounds for each in row if each]


class _Lime:
    """Explains the true class of some images under every model."""

    def __init__(
        self,
        tested: Sequence[TestedModel],
        bench: Bench,
        options: LimeOptions,
        annotations: Sequence[Annotation],
        report: Report | None,
    ) -> None:
        self.tested, self.bench, self.options = tested, bench, options
        self.shares: list[list[tuple[float, float]]] = [[] for _ in tested]
        self.candidates: list[list[PickCandidate]] = [[] for _ in tested]
        self.forgotten: list[Forgetting] = []
        for annotation in reported(annotations, len(annotations), report):
            self._explain(annotation)

    def added_to(self, figures: Reliance, index: int, out: Path | None) -> Reliance:
        if shares := self.shares[index]:
            on_object, area = np.mean(shares, axis=0).tolist()
            figures = replace(
                figures, lime_on_object=on_object, object_area=area, explained=len(shares)
            )
        if out is not None and self.candidates[index]:
            picks = write_picks(self.candidates[index], out / f"picks-{index + 1}.html")
            figures = replace(figures, picks=picks)
        return figures

    def _explain(self, annotation: Annotation) -> None:
        picture = annotation.picture(at_least=self.bench.side)
        area = object_area(self.bench.objects(annotation), picture)
        measurable = 0 < area.mean() <= 1 - MIN_BACKGROUND
        found = {}
        for index, model in enumerate(self.tested):
            seen = model.observe(picture, annotation.image.name)
            if not seen.facts:
                continue
            (record,) = model.decide([seen], [annotation.given])
            label = annotation.label or record.label
            found[index] = explanation = model.explain(seen, record, label, self.options)
            if measurable and (share := share_on(area, explanation)) is not None:
                self.shares[index].append((share, float(area.mean())))
            if record.label == label and not model.black_box:
                self.candidates[index].append(candidate(record, picture, explanation))
        last = len(self.tested) - 1
        if measurable and last and {0, last} <= found.keys():
            name = str(annotation.image)
            self.forgotten.append(forgetting(name, picture, area, found[0], found[last]))


def _plot(trials: Sequence[Trial], seed: int) -> list[tuple[float, float, Trial]]:
    seen = [each for each in trials if each.embedding is not None]
    seen = seen[:: len(seen) // MAX_POINTS + 1]
    vectors = np.array([each.embedding for each in seen])
    if len(seen) < 5 or not np.ptp(vectors, axis=0).any():
        return []
    points = embed(vectors, seed=seed).tolist()
    return [(x, y, trial) for (x, y), trial in zip(points, seen, strict=True)]


def _examples(bench: Bench, trials: Sequence[Trial]) -> list[list[tuple[str, str, str | None]]]:
    """A few images with their altered versions, so that a reader can see the test is fair."""
    moved = _spread([each.annotation for each in trials if each.kind == "moved"], bench)
    rows = []
    for annotation in moved[:4]:
        labels = [t.label for t in trials if t.annotation is annotation and t.kind in _SHOWN]
        shown: dict[str, tuple[str, str, str | None]] = {}
        versions = bench.versions(bench.annotations.index(annotation), ["background"])
        for (kind, picture), label in zip(versions, labels, strict=True):
            shown.setdefault(kind, (kind, data_uri(picture.pixels, 256), label))
        rows.append([shown[kind] for kind in _SHOWN if kind in shown])
    return rows
