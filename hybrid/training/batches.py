"""Training batches. Each follows from the seed and its number alone, so a run can resume."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hybrid.core.errors import HybridError
from hybrid.core.facts import Vocabulary
from hybrid.perception.settings import Settings
from hybrid.perception.view import level_grey
from hybrid.training import augment, background
from hybrid.training.recipe import Recipe
from hybrid.training.sample import UNLABELLED, Box, Sample, box_around
from hybrid.training.sources import SampleSource
from hybrid.training.targets import targets_of

Batch = tuple[Any, dict[str, NDArray[Any]]]


class Batches:
    def __init__(
        self,
        sources: Sequence[SampleSource],
        recipe: Recipe,
        names: list[str],
        settings: Settings,
        vocabulary: Vocabulary,
    ) -> None:
        self._sources = [source for source in sources if source.train]
        self._recipe, self._names = recipe, names
        self._settings, self._vocabulary = settings, vocabulary
        grounds = [(source, source.of(vocabulary.background)) for source in self._sources]
        self._grounds = [(source, items) for source, items in grounds if items]
        wanted = any(recipe.background.moves.values()) or recipe.background.unlearning
        if wanted and not self._grounds:
            raise HybridError(
                "[background] needs training images of the domain's background class, and there "
                "are none. Mark a class as the background in the ontology, and add images of it."
            )
        self._plan = self._schedule()

    def __getitem__(self, number: int) -> Batch:
        rng = np.random.default_rng([self._recipe.seed, 1, number])
        chosen = self._plan[number * self._recipe.batch : (number + 1) * self._recipe.batch]
        return self._stack([self._varied(self._sources[i], item, rng) for i, item in chosen])

    def plain(self, samples: Sequence[Sample]) -> Batch:
        return self._stack([augment.stretched(sample, self._recipe.size) for sample in samples])

    def _stack(self, samples: Sequence[Sample]) -> Batch:
        grey = self._settings.grey
        pixels = [level_grey(each.pixels)[..., None] if grey else each.pixels for each in samples]
        rows = [targets_of(each, self._names, self._settings, self._vocabulary) for each in samples]
        targets = {name: np.stack([row[name] for row in rows]) for name in rows[0]}
        return np.stack(pixels).astype(np.float32), targets

    def _schedule(self) -> list[tuple[int, int]]:
        """Sources take turns by their shares, and each goes through its images before repeating."""
        rng = np.random.default_rng([self._recipe.seed, 0])

        def endless(source: SampleSource) -> Iterator[int]:
            for _ in count():
                kept = rng.random(len(source.train)) < source.weights
                yield from rng.permutation(np.array(source.train)[kept]).tolist()

        streams = [endless(source) for source in self._sources]
        shares = np.cumsum([source.share for source in self._sources])
        evenly = (np.arange(self._recipe.steps * self._recipe.batch) * (5**0.5 - 1) / 2) % 1
        turns = np.searchsorted(shares / shares[-1], evenly)
        return [(i, next(streams[i])) for i in turns.tolist()]

    def _varied(self, source: SampleSource, item: int, rng: np.random.Generator) -> Sample:
        how, size = self._recipe.augment, self._recipe.size
        sample = source.view(item, rng)
        if not how.enabled:
            return augment.stretched(sample, size)
        if source.real and not source.cut and self._grounds and sample.unusable is None:
            sample = self._moved(sample, rng)
        levels_only = any(
            name in sample.facts and (plane == UNLABELLED).all()
            for name, plane in zip(self._names, sample.maps, strict=True)
        )
        if levels_only:  # a crop would change the coverage, and nothing says by how much
            sample = augment.stretched(sample, size)
        else:
            keep = None if source.cut else self._box(sample)  # a cut view is framed already
            sample = augment.reframed(sample, size, how, rng, keep=keep)
        sample = augment.mirrored(sample, how, rng)
        sample = replace(sample, pixels=augment.relit(sample.pixels, how, rng))
        if how.invert and rng.random() < how.invert:
            sample = replace(sample, pixels=~sample.pixels, inverted=True)
        if how.screenshot and rng.random() < how.screenshot and not levels_only:
            sample = augment.in_screenshot(sample, rng)
        if how.hide and rng.random() < how.hide and not (levels_only or sample.unusable):
            region = self._recipe.region
            at = self._names.index(region) if region in self._names else None
            sample = augment.partly_hidden(sample, rng, region=at)
        return sample

    def _box(self, sample: Sample) -> Box | None:
        kept = self._recipe.focus or self._recipe.region
        return box_around(sample.maps[self._names.index(kept)]) if kept in self._names else None

    def _moved(self, sample: Sample, rng: np.random.Generator) -> Sample:
        odds = self._recipe.background.moves
        move = [*odds, None][np.searchsorted(np.cumsum(list(odds.values())), rng.random())]
        if move is None or sample.label in (None, self._vocabulary.background):
            return sample
        shares = np.array([source.share for source, _ in self._grounds])
        source, items = self._grounds[rng.choice(len(shares), p=shares / shares.sum())]
        ground, box = source.view(items[rng.integers(len(items))], rng), self._box(sample)
        if move == "remove":
            return background.emptied(sample, box, ground, rng)
        if box is None:
            return sample
        if move == "beside":
            return background.beside(sample, box, ground, rng) or sample
        place = {"swap": background.swapped, "distant": background.distant}
        return place.get(move, background.coarse)(sample, box, ground, rng)
