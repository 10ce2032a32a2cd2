"""A trained model on ONNX Runtime."""

import base64
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hybrid.core.errors import HybridError
from hybrid.core.facts import Fact, Vocabulary
from hybrid.images.picture import Picture
from hybrid.perception.levels import covered, level_probabilities, usual_spreads
from hybrid.perception.pose import Pose, standard_pose
from hybrid.perception.sessions import open_session
from hybrid.perception.settings import FINDER_KEY, METADATA_KEY, Settings
from hybrid.perception.view import View, make_view, resize_mask

MIN_REGION = 0.002  # a smaller outline is noise, and coverage is then taken over the frame


@dataclass(frozen=True)
class Readings:
    """The network's outputs for a batch of n images of one size."""

    maps: Mapping[str, NDArray[np.float32]]  # (n, rows, columns) in 0..1, coarser than the view
    region: NDArray[np.float32] | None  # (n, rows, columns): each cell's weight in the coverage
    coverage: Mapping[str, NDArray[np.float32]]  # (n,)
    probabilities: Mapping[str, NDArray[np.float64]]  # (n, values), for each cue and category
    embedding: NDArray[np.float32]  # (n, features)
    gate: NDArray[np.float64] | None  # (n, 1 + reasons): usable, then each reason why not
    novelty: NDArray[np.float32] | None  # (n,)
    negative: NDArray[np.float64] | None  # (n,): the chance that strong echoes are dark
    rescoring: NDArray[np.float32] | None = None  # (n, 1)


@dataclass(frozen=True)
class Observation:
    """What the detector says of one image."""

    facts: Mapping[str, Fact]
    maps: Mapping[str, NDArray[np.float32]]  # (rows, columns), spanning the view
    region: NDArray[np.float32] | None  # where coverage was measured
    embedding: NDArray[np.float32]
    unusable: str | None  # a sentence that says why no verdict should be given
    unfamiliar: bool  # unlike the training images
    usable: float = 1.0  # the gate's probability that the image is this domain's kind
    negative: float = 0.0  # the probability that the view shows strong echoes as dark
    rescoring: float = 0.0  # log-odds that reviewers' lessons add to a contact that looks like this


class Detector:
    """One model file. Calls are thread-safe, and each uses `threads` cores."""

    def __init__(self, path: Path, vocabulary: Vocabulary, *, threads: int = 1) -> None:
        model = path.read_bytes()
        self.path = path
        self.vocabulary = vocabulary
        self.sha256 = hashlib.sha256(model).hexdigest()
        self._session = open_session(model, source=path, threads=threads)
        metadata = self._session.metadata
        if METADATA_KEY not in metadata:
            raise HybridError(f"{path}: this model was not made by hybrid. Run `hybrid train`.")
        self.settings = Settings.from_json(metadata[METADATA_KEY], source=str(path))
        self.focus = getattr(vocabulary.playing("object"), "name", "")
        self.outlines = self.focus in self.settings.maps  # so a survey can be searched with it
        self.searches = self.outlines and FINDER_KEY in metadata  # and a picture, at full size
        outputs = self._session.outputs
        self._outputs = [name for name in outputs if name != "proposals"]
        self._proposals = "proposals" if "proposals" in outputs else "maps"
        # NumPy's fixed cost for each call outweighs this arithmetic, so all cues share each call.
        seen, settings = vocabulary.of_kind("cue", "category"), self.settings
        self.placements = {
            each.name: self._placement(each.name, settings.categories[each.name], each.values)
            for each in seen
            if each.name in settings.categories
        }
        cues = [v for v in seen if v.name in settings.maps and v.name not in self.placements]
        self._cues = [cue.name for cue in cues]
        self._channels = [settings.maps.index(name) for name in self._cues]
        self._cuts: Any = np.array([cue.cuts for cue in cues])
        self._spreads = np.array(
            [settings.spreads.get(c.name, usual_spreads(c.cuts)) for c in cues]
        )

    def view(self, picture: Picture, **how: Any) -> View:
        """The picture as this network receives it. The options are those of `make_view`."""
        return make_view(picture, self.settings, **how)

    @cached_property
    def finder(self) -> Any:
        """The session of the network that searches at full size, if the model has one."""
        stored = self._session.metadata.get(FINDER_KEY)
        return stored and open_session(base64.b64decode(stored), source=self.path)

    def read(self, batch: NDArray[np.uint8], *, like: View | None = None) -> Readings:
        """Run on (n, height, width, channels) pixels, posed and measured as `like` is."""
        pose = standard_pose(like.pixels) if like and self.settings.any_way_up else Pose()
        answers = self._session.run(self._outputs, {"pixels": pose.apply(batch)})
        outputs = dict(zip(self._outputs, answers, strict=True))
        maps, region, coverage, probabilities = {}, None, {}, {}
        if self.settings.maps:
            planes = np.ascontiguousarray(pose.undo(outputs["maps"]).transpose(3, 0, 1, 2))
            maps = dict(zip(self.settings.maps, planes, strict=True))
            region = self._region(maps, like)
        if region is not None and self._cues:
            weights = region.reshape(len(batch), -1)
            sums = np.vecdot(covered(planes).reshape(len(maps), *weights.shape), weights)
            shares = np.minimum(sums[self._channels] / weights.sum(1), 1)
            levels = level_probabilities(shares.T, self._cuts, self._spreads)
            coverage = dict(zip(self._cues, shares, strict=True))
            probabilities = dict(zip(self._cues, levels.swapaxes(0, 1), strict=True))
        for name, placement in self.placements.items():
            chances = softmax(outputs[f"fact_{name}"] / self.settings.temperatures.get(name, 1))
            weighed = chances @ placement
            probabilities[name] = weighed / weighed.sum(axis=-1, keepdims=True)
        gate = softmax(outputs["gate"]) if "gate" in outputs else None
        embedding, novelty = outputs["embedding"], outputs.get("novelty")
        negative = softmax(outputs["polarity"])[:, 1] if "polarity" in outputs else None
        learnt = outputs.get("rescoring")
        return Readings(
            maps, region, coverage, probabilities, embedding, gate, novelty, negative, learnt
        )

    def propose(self, pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
        """The objects' map of a tile. A model of format 1 may hold a bolder map for this use."""
        (maps,) = self._session.run([self._proposals], {"pixels": pixels[None]})
        return np.asarray(maps[0, ..., self.settings.maps.index(self.focus)])

    def observe(self, view: View) -> Observation:
        """A cue that the model was never trained on has no fact, which leaves it open."""
        readings = self.read(view.pixels[None], like=view)
        facts = {}
        for name, chances in readings.probabilities.items():
            variable = self.vocabulary[name]
            coverage = float(readings.coverage[name][0]) if name in readings.coverage else None
            likeliest = variable.values[chances[0].argmax()]
            value = likeliest if coverage is None else variable.value_at(coverage)
            by_value = dict(zip(variable.values, chances[0].tolist(), strict=True))
            facts[name] = Fact(value, by_value, coverage)
        unusable = None
        if readings.gate is not None and readings.gate[0, 0] < 0.5:
            unusable = list(self.settings.unusable.values())[readings.gate[0, 1:].argmax()]
        limit, novelty = self.settings.novelty_limit, readings.novelty
        return Observation(
            facts,
            {name: each[0] for name, each in readings.maps.items()},
            None if readings.region is None else readings.region[0],
            readings.embedding[0],
            unusable,
            unfamiliar=limit is not None and novelty is not None and bool(novelty[0] > limit),
            usable=1.0 if readings.gate is None else float(readings.gate[0, 0]),
            negative=0.0 if readings.negative is None else float(readings.negative[0]),
            rescoring=0.0 if readings.rescoring is None else float(readings.rescoring[0, 0]),
        )

    def _region(
        self, maps: Mapping[str, NDArray[np.float32]], like: View | None
    ) -> NDArray[np.float32]:
        """The user's region, else the outline that the model drew, else the frame."""
        frame = np.ones_like(next(iter(maps.values())))
        grid = frame.shape[2], frame.shape[1]
        if like is not None and like.valid is not None:
            frame *= resize_mask(like.valid, grid)
        if like is not None and like.region is not None:
            frame *= resize_mask(like.region, grid)
        elif self.settings.region and self.settings.region in maps:
            outline = covered(maps[self.settings.region]) * frame
            frame = np.where(outline.mean((1, 2), keepdims=True) >= MIN_REGION, outline, frame)
        if not frame.any():
            raise HybridError("No image data lies in the area to measure. Check the region.")
        return frame

    def _placement(self, name: str, learnt: list[str], values: tuple[str, ...]) -> NDArray[Any]:
        """The matrix that moves the model's values to the ontology's order, and weighs them."""
        if lost := [value for value in learnt if value not in values]:
            raise HybridError(
                f'{self.path}: the model gives {name} the value "{lost[0]}", which the ontology '
                "no longer has. Put the value back, or run `hybrid train`."
            )
        odds = self.settings.odds.get(name, {})
        return np.equal.outer(learnt, values) * [odds.get(value, 1.0) for value in values]


def softmax(logits: NDArray[Any]) -> NDArray[np.float64]:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=np.float64)
    return powers / powers.sum(axis=-1, keepdims=True)
