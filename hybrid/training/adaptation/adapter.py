"""From lessons to a model's corrections. The network sees each lesson once, however many fits."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from hybrid.core.parallel import ordered_map
from hybrid.perception.detector import Detector, softmax
from hybrid.reasoning.rulebook import Rulebook
from hybrid.training.adaptation.correction import Correction, MapCorrection, OutputCorrection
from hybrid.training.adaptation.features import Array, FeatureReader, InnerFeatures
from hybrid.training.adaptation.fitting import fit_facts
from hybrid.training.adaptation.kernels import Kernel, fit_choice
from hybrid.training.adaptation.lessons import LabelledLook
from hybrid.training.adaptation.losses import StatementLoss
from hybrid.training.adaptation.restyling import restyled

MIRRORED_UP_TO = 150  # with more lessons than this, their mirror images add little
GATE_PENALTY, CONTACT_PENALTY = 0.02, 0.01
KIND_REACH, KIND_SHARPNESS = 2.0, 2.0  # in the lessons' standard deviations, and for each of them
CONTACT_WORTH = 3.0  # beside 1 for a false alarm
UNSEEN_STRENGTH = 0.4  # stands in for that of a contact that the search never proposed
IDLE_RISE = 1.0  # log-odds; a smaller rise would only list more of what is faintly like a contact


class Adapter:
    """`practised` gives the scenes on which the model's answers should stay as they are."""

    def __init__(
        self,
        detector: Detector,
        rulebook: Rulebook,
        practised: Callable[[], Sequence[LabelledLook]],
    ) -> None:
        self.detector, self._rulebook, self._practised = detector, rulebook, practised
        self.reader = FeatureReader(detector)
        self._seen: dict[tuple[int, bool], InnerFeatures] = {}
        self._restyled: list[InnerFeatures] | None = None

    def for_facts(self, lessons: Sequence[LabelledLook]) -> list[Correction]:
        """The corrections that these outlines, facts and classes ask for."""
        settings, vocabulary = self.detector.settings, self._rulebook.vocabulary
        taught, kept = self._read(lessons), self._read(self._practised())
        kernel = Kernel.round(_embeddings(taught), _embeddings(kept))
        if not settings.any_way_up and len(lessons) <= MIRRORED_UP_TO:
            taught += self._read(lessons, mirrored=True)
        marked = {name for it in lessons for name, drawn in it.maps.items() if (drawn > 0.5).any()}
        new = [cue.name for cue in vocabulary.of_kind("cue") if cue.name in marked]
        maps = list(dict.fromkeys([*settings.maps, *new])) if settings.maps else []
        loss = StatementLoss(self.detector, self._rulebook, maps)
        fitted = fit_facts(
            taught, kept, self._in_light_of(lessons), maps=maps, loss=loss, kernel=kernel
        )
        outputs = fitted.categories | _gate(kernel, taught, kept)
        corrections: list[Correction] = [OutputCorrection(kernel, outputs)] * bool(outputs)
        if maps:
            kind = _kind(taught[: len(lessons)], kept)
            corrections.append(
                MapCorrection(maps, self.reader.taps, fitted.weights, fitted.bias, kind)
            )
        return corrections

    def for_contacts(self, lessons: Sequence[LabelledLook]) -> list[OutputCorrection]:
        """The change in contacts' strength. One that nobody judged should keep its own."""
        judged = [each for each in lessons if each.is_contact is not None]
        others = [each for each in lessons if each.is_contact is None]
        looks = self._read([*judged, *others])
        embeddings = _embeddings(looks)
        kernel = Kernel.round(embeddings[: len(judged)], embeddings[len(judged) :])
        strengths = np.minimum([it.lesson.strength or UNSEEN_STRENGTH for it in looks], 0.98)
        margins = logit(strengths) + _rescoring(looks) - logit(self.detector.settings.listed_from)
        logits = np.column_stack([np.zeros_like(margins), margins])
        wanted = softmax(logits)
        wanted[: len(judged)] = [(not each.is_contact, each.is_contact) for each in judged]
        weights = np.array([CONTACT_WORTH if it.lesson.is_contact else 1 for it in looks])
        both = fit_choice(
            kernel.features(embeddings), logits, wanted, weights, penalty=CONTACT_PENALTY
        )
        return [OutputCorrection(kernel, {"rescoring": np.diff(both)}, idle=IDLE_RISE)]

    def rescoring(self, lessons: Sequence[LabelledLook], correction: OutputCorrection) -> Array:
        """What a model with this correction would add to each contact's log-odds."""
        looks = self._read(lessons)
        likeness = correction.kernel.features(_embeddings(looks))
        change = correction.amount * likeness @ correction.weights["rescoring"][:, 0]
        return _rescoring(looks) + change - change.clip(0, correction.idle)

    def _read(
        self, lessons: Sequence[LabelledLook], *, mirrored: bool = False
    ) -> list[InnerFeatures]:
        unseen = [each for each in lessons if (id(each), mirrored) not in self._seen]
        looks = ordered_map(
            self.reader.read, map(LabelledLook.mirrored, unseen) if mirrored else unseen
        )
        for lesson, look in zip(unseen, looks, strict=True):
            self._seen[id(lesson), mirrored] = look
        return [self._seen[id(each), mirrored] for each in lessons]

    def _in_light_of(self, lessons: Sequence[LabelledLook]) -> list[InnerFeatures]:
        """Scenes coloured as the first lessons that this is asked for, which keep their maps."""
        settings, vocabulary = self.detector.settings, self._rulebook.vocabulary
        drawn = [each for each in self._practised() if each.maps]
        if self._restyled is None and drawn and settings.maps and not settings.grey:
            cues = [cue.name for cue in vocabulary.of_kind("cue")]
            looks = ordered_map(self.reader.read, restyled(drawn, self._read(lessons), cues))
            self._restyled = [
                replace(look, drawn=dict(zip(settings.maps, expit(plain.logits), strict=True)))
                for look, plain in zip(looks, self._read(drawn), strict=True)
            ]
        return self._restyled or []


def _embeddings(looks: Sequence[InnerFeatures]) -> list[Array]:
    return [each.outputs["embedding"] for each in looks]


def _rescoring(looks: Sequence[InnerFeatures]) -> Array:
    return np.array([each.outputs.get("rescoring", [0])[0] for each in looks], np.float32)


def _gate(
    kernel: Kernel, taught: Sequence[InnerFeatures], kept: Sequence[InnerFeatures]
) -> dict[str, Array]:
    """A picture that a person could judge should not be refused."""
    if "gate" not in taught[0].outputs:
        return {}
    logits = np.array([each.outputs["gate"] for each in (*taught, *kept)])
    wanted = softmax(logits)
    refused = [
        at for at, it in enumerate(taught) if wanted[at, 0] < 0.5 and it.lesson.strength is None
    ]
    if not refused:
        return {}
    wanted[: len(taught)] = np.eye(logits.shape[1])[0]
    features = kernel.features(_embeddings([*taught, *kept]))
    return {
        "gate": fit_choice(features, logits, wanted, np.ones(len(logits)), penalty=GATE_PENALTY)
    }


def _kind(taught: Sequence[InnerFeatures], kept: Sequence[InnerFeatures]) -> Array:
    """A logit of the embedding, which falls on the way from the lessons to the old scenes."""
    own, old = np.array(_embeddings(taught)), np.array(_embeddings(kept))
    if not kept or len(own) < 3:
        return np.append(0 * own[0], 20)
    mean, spread = own.mean(axis=0), np.concatenate([own, old]).std(axis=0)
    weights = (spread + spread.mean() / 2 + 1e-6) ** -2
    away = (mean - old.mean(axis=0)) * weights
    # Where each lesson would lie had it not helped to set that direction, as a new picture has not.
    others = mean - (own - mean) / (len(own) - 1)
    places = ((own - others) * (away + (others - mean) * weights)).sum(axis=1)
    scale = KIND_SHARPNESS / (places.std() + 1e-6)
    middle = away @ mean + places.mean()
    return np.append(scale * away, KIND_SHARPNESS * KIND_REACH - scale * middle)
