"""Scenes of the kind that a model was trained on, which keep its cues to their meaning."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from hybrid.annotations import Annotation, load
from hybrid.core.errors import HybridError
from hybrid.core.example import Example
from hybrid.core.facts import Vocabulary
from hybrid.core.parallel import ordered_map
from hybrid.core.workspace import BUILT_IN, DomainFiles
from hybrid.perception.detector import Detector
from hybrid.simulation import SIMULATORS
from hybrid.training.adaptation.lessons import DETAIL, LabelledLook, lesson_of
from hybrid.training.recipe import Recipe, located, read_recipe
from hybrid.training.sample import pack
from hybrid.training.sources import selected, simulated_example
from hybrid.training.targets import coverage_bounds, known_level

SCENES = 200  # of the simulators, and as many again of the labelled images
CHECKED = 3  # one scene in so many is kept from learning, to show what it costs


@dataclass(frozen=True)
class Rehearsal:
    """Each lesson holds its scene's true maps and facts, as far as they are known."""

    practised: Sequence[LabelledLook] = ()
    checked: Sequence[LabelledLook] = ()
    unlisted: Sequence[LabelledLook] = ()  # sightings that should not turn into contacts


def rehearsal_of(files: DomainFiles, detector: Detector) -> Rehearsal:
    """From the recipe's simulators and, in a user's domain, its images that are not for testing."""
    if not files.recipe.is_file():
        return Rehearsal()
    settings, vocabulary = detector.settings, detector.vocabulary
    recipe = located(read_recipe(files.recipe), files.root)
    recipe = replace(recipe, size=settings.size, region=settings.region)
    tests = {(files.root / it["image"]).resolve() for it in settings.training.get("held_out", ())}
    images = () if files.root == BUILT_IN else _labelled(recipe, vocabulary, tests)
    lessons = [_with_levels(each, recipe, vocabulary) for each in chain(_simulated(recipe), images)]
    practised = [each for number, each in enumerate(lessons, 1) if number % CHECKED]
    return Rehearsal(practised, lessons[CHECKED - 1 :: CHECKED])


def _simulated(recipe: Recipe) -> Iterator[Example]:
    """Drawn without materials, which only whoever trained the model may have."""
    shares = [entry.share or entry.count for entry in recipe.simulated]
    for entry, share in zip(recipe.simulated, shares, strict=True):
        simulator = SIMULATORS[entry.simulator]()
        kinds = {kind: odds for kind, odds in entry.kinds.items() if kind in simulator.kinds}
        draw = partial(simulated_example, simulator, replace(entry, kinds=kinds), recipe)
        count = round(SCENES * share / sum(shares))
        yield from ordered_map(draw, range(entry.count, entry.count + count))


def _labelled(recipe: Recipe, vocabulary: Vocabulary, tests: set[Path]) -> Iterator[Example]:
    """Those that can be read. A copy of a domain names a folder that may well be empty."""
    found = list[Annotation]()
    for entry in (it for it in recipe.data if not (it.tile or it.close_up or it.unusable)):
        with suppress(HybridError):
            found += selected(load(entry.path, vocabulary, rename=entry.rename), entry)
    found = [each for each in found if each.cues or each.facts or each.label]
    found = [it for it in found if not (it.model_labelled or it.image.resolve() in tests)]
    for annotation in found[:: len(found) // SCENES + 1]:
        with suppress(HybridError):
            yield annotation.example(longest=round(DETAIL * recipe.size))


def _with_levels(example: Example, recipe: Recipe, vocabulary: Vocabulary) -> LabelledLook:
    names = list(example.maps)
    bounds = coverage_bounds(
        pack(example, names, grey=True), names, vocabulary, region=recipe.region
    )
    cues = (cue for cue in vocabulary.of_kind("cue") if cue.name in bounds)
    levels = {cue.name: level for cue in cues if (level := known_level(cue, bounds[cue.name]))}
    stated = replace(example, facts={**levels, **example.facts})
    lesson = lesson_of(stated, recipe.size).within(vocabulary)
    return replace(lesson, classes=()) if lesson.facts else lesson
