"""Whether the cues, classes and values that a recipe names are the domain's."""

from collections.abc import Iterable
from dataclasses import asdict

from hybrid.core.errors import HybridError, suggest
from hybrid.core.facts import Vocabulary
from hybrid.simulation import SIMULATORS
from hybrid.training.recipe import Data, Recipe, Simulated


def check_names(recipe: Recipe, vocabulary: Vocabulary) -> None:
    """Raise on the first name that the domain does not have."""

    def check(what: str, given: Iterable[str | None], known: Iterable[str]) -> None:
        for name in set(given) - {None, *known}:
            hint = suggest(str(name), known) if known else "None is declared."
            raise HybridError(f'The recipe names "{name}", which is no {what}. {hint}')

    cues = [cue.name for cue in vocabulary.of_kind("cue")]
    check("cue", [recipe.focus, *(cue for entry in recipe.data for cue in entry.absent)], cues)
    check("cue", asdict(recipe.brightness).values() if recipe.brightness else (), cues)
    interest = recipe.search.interest if recipe.search else {}
    pasted = recipe.search.simulated if recipe.search else []
    check("simulator", (entry.simulator for entry in recipe.simulated), list(SIMULATORS))
    check("simulator", (entry.simulator for entry in pasted), list(SIMULATORS))
    entries: list[Data | Simulated] = [*recipe.data, *recipe.simulated]
    check("reason under [unusable]", (entry.unusable for entry in entries), recipe.unusable)
    categories = [each.name for each in vocabulary.of_kind("category")]
    check("cue", recipe.spreads, cues)
    check("cue or category", recipe.temperatures, [*cues, *categories])
    check("category", [*recipe.odds, *interest], categories)
    for name, odds in [*recipe.odds.items(), *interest.items()]:
        check(f"value of {name}", odds, vocabulary[name].values)
    for entry in recipe.data:
        check("class", [entry.label, *entry.classes], vocabulary.classes)
        check("fact", entry.facts, [each.name for each in vocabulary.of_kind("cue", "category")])
        for name, value in entry.facts.items():
            check(f"value of {name}", [value], vocabulary[name].values)
