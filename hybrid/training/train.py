"""Run a recipe from its labelled images to a model, its tunable weights and its card."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from hybrid.core import files as atomic
from hybrid.core.errors import HybridError
from hybrid.core.facts import Variable, Vocabulary
from hybrid.core.parallel import ordered_map
from hybrid.core.workspace import BUILT_IN, find_domain
from hybrid.perception.detector import Detector
from hybrid.perception.finder import evened, padded
from hybrid.perception.settings import Settings
from hybrid.training import export
from hybrid.training.batches import Batches
from hybrid.training.calibration import calibrate
from hybrid.training.card import model_card
from hybrid.training.fitting import FitResult, fit
from hybrid.training.networks import Network, build_network, soften_maps
from hybrid.training.plan import Plan
from hybrid.training.sample import Sample
from hybrid.training.search.fitting import fit_finder
from hybrid.training.search.material import (
    labelled_material,
    simulated_material,
    sketched_material,
)
from hybrid.training.search.network import build_finder
from hybrid.training.sources import SampleSource
from hybrid.training.targets import BLACK_BOX
from hybrid.training.trained import Progress, Trained, workshop

log = logging.getLogger(__name__)

WATCHED = 192  # held-out images whose loss decides when to stop
CALIBRATING = 600
TYPICAL = 12  # batches that set the range of the finder's integers
PROTOTYPES = 256  # training images that stand for what is familiar


def train(
    plan: Plan, out: Path, *, progress: Progress = lambda _: nullcontext(lambda *_: None)
) -> Trained:
    """Write into the folder `out`. Until all is done, what it held before stays as it was."""
    recipe = plan.recipe
    with workshop(out / "training") as scratch:
        sources = [source.cached_in(scratch / str(i)) for i, source in enumerate(plan.sources)]
        batches = Batches(sources, recipe, plan.names, plan.settings, plan.vocabulary)
        samples = list(_spread_over(sources, WATCHED, held_out=True))
        watched = [
            batches.plain(samples[start : start + recipe.batch])
            for start in range(0, len(samples), recipe.batch)
        ]
        del samples

        tried: dict[float, FitResult] = {}
        for strength in recipe.background.unlearning or [0.0]:
            candidate = _start(plan)
            checkpoint = (
                out
                / "training"
                / f"{_fingerprint(plan, replace(recipe, search=None), strength)}.npz"
            )
            if checkpoint.exists():
                log.info("Resuming the training that was interrupted.")
            with progress(f"Training with lambda {strength}" if strength else "Training") as report:
                tried[strength] = fit(
                    candidate,
                    batches,
                    watched,
                    recipe,
                    unlearning=strength,
                    checkpoint=checkpoint,
                    scratch=scratch,
                    report=report,
                )
            if tried[strength] is min(tried.values(), key=lambda each: each.held_out_loss or 0):
                network, outcome, chosen = candidate, tried[strength], strength

        finder, searcher = _finder(plan, out / "training", progress), None
        log.info("Exporting and calibrating.")
        if finder is not None:
            export.round_to_half(finder)
            searcher = export.finder_to_onnx(finder, _searched(batches, recipe.steps))
        soften_maps(network, plan.settings.maps, recipe.temperatures)
        export.round_to_half(network.whole)
        prototypes = None if plan.settings.unusable else _prototypes(network, batches, sources)
        model = export.to_onnx(network.whole, prototypes, batches[0][0][:4].astype(np.uint8))
        (scratch / "model.onnx").write_bytes(export.with_settings(model, plan.settings))
        detector = Detector(scratch / "model.onnx", _readable(plan))
        held_out = _spread_over(sources, CALIBRATING, held_out=True)
        settings, scores = calibrate(detector, held_out, plan.names)

    settings = replace(
        settings,
        temperatures=settings.temperatures | recipe.temperatures,
        spreads=settings.spreads | recipe.spreads,
        training={**settings.training, "steps": outcome.steps, "unlearning": chosen},
    )
    card = model_card(
        out / "card.md", plan.vocabulary.domain, recipe, sources, outcome.steps, scores
    )
    with atomic.replacing(out / "weights.npz") as weights:
        export.save_weights(weights, network.whole, settings, finder)
        atomic.write(out / "model.onnx", export.with_settings(model, settings, searcher))
    atomic.write(out / "card.md", card)
    for spent in (out / "training").glob("*.npz"):
        spent.unlink()
    losses = {each: tried[each].held_out_loss for each in recipe.background.unlearning}
    return Trained(out / "model.onnx", out / "card.md", outcome.steps, scores, losses)


def _start(plan: Plan) -> Network:
    recipe = plan.recipe
    keras.utils.set_random_seed(recipe.seed)
    if recipe.start is not None:
        recipe = export.fitting_stored(recipe, starting_weights(recipe.start))
    pretrained = recipe.start is None and recipe.weights != "random"
    network = build_network(recipe, plan.settings, pretrained=pretrained)
    if recipe.start is not None:
        export.load_weights(starting_weights(recipe.start), network.whole, plan.settings)
    return network


def _finder(plan: Plan, folder: Path, progress: Progress) -> keras.Model | None:
    """Trained as [search] says. Without that, the one of the model that it starts from stays."""
    recipe, search = plan.recipe, plan.recipe.search
    earlier = export.finder_weights(starting_weights(recipe.start)) if recipe.start else []
    if not (search or earlier):
        return None
    keras.utils.set_random_seed(recipe.seed)
    finder = build_finder()
    if earlier:
        finder.set_weights(earlier)
    if search and recipe.focus:
        entries = zip(search.data, plan.searched, strict=True)
        materials = [labelled_material(entry, images, recipe.focus) for entry, images in entries]
        materials += [simulated_material(e, recipe.focus, plan.beds) for e in search.simulated]
        materials += [sketched_material(search.sketched)] if search.sketched else []
        checkpoint = folder / f"finder-{_fingerprint(plan, search, recipe.seed)}.npz"
        with progress("Training the finder") as report:
            fit_finder(
                finder, search, materials, seed=recipe.seed, checkpoint=checkpoint, report=report
            )
    return finder


def _searched(batches: Batches, steps: int) -> list[NDArray[np.uint8]]:
    """The first training batches, as the finder would receive them."""
    pictures = (each for step in range(min(steps, TYPICAL)) for each in batches[step][0])
    return [padded(evened(each.mean(axis=2).astype(np.uint8)))[None] for each in pictures]


def starting_weights(start: str) -> Path:
    """`start` is a weights file, or the name of a built-in domain."""
    path = Path(start) if start.endswith(".npz") else None
    path = path or find_domain(start, BUILT_IN).detector / "weights.npz"
    if not path.is_file():
        raise HybridError(f"{path}: there are no weights to start from. Check `start`.")
    return path


def _fingerprint(plan: Plan, *settings: object) -> str:
    """A checkpoint serves only the same recipe on the same images and labels."""
    parts = settings, plan.settings, plan.vocabulary, plan.stamp
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _spread_over(sources: Sequence[SampleSource], most: int, *, held_out: bool) -> Iterator[Sample]:
    """At most `most` samples, taken from each source in proportion to its share."""
    rng = np.random.default_rng(0)
    queue = [
        ((place + 0.5) / source.share, i, item)
        for i, source in enumerate(sources)
        for place, item in enumerate(source.views_of(held_out=held_out, rng=rng))
    ]

    def view(entry: tuple[float, int, int]) -> Sample:
        return sources[entry[1]].view(entry[2], np.random.default_rng(int(entry[0] * 1e6)))

    return map(view, sorted(queue)[:most])


def _prototypes(
    network: Network, batches: Batches, sources: Sequence[SampleSource]
) -> NDArray[Any]:
    samples = _spread_over(sources, PROTOTYPES, held_out=False)
    groups = iter(lambda: list(islice(samples, 8)), [])
    scenes = [
        network.whole.predict_on_batch(pixels)["scene"]
        for pixels, _ in ordered_map(batches.plain, groups, threads=1)
    ]
    return keras.utils.normalize(np.concatenate(scenes)).astype(np.float32)


def _readable(plan: Plan) -> Vocabulary:
    """A baseline's class is read like a fact, though no rule ever sees it."""
    settings: Settings = plan.settings
    if BLACK_BOX not in settings.categories:
        return plan.vocabulary
    named = Variable(BLACK_BOX, "category", tuple(settings.categories[BLACK_BOX]))
    return replace(plan.vocabulary, variables=(named,))
