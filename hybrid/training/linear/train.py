"""Run a recipe of the linear architecture, from its labelled images to a model and its card."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx

from hybrid.core import files as atomic
from hybrid.core.errors import HybridError
from hybrid.core.parallel import ordered_map, reported
from hybrid.images.picture import Picture
from hybrid.perception.detector import softmax
from hybrid.perception.levels import covered
from hybrid.perception.settings import METADATA_KEY
from hybrid.perception.view import make_view
from hybrid.training.calibration import HeldOutReading, calibrated
from hybrid.training.card import model_card
from hybrid.training.linear.fitting import fit_heads
from hybrid.training.linear.heads import Heads
from hybrid.training.linear.lessons import CHECKED, Lesson, lesson_of
from hybrid.training.linear.trunk import features_of
from hybrid.training.plan import Plan
from hybrid.training.sample import FULL, UNLABELLED
from hybrid.training.sources import SampleSource
from hybrid.training.targets import category_value, coverage_bounds
from hybrid.training.trained import Progress, Trained, workshop

log = logging.getLogger(__name__)

ROUGHNESS = 3.0  # times the error in coverage of a network that has learnt from thousands

Bounds = Mapping[str, tuple[float, float]]


def train(plan: Plan, out: Path, *, progress: Progress) -> Trained:
    """Write into the folder `out`. Until all is done, what it held before stays as it was."""
    recipe, settings = plan.recipe, plan.settings
    with workshop(out / "training"):
        with progress("Training") as report:
            total = sum(len(set(source.train)) for source in plan.sources)
            read = [each for each in reported(_read(plan, total), total, report) if each]
            if not read:
                raise HybridError("None of the labelled images could be read.")
            lessons = [lesson for lesson, _ in read]
            cuts = [cue.cuts[0] for cue in plan.vocabulary.of_kind("cue")]
            fitted = fit_heads(lessons, settings.categories, size=settings.size, cuts=cuts)
        trials = (_trial(plan, heads, *read[at]) for at, heads in fitted.unseen.items())
        settings, scores = calibrated(settings, plan.vocabulary, trials, roughness=ROUGHNESS)
        settings = replace(
            settings,
            temperatures=settings.temperatures | recipe.temperatures,
            spreads=settings.spreads | recipe.spreads,
        )
        model = fitted.heads.model()
        onnx.helper.set_model_props(model, {METADATA_KEY: settings.to_json()})
        card = model_card(out / "card.md", plan.vocabulary.domain, recipe, plan.sources, 0, scores)
        atomic.write(out / "model.onnx", model.SerializeToString())
        atomic.write(out / "card.md", card)
        (out / "weights.npz").unlink(missing_ok=True)  # they are those of the model before
    return Trained(out / "model.onnx", out / "card.md", 0, scores, {})


def _read(plan: Plan, total: int) -> Iterator[tuple[Lesson, Bounds] | None]:
    """Each training picture's lesson, and what its labels say of each cue's coverage."""
    queue = [
        (source, item, times * source.share / len(source.train))
        for source in plan.sources
        for item, times in Counter(source.train).items()
    ]
    checked = set(np.random.default_rng(plan.recipe.seed).permutation(total)[:CHECKED].tolist())

    def read(at: int) -> tuple[Lesson, Bounds] | None:
        source, item, weight = queue[at]
        try:
            lesson, bounds = _lesson(plan, source, item, among=total, checked=at in checked)
        except HybridError as error:
            log.warning("Left out %s", error)
            return None
        return replace(lesson, weight=weight), bounds

    return ordered_map(read, range(total))


def _lesson(
    plan: Plan, source: SampleSource, item: int, *, among: int, checked: bool
) -> tuple[Lesson, Bounds]:
    sample, settings = source.load(item), plan.settings
    bounds = coverage_bounds(sample, plan.names, plan.vocabulary, region=settings.region)
    maps, levels = [], {}
    for cue, (name, plane) in enumerate(zip(plan.names, sample.maps, strict=True)):
        maps.append(np.where(plane <= FULL, plane / np.float32(FULL), np.nan))
        if name in sample.facts and (plane == UNLABELLED).all():
            if bounds[name][0]:
                levels[cue] = bounds[name]
            else:
                maps[cue][:] = 0
    said = {name: category_value(sample, name, it) for name, it in settings.categories.items()}
    features = features_of(make_view(Picture(sample.pixels), settings).pixels)
    scene = source.scenes[item] or f"{source.name} {item}"
    lesson = lesson_of(scene, features, maps, among=among, checked=checked)
    values = {name: value for name, value in said.items() if value}
    return replace(lesson, bounds=levels, values=values), bounds


def _trial(plan: Plan, heads: Heads, lesson: Lesson, bounds: Bounds) -> HeldOutReading:
    """What heads that never saw the lesson's scene make of it."""
    assert lesson.features
    settings = plan.settings
    wanted = ["novelty", *(f"fact_{name}" for name in settings.categories)]
    novelty, *answers = heads.read(lesson.features, *wanted, *["maps"] * bool(plan.names))
    maps = dict(zip(plan.names, covered(answers[-1]).T, strict=True)) if plan.names else {}
    region = maps.pop(settings.region or "", None)
    weights = region if region is not None and region.any() else None
    coverage = {name: float(np.average(each, weights=weights)) for name, each in maps.items()}
    chances = dict(zip(settings.categories, map(softmax, answers), strict=False))
    return HeldOutReading(bounds, lesson.values, coverage, chances, float(novelty))
