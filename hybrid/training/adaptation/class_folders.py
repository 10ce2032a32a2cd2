"""`hybrid train` on images that have only a class: correct the starting model through the rules."""

import logging
from dataclasses import replace
from pathlib import Path

from hybrid.annotations import Annotation
from hybrid.classification.facts import still_known
from hybrid.classification.observing import observe
from hybrid.core import files as atomic
from hybrid.core.errors import HybridError
from hybrid.core.parallel import ordered_map, reported
from hybrid.core.workspace import BUILT_IN, DomainFiles, domains_in
from hybrid.images.picture import Picture
from hybrid.perception.detector import Detector
from hybrid.reasoning.rulebook import Rulebook
from hybrid.training.adaptation.lessons import LabelledLook, besides_the_detector, lesson_of
from hybrid.training.adaptation.rehearsal import rehearsal_of
from hybrid.training.adaptation.scoring import CLASSES, FACTS
from hybrid.training.adaptation.trials import MOST_LESSONS, Trials, folds
from hybrid.training.calibration import HeldOutScore
from hybrid.training.card import with_training
from hybrid.training.plan import Plan
from hybrid.training.trained import Progress, Trained, workshop

log = logging.getLogger(__name__)

LONGEST = 1024  # pixels; an image is searched for its object at no more than this


def start_to_adapt(plan: Plan) -> DomainFiles | None:
    """The built-in domain to correct, if most images have a class that only the rules can use."""
    recipe = plan.recipe
    if recipe.architecture != "shared" or recipe.tune != "frozen" or recipe.search:
        return None
    values = {it.casefold() for each in plan.settings.categories.values() for it in each}
    named = [each for each in plan.images if each.label and not (each.cues or each.facts)]
    unused = [each for each in named if str(each.label).casefold() not in values]
    is_most = 2 * len(unused) > len(plan.images)
    return domains_in(BUILT_IN).get(recipe.start or "") if is_most else None


def train(
    plan: Plan, out: Path, *, start: DomainFiles, rulebook: Rulebook, progress: Progress
) -> Trained:
    """Write into the folder `out`. Until all is done, what it held before stays as it was."""
    base, images = Detector(start.model, plan.vocabulary), plan.images
    if len(images) > MOST_LESSONS:
        log.warning(f"Only {MOST_LESSONS} of the {len(images):,} images are learnt from.")
        images = [images[at * len(images) // MOST_LESSONS] for at in range(MOST_LESSONS)]
    with workshop(out / "training"):
        with progress("Reading the images") as report:
            read = ordered_map(lambda each: _lesson(base, rulebook, each), images)
            lessons = [each for each in reported(read, len(images), report) if each]
        if not lessons:
            raise HybridError("None of the labelled images could be read.")
        with progress("Learning through the rules") as report:
            trials = Trials(base, base, rulebook, lambda: rehearsal_of(start, base))
            trial = trials.of_facts(lessons, folds(lessons), report)
        for score in trial.scores.values():
            log.info(score)
        if trial.objection:
            log.warning(f"Beside the {start.name} model, on held-out images, {trial.objection}.")
        known = {
            *base.settings.training.get("trained_on", ()),
            *plan.settings.training["trained_on"],
        }
        notes = plan.settings.training | {"trained_on": sorted(known)}
        lines = [
            f"The `{start.name}` model, corrected through the rules from {len(lessons)} labelled "
            "images. Each was scored by a model that had not learnt its scene.",
            "",
            *(f"- {score}" for score in trial.scores.values()),
        ]
        card = with_training(out / "card.md", plan.vocabulary.domain, lines)
        atomic.write(out / "model.onnx", trials.model(trial.corrections, notes))
        atomic.write(out / "card.md", card)
        (out / "weights.npz").unlink(missing_ok=True)  # they lack the correction
    held_out = {
        name: HeldOutScore(round(own.count - own.after), own.count)
        for name, key in {"class": CLASSES, "facts": FACTS}.items()
        if (own := trial.scores.get(key))
    }
    return Trained(out / "model.onnx", out / "card.md", 0, held_out, {})


def _lesson(detector: Detector, rulebook: Rulebook, image: Annotation) -> LabelledLook | None:
    size, vocabulary = detector.settings.size, rulebook.vocabulary
    try:
        example = image.example(longest=LONGEST)
    except HybridError as error:
        log.warning("Left out %s", error)
        return None
    evidence = observe(detector, Picture(example.pixels, example.valid), vouched=True)
    if not (view := evidence.view):
        log.warning("Left out %s: %s", image.image, evidence.failure and evidence.failure.message)
        return None
    told = {**evidence.facts, **still_known(rulebook, image.given)}
    return replace(
        lesson_of(example, size, view.frame).within(vocabulary),
        inverted=view.inverted,
        given=besides_the_detector(told, vocabulary),
        scene=image.group or str(image.image),
        source=str(image.image),
    )
