"""How often each rule fires and is right, and whether a detector or a rule made each error."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from hybrid.core.verdict import Verdict
from hybrid.reasoning.question import Facts
from hybrid.reasoning.rulebook import Rulebook
from hybrid.workbench.samples import LabelledCase

Cause = Literal["detector", "rule", "unknown"]


@dataclass(frozen=True)
class RuleScore:
    """A rule that gives a class is right if the label is that class; another, if the verdict is."""

    name: str
    concludes: str
    fired: int
    right: int


@dataclass(frozen=True)
class RuleMistake:
    image: str
    label: str
    verdict: str  # a class, or `no_rule` or `conflict`
    cause: Cause
    detail: str


@dataclass(frozen=True)
class RuleSetScore:
    images: int
    rules: tuple[RuleScore, ...]
    mistakes: tuple[RuleMistake, ...]

    @property
    def right(self) -> int:
        return self.images - len(self.mistakes)

    @property
    def causes(self) -> dict[str, int]:
        return {"detector": 0, "rule": 0, "unknown": 0} | Counter(
            each.cause for each in self.mistakes
        )

    def to_dict(self) -> dict[str, Any]:
        return {"right": self.right, "causes": self.causes, **asdict(self)}


def score_rules(
    rulebook: Rulebook, labelled: Iterable[LabelledCase | tuple[Facts, str]]
) -> RuleSetScore:
    """Each item is a sample, or just an image's facts and its true class."""
    samples = [each if isinstance(each, LabelledCase) else LabelledCase(*each) for each in labelled]
    verdicts = rulebook.decide_many([each.facts for each in samples])
    classes = set(rulebook.vocabulary.classes)
    gives = {rule.name: classes.intersection(rule.gives) for rule in rulebook.rules}
    fired, right = Counter[str](), Counter[str]()
    for sample, verdict in zip(samples, verdicts, strict=True):
        for name in {step.rule for step in verdict.trace}:
            fired[name] += 1
            right[name] += sample.label in (gives.get(name) or [verdict.label])
    scores = [
        RuleScore(rule.name, ", ".join(rule.gives), fired[rule.name], right[rule.name])
        for rule in rulebook.rules
        if rule.enabled
    ]
    wrong = [pair for pair in zip(samples, verdicts, strict=True) if pair[0].label != pair[1].label]
    # Facts that nobody labelled stay open, so that they can neither clear nor blame a rule.
    by_labels = rulebook.decide_many(
        [_given(sample) | dict(sample.labelled) for sample, _ in wrong]
    )
    corrected = rulebook.decide_many([sample.best for sample, _ in wrong])
    mistakes = [
        RuleMistake(
            sample.image,
            sample.label,
            verdict.label or verdict.status,
            *_blame(rulebook, sample, *others),
        )
        for (sample, verdict), *others in zip(wrong, by_labels, corrected, strict=True)
    ]
    return RuleSetScore(len(samples), tuple(scores), tuple(mistakes))


def _given(sample: LabelledCase) -> dict[str, Any]:
    return {name: fact for name, fact in sample.facts.items() if fact.source != "detector"}


def _blame(
    rulebook: Rulebook, sample: LabelledCase, by_labels: Verdict, corrected: Verdict
) -> tuple[Cause, str]:
    if corrected.label == sample.label:
        read = {name: fact.value for name, fact in sample.facts.items()}
        misread = [
            f"{name} is {fact.value}, read as {read.get(name, 'nothing')}"
            for name, fact in sample.labelled.items()
            if read.get(name) != fact.value
        ]
        return "detector", "; ".join(misread)
    if giver := next(
        (s.rule for s in by_labels.trace if by_labels.label in s.concludes.split(", ")), None
    ):
        return "rule", f'the labelled facts give {by_labels.label}, by "{giver}"'
    if sample.label not in rulebook.results(_given(sample) | dict(sample.labelled)):
        return "rule", f"the labelled facts cannot give {sample.label}"
    return "unknown", "too few of its facts are labelled"
