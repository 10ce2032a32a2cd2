"""Facts as the rules get them: from users' words, from coverage, or from a stored record."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from hybrid.core.errors import UsageError
from hybrid.core.facts import Fact, Variable, Vocabulary
from hybrid.core.record import DIGITS

if TYPE_CHECKING:
    from hybrid.reasoning.rulebook import Rulebook

Given = Mapping[str, Fact | str | float]


def parse_facts(rulebook: Rulebook, given: Given) -> dict[str, Fact]:
    """Facts as users write them, such as {"shadow": "two", "length": 12.5}."""
    facts = {}
    for name, value in given.items():
        name = rulebook.vocabulary[name].name
        facts[name] = value if isinstance(value, Fact) else rulebook.fact(name, str(value))
    return facts


def still_known(rulebook: Rulebook, corrections: Mapping[str, str]) -> dict[str, Fact]:
    """A correction of a fact that the ontology has since lost stays in the history only."""
    known: dict[str, Fact] = {}
    for name, value in corrections.items():
        with suppress(UsageError):
            known |= parse_facts(rulebook, {name: value})
    return known


def cue_fact(cue: Variable, coverage: float, spreads: Mapping[str, Sequence[float]]) -> Fact:
    """A cue's level at this coverage, given a model's errors at each cut."""
    from hybrid.perception.levels import level_probabilities

    chances = level_probabilities(coverage, cue.cuts, spreads.get(cue.name)).tolist()
    by_level = dict(zip(cue.values, chances, strict=True))
    return rounded(Fact(cue.value_at(coverage), by_level, coverage))


def rounded(fact: Fact) -> Fact:
    """The rules get what the record shows, so a stored record decides again to the same digits."""
    chances = {value: round(each, DIGITS) for value, each in fact.probabilities.items()}
    coverage = fact.coverage and round(fact.coverage, DIGITS)
    return replace(fact, probabilities=chances, coverage=coverage)


def cuts_digest(vocabulary: Vocabulary) -> str:
    """Changes with how the ontology turns the network's outputs into facts."""
    seen = vocabulary.of_kind("cue", "category")
    text = repr([(each.name, each.values, each.cuts) for each in seen])
    return hashlib.sha256(text.encode()).hexdigest()[:12]
