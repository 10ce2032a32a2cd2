"""What a recipe comes to on the images at hand. Nothing here needs TensorFlow."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from hybrid.annotations import Annotation, Dataset, load
from hybrid.annotations.report import DatasetSummary, summarise
from hybrid.annotations.scenes import with_scenes
from hybrid.annotations.splits import Split, balance, folds, split
from hybrid.core.errors import HybridError
from hybrid.core.facts import LEVELS, Fact, Vocabulary
from hybrid.perception.settings import Settings
from hybrid.reasoning.rulebook import Rulebook
from hybrid.simulation import SIMULATORS, Simulator
from hybrid.training.extents import extents_of, fitting_size, left_at_zero, with_fitting_cuts
from hybrid.training.recipe import FROM_LABELS, Data, Recipe, Simulated, located
from hybrid.training.recipe_names import check_names
from hybrid.training.sample import FULL, UNLABELLED, Sample, pack
from hybrid.training.sources import (
    SampleSource,
    annotated_sample,
    cutter,
    object_boxes,
    selected,
    simulated_example,
)
from hybrid.training.targets import BLACK_BOX, category_value, coverage_bounds, known_level

SIMULATED_HELD_OUT = 300
PERCEPTRON_CUES = 10  # the power set of more would not fit in memory


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    vocabulary: Vocabulary
    names: list[str]  # the maps that samples carry
    settings: Settings
    sources: Sequence[SampleSource]
    summary: DatasetSummary
    stamp: str  # changes when an image or a label does
    searched: Sequence[Sequence[Annotation]] = ()  # the finder's images, for each of its entries
    beds: Sequence[Path] = ()  # real pictures of the background
    images: Sequence[Annotation] = ()  # all the usable ones that are not left for testing


def make_plan(written: Recipe, rulebook: Rulebook, root: Path) -> Plan:
    """`root` is the workspace, to which the recipe's paths are relative."""
    recipe, vocabulary = located(written, root), rulebook.vocabulary
    check_names(recipe, vocabulary)
    datasets = _read(recipe, vocabulary)
    needed = recipe.fits_cuts or recipe.size == FROM_LABELS
    extents = [it for each in datasets for one in each if needed for it in extents_of(one)]
    recipe = replace(recipe, size=recipe.size or fitting_size(extents))
    vocabulary = with_fitting_cuts(vocabulary, extents) if recipe.fits_cuts else vocabulary
    found = tuple(dict.fromkeys(finding for each in datasets for finding in each.findings))
    found += tuple(left_at_zero(vocabulary, extents))
    usable = [each for entry, each in zip(recipe.data, datasets, strict=True) if not entry.unusable]
    labelled = Dataset(tuple(each for dataset in usable for each in dataset), found)
    summary = summarise(labelled, vocabulary, within=recipe.region)
    parts = _divide(recipe, datasets)
    beds = [
        each.image
        for entry, part in zip(recipe.data, parts, strict=True)
        for each in part.train
        if each.label and each.label == vocabulary.background and not entry.tile
    ]
    simulators = [_simulators(entry, beds) for entry in recipe.simulated]

    seen: list[Any] = [each for part in parts for each in part.train]
    drawn = {cue for each in seen for cue in each.cues}.union(*(e.absent for e in recipe.data))
    drawn |= set(asdict(recipe.brightness).values()) if recipe.brightness else set()
    for entry, (simulator, _) in zip(recipe.simulated, simulators, strict=True):
        seen += (trials := [simulated_example(simulator, entry, recipe, i) for i in range(8)])
        drawn |= {name for each in trials for name in each.maps}
    drawn |= {name for each in seen for name in each.facts}
    wanted = [*(cue.name for cue in vocabulary.of_kind("cue")), *filter(None, [recipe.region])]
    names = [name for name in dict.fromkeys(wanted) if name in drawn or name == recipe.focus]

    def finished(sample: Sample) -> Sample:
        if vocabulary.exclusive:  # where one kind of ground is drawn, the others are not
            taken = ((sample.maps > FULL // 2) & (sample.maps <= FULL)).any(axis=0)
            sample.maps[(sample.maps == UNLABELLED) & taken] = 0
        if recipe.traits.names_class and not (sample.label or sample.unusable):
            return replace(sample, label=_class_by_rules(sample, names, recipe, rulebook))
        return sample

    sources = [
        _annotated_source(entry, part, recipe, names, vocabulary, finished)
        for entry, part in zip(recipe.data, parts, strict=True)
    ] + [
        _simulated_source(entry, pair, recipe, names, finished)
        for entry, pair in zip(recipe.simulated, simulators, strict=True)
    ]
    settings = _settings(recipe, vocabulary, names, seen)
    if not (settings.maps or settings.categories):
        raise HybridError(
            "No image has a label for any cue or category of this domain, so there is nothing to "
            "learn. Draw the cues with `hybrid annotate`, or check the recipe's [[data]] path."
        )
    if recipe.architecture == "cooccurrence" and not (
        vocabulary.exclusive and 2 <= len(names) <= PERCEPTRON_CUES and not settings.categories
    ):
        raise HybridError(
            f"The cooccurrence architecture chooses among 2 to {PERCEPTRON_CUES} cues that exclude "
            "each other, as kinds of seabed do, and reads no category. Use the shared one."
        )
    untouched = {each.image for part in parts for each in (*part.val, *part.test)}
    searched = [
        [
            each
            for each in selected(load(entry.path, vocabulary, rename=entry.rename), entry)
            if each.image not in untouched
        ]
        for entry in (recipe.search.data if recipe.search else ())
    ]
    seen_parts = [*parts, *(Split(tuple(each), (), ()) for each in searched)]
    provenance = _provenance(written, recipe, seen_parts, root)
    labels = [
        (
            each.label,
            each.facts,
            [(shape.cue, shape.points) for shape in (*each.shapes, *each.absent)],
            each.partial,
        )
        for part in seen_parts
        for each in part.train
    ]
    stamp = hashlib.sha256(repr(labels).encode()).hexdigest()
    settings = replace(settings, training=provenance)
    own = (part for entry, part in zip(recipe.data, parts, strict=True) if not entry.unusable)
    images = list({each.image: each for part in own for each in (*part.train, *part.val)}.values())
    return Plan(
        recipe, vocabulary, names, settings, sources, summary, stamp, searched, beds, images
    )


def _read(recipe: Recipe, vocabulary: Vocabulary) -> list[Dataset]:
    @cache
    def read(path: str, rename: tuple[tuple[str, str], ...], group: str | None) -> Dataset:
        extra = [recipe.region] if recipe.region else []
        return load(path, vocabulary, rename=dict(rename), group=group, extra=extra)

    datasets = []
    for entry in recipe.data:
        if entry.unusable:
            dataset = Dataset(tuple(Annotation(a.image, a.size) for a in load(entry.path, None)))
        else:
            dataset = read(entry.path, tuple(entry.rename.items()), entry.group)
        chosen = [
            replace(each, label=entry.label or each.label, facts={**entry.facts, **each.facts})
            for each in selected(dataset, entry)
            if not entry.close_up or object_boxes(each, recipe.focus, entry.close_up)
        ]
        told = entry.unusable or entry.absent
        chosen = [each for each in chosen if told or each.label or each.facts or each.cues]
        if not chosen:
            causes = "".join(f" {finding.message}" for finding in dataset.findings[:3])
            raise HybridError(
                f"{entry.path}: there are no labelled images here.{causes} Put images in folders "
                "named as the classes, or draw their cues with `hybrid annotate`."
            )
        datasets.append(dataset.keeping(chosen))
    return datasets


def _divide(recipe: Recipe, datasets: Sequence[Dataset]) -> list[Split]:
    """Split all entries together, since one scene may be in several."""
    how, entries = recipe.split, list(zip(recipe.data, datasets, strict=True))
    pool = list({a.image: a for entry, each in entries if entry.hold_out for a in each}.values())
    pool = list(with_scenes(pool)) if how.by == "scene" else pool
    options: dict[str, Any] = {"by": how.by, "stratify": how.stratify, "seed": how.seed}
    whole = Split((), (), ())
    linear = recipe.architecture == "linear"
    if pool and how.folds:
        tested = folds(pool, how.folds, **options)[how.fold]
        images = {each.image for each in tested}
        rest = [replace(each, split=None) for each in pool if each.image not in images]
        whole = replace(split(rest, val=0 if linear else how.val, test=0, **options), test=tested)
    elif pool and linear:
        whole = _cross_validated(pool, how.test, options)
    elif pool:
        whole = split(pool, val=how.val, test=how.test, **options)
    if how.balance != "none":
        whole = replace(whole, train=balance(whole.train, how.balance, seed=how.seed))

    def within(dataset: Dataset, part: Sequence[Annotation]) -> tuple[Annotation, ...]:
        own = {each.image: each for each in dataset}
        return tuple(replace(own[a.image], group=a.group) for a in part if a.image in own)

    return [
        Split(within(dataset, whole.train), within(dataset, whole.val), within(dataset, whole.test))
        if entry.hold_out
        else Split(dataset.annotations, (), ())
        for entry, dataset in entries
    ]


def _cross_validated(pool: Sequence[Annotation], test: float, options: dict[str, Any]) -> Split:
    """Cross-validation needs no val part, so images marked val are the test, if none is marked so.

    Strokes make no test, and a scene is not held out if that leaves a cue with no example.
    """
    marks = {each.split for each in pool}
    renamed = {"val": "train" if "test" in marks else "test"}
    pool = [replace(each, split=renamed.get(each.split or "", each.split)) for each in pool]
    whole = split(pool, val=0, test=test, **options)
    taught = {shape.cue for each in whole.train for shape in each.shapes}
    needed = {
        each.group or each.image
        for each in whole.test
        if each.split != "test" and (each.partial or {it.cue for it in each.shapes} - taught)
    }
    back = tuple(each for each in whole.test if (each.group or each.image) in needed)
    return Split(whole.train + back, (), tuple(each for each in whole.test if each not in back))


def _annotated_source(
    entry: Data,
    part: Split,
    recipe: Recipe,
    names: list[str],
    vocabulary: Vocabulary,
    finished: Callable[[Sample], Sample],
) -> SampleSource:
    items = list({each.image: each for each in (*part.train, *part.val)}.values())
    number = {each.image: i for i, each in enumerate(items)}
    # Twenty copies of one picture teach less than twenty pictures.
    copies = Counter(each.group for each in items if each.group and not entry.group)
    damped = recipe.augment.enabled and recipe.split.balance == "none"
    kind = "model-labelled" if any(each.model_labelled for each in items) else "labelled files"
    if entry.close_up:  # each object takes its turn
        counts = [len(object_boxes(each, recipe.focus, entry.close_up)) for each in part.train]
        repeated = (a for a, count in zip(part.train, counts, strict=True) for _ in range(count))
        part = replace(part, train=tuple(repeated))
    return SampleSource(
        " ".join([Path(entry.path).name, *entry.classes, *entry.close_up]),
        "unusable" if entry.unusable else kind,
        entry.share or len(part.train) or 1,
        lambda i: finished(annotated_sample(items[i], entry, recipe, names, vocabulary.background)),
        [number[each.image] for each in part.train],
        [number[each.image] for each in part.val],
        [max(copies[each.group or ""], 1) ** -0.5 for each in part.train] if damped else 1.0,
        [each.label for each in items],
        cutter(items, entry, recipe, names, vocabulary.background),
        [each.group for each in items],
    )


def _simulators(entry: Simulated, beds: Sequence[Path]) -> tuple[Simulator, Simulator]:
    """One to train on, and one to draw what is held out."""
    make, materials = (
        SIMULATORS[entry.simulator],
        Path(entry.materials) if entry.materials else None,
    )
    options = entry.options | ({"beds": beds} if entry.on_background else {})
    try:
        return make(materials, **options), make(materials, **(options | entry.held_out_options))
    except TypeError as error:
        raise HybridError(f"Correct the {entry.simulator} simulator's options: {error}.") from error


def _simulated_source(
    entry: Simulated,
    simulators: tuple[Simulator, Simulator],
    recipe: Recipe,
    names: list[str],
    finished: Callable[[Sample], Sample],
) -> SampleSource:
    def sample(item: int) -> Sample:
        example = simulated_example(simulators[item >= entry.count], entry, recipe, item)
        return finished(pack(example, names, grey=recipe.grey))

    return SampleSource(
        f"{entry.simulator} simulator",
        "simulated, unusable" if entry.unusable else "simulated",
        entry.share or entry.count,
        sample,
        range(entry.count),
        range(entry.count, entry.count + min(SIMULATED_HELD_OUT, entry.count // 4)),
    )


def _class_by_rules(
    sample: Sample, names: list[str], recipe: Recipe, rulebook: Rulebook
) -> str | None:
    vocabulary = rulebook.vocabulary
    bounds = coverage_bounds(sample, names, vocabulary, region=recipe.region)
    cues = [cue for cue in vocabulary.of_kind("cue") if cue.name in bounds]
    stated = {cue.name: known_level(cue, bounds[cue.name]) for cue in cues} | dict(sample.facts)
    facts = {name: Fact.certain(value) for name, value in stated.items() if value}
    return rulebook.decide(facts).label


def _settings(
    recipe: Recipe, vocabulary: Vocabulary, names: list[str], seen: Sequence[Sample]
) -> Settings:
    categories = {
        variable.name: list(variable.values)
        for variable in vocabulary.of_kind("category")
        if any(category_value(each, variable.name, list(variable.values)) for each in seen)
    }
    if recipe.architecture == "per-cue":
        categories |= {name: list(LEVELS) for name in names if name != recipe.region}
    elif recipe.traits.names_class:
        categories = {BLACK_BOX: list(vocabulary.classes)}
    draws_maps = recipe.traits.draws_maps
    square = recipe.traits.square or "nasnet" in recipe.backbone.lower()
    return Settings(
        recipe.size,
        names if draws_maps else [],
        categories,
        grey=recipe.grey,
        square=square or recipe.stretch,
        any_way_up=recipe.any_way_up,
        reads_inverted=recipe.architecture == "shared" and recipe.augment.invert > 0,
        focus=recipe.focus if draws_maps else None,
        region=recipe.region,
        unusable=recipe.unusable if recipe.traits.has_gate else {},
        foreign=recipe.foreign,
        odds=recipe.odds,
        decided_from=recipe.decided_from,
        interest=recipe.search.interest if recipe.search else {},
        listed_from=recipe.search.listed_from if recipe.search else Settings.listed_from,
    )


def _provenance(
    written: Recipe, recipe: Recipe, parts: Sequence[Split], root: Path
) -> dict[str, Any]:
    """What `hybrid evaluate` needs in order to test on images that training never saw."""
    used = [each for part in parts for each in (*part.train, *part.val)]

    def digest(path: Path) -> str:
        return hashlib.sha256(path.read_bytes()).hexdigest()[:16]

    def relative(path: Path) -> str:
        inside = path.anchor == root.anchor
        return Path(os.path.relpath(path, root) if inside else path).as_posix()

    return {
        "architecture": recipe.architecture,
        "backbone": recipe.backbone,
        "shallow": recipe.shallow,
        "trained_on": sorted({digest(each.image) for each in used}),
        "trained_groups": sorted({each.group for each in used if each.group}),
        "held_out": [
            {"image": relative(each.image), "group": each.group}
            for part in parts
            for each in part.test
        ],
        "sources": [asdict(each) for each in written.data if each.hold_out and not each.unusable],
    }
