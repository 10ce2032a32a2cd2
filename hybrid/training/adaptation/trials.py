"""Try what lessons teach on scenes that were held out from them, and keep only what helps."""

import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from scipy.special import logit

from hybrid.core.parallel import Report, ordered_map, reported
from hybrid.perception.detector import Detector
from hybrid.perception.rescoring import rescored
from hybrid.perception.search import contact_strength
from hybrid.reasoning.rulebook import Rulebook
from hybrid.training.adaptation import scoring
from hybrid.training.adaptation.adapter import Adapter
from hybrid.training.adaptation.correction import Correction, corrected
from hybrid.training.adaptation.lessons import LabelledLook
from hybrid.training.adaptation.rehearsal import Rehearsal
from hybrid.training.adaptation.scoring import Faults, Score, fact_faults

FOLDS, MOST_LESSONS = 4, 500
AMOUNTS = (1.0, 0.6, 0.3)  # a correction that does harm is tried again, weaker
MOST_FORGOTTEN = 0.02  # of the old scenes' facts
CHANCE = 1  # a change by this many mistakes shows nothing
NO_RISE = 1e6
NO_BETTER = "it did no better"
# No gain elsewhere makes up for a loss in one of these.
HARMS = {
    scoring.CLEARED: "it took more targets for background",
    scoring.MISSED: "it missed more contacts",
    scoring.CLASSES: "it got more classes wrong",
    scoring.FALSE_ALARMS: "it listed more false alarms",
}

Part = Literal["facts", "contacts"]  # each is learnt, tried and kept by itself
Folds = Sequence[Sequence[LabelledLook]]


@dataclass(frozen=True)
class TriedCorrection:
    """The corrections from all the lessons, and how such corrections did on held-out ones."""

    corrections: Sequence[Correction]
    tuning: Mapping[str, float]  # the fields of each correction that the trial chose
    scores: Mapping[str, Score]
    objection: str | None  # why they should not be used


def folds(lessons: Sequence[LabelledLook]) -> list[list[LabelledLook]]:
    """Even groups of whole scenes or, with too few scenes, of whole records. Else none."""
    for key in ("scene", "source"):
        groups: dict[str, list[LabelledLook]] = {}
        for each in lessons:
            groups.setdefault(getattr(each, key), []).append(each)
        if len(groups) >= FOLDS:
            parts: list[list[LabelledLook]] = [[] for _ in range(FOLDS)]
            for group in sorted(groups.values(), key=len, reverse=True):
                min(parts, key=len).extend(group)
            return parts
    return []


class Trials:
    """Corrections are made to `base`, and must do better than `current`."""

    def __init__(
        self,
        base: Detector,
        current: Detector,
        rulebook: Rulebook,
        rehearsal: Callable[[], Rehearsal],
    ) -> None:
        self._rehearsal = cache(rehearsal)  # drawn only if facts are learnt
        self.adapter = Adapter(base, rulebook, lambda: self._rehearsal().practised)
        self._base, self._current, self._rulebook = base, current, rulebook

    def corrections(
        self, part: Part, lessons: Sequence[LabelledLook], **tuning: float
    ) -> list[Correction]:
        """What these lessons teach, untried."""
        fit = self.adapter.for_facts if part == "facts" else self.adapter.for_contacts
        return _weighed(fit(lessons), **tuning)

    def model(self, corrections: Sequence[Correction], notes: Mapping[str, Any]) -> bytes:
        """The base with these corrections, and with more notes on its training."""
        settings = self._base.settings
        settings = replace(settings, training={**settings.training, **notes})
        return corrected(self.adapter.reader.model, settings, corrections)

    def of_facts(
        self, lessons: Sequence[LabelledLook], tested: Folds, report: Report
    ) -> TriedCorrection:
        """Each group of `tested` is scored by a model that learnt all the other lessons."""
        before = fact_faults(self._current, self._rulebook, [*chain.from_iterable(tested)])
        if before and not _total(before):
            return TriedCorrection((), {}, scoring.scores(before, before), "it gets them all right")
        whole, remembered = self.adapter.for_facts(lessons), self._forgotten(self._current)
        for amount in AMOUNTS:
            after = self._forgotten(self._detector(_weighed(whole, amount=amount)))
            forgets = any(map(_is_forgotten, scoring.scores(remembered, after).values()))
            if not forgets:
                break
        report(1, len(tested) + 1)
        for done, fold in enumerate(tested, 2):
            learnt = self.corrections("facts", _without(lessons, fold), amount=amount)
            after += fact_faults(self._detector(learnt), self._rulebook, fold)
            report(done, len(tested) + 1)
        scores = scoring.scores(before + remembered, after)
        objection = "it did worse on what it knew before" if forgets else _objection(scores)
        return TriedCorrection(
            _weighed(whole, amount=amount), {"amount": amount}, scores, objection
        )

    def of_contacts(
        self, lessons: Sequence[LabelledLook], tested: Folds, report: Report
    ) -> TriedCorrection:
        """As `of_facts`, for the strength of contacts."""
        adapter, current, judged = self.adapter, self._current, [*chain.from_iterable(tested)]

        def faults(changes: Iterable[float]) -> Faults:
            strengths = map(rescored, (each.strength or 0 for each in judged), changes)
            return scoring.contact_faults(judged, strengths, current.settings.listed_from)

        before = faults(ordered_map(lambda it: current.observe(it.view(current)).rescoring, judged))
        learnt = [
            (fold, adapter.for_contacts(_without(lessons, fold))[0])
            for fold in reported(tested, len(tested), report)
        ]

        def tried(**how: Any) -> dict[str, Score]:
            changes = (adapter.rescoring(fold, replace(it, **how)) for fold, it in learnt)
            return scoring.scores(before, faults(chain.from_iterable(changes)))

        # A rise lists things that nobody has judged, so it must find more of the held-out contacts.
        missed = tried().get(scoring.MISSED)
        rises = missed and missed.before - missed.after > CHANCE
        idle = learnt[0][1].idle if rises else NO_RISE
        for amount in AMOUNTS:
            if not (objection := _harm(scores := tried(amount=amount, idle=idle))):
                break
        # A few false alarms may be all unlike, so that none foretells another. Each may still
        # come again, so it is enough to do no harm on the others and to mend some of its own.
        whole = replace(adapter.for_contacts(lessons)[0], amount=amount, idle=idle)
        if _total(faults(adapter.rescoring(judged, whole))) >= _total(before):
            objection = objection or NO_BETTER
        return TriedCorrection([whole], {"amount": amount, "idle": idle}, scores, objection)

    def _forgotten(self, detector: Detector) -> Faults:
        scenes = [replace(each, maps={}) for each in self._rehearsal().checked]
        faults = fact_faults(detector, self._rulebook, scenes)
        old = [(scoring.OLD_SCENES, size) for name, size in faults if name != scoring.CLEARED]
        listed = ordered_map(partial(self._is_listed, detector), self._rehearsal().unlisted)
        return old + [(scoring.NAMED, each) for each in listed]

    def _is_listed(self, detector: Detector, sighting: LabelledLook) -> bool:
        """A close look's facts count towards its strength, so what is learnt of them does too."""
        view, base = sighting.view(detector), self._base
        now, first = (
            logit(contact_strength(each, replace(each.observe(view), rescoring=0.0), 0.5))
            for each in (detector, base)
        )
        return rescored(sighting.strength or 0, now - first) >= base.settings.listed_from

    def _detector(self, corrections: Sequence[Correction]) -> Detector:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.onnx")
            path.write_bytes(self.model(corrections, {}))
            return Detector(path, self._base.vocabulary)


def _is_forgotten(score: Score) -> bool:
    allowed = 0 if score.name == scoring.NAMED else max(MOST_FORGOTTEN * score.count, CHANCE)
    return score.after - score.before > allowed


def _harm(scores: Mapping[str, Score]) -> str | None:
    worse = {name for name, each in scores.items() if each.after > each.before}
    return next((harm for name, harm in HARMS.items() if name in worse), None)


def _objection(scores: Mapping[str, Score]) -> str | None:
    if harm := _harm(scores):
        return harm
    own = [it for name, it in scores.items() if name not in (scoring.NAMED, scoring.OLD_SCENES)]
    if not own:
        return "it could not be tested"
    return None if sum(each.before - each.after for each in own) > CHANCE else NO_BETTER


def _weighed(corrections: Sequence[Correction], **tuning: Any) -> list[Correction]:
    return [replace(each, **tuning) for each in corrections]


def _without(lessons: Sequence[LabelledLook], fold: Sequence[LabelledLook]) -> list[LabelledLook]:
    held = {id(each) for each in fold}
    return [each for each in lessons if id(each) not in held]


def _total(faults: Faults) -> float:
    return sum(size for _, size in faults)
