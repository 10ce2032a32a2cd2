from itertools import product

import pytest

from hybrid.core.facts import LEVELS, Fact
from hybrid.core.workspace import find_domain
from hybrid.reasoning.rulebook import Rulebook
from hybrid.workbench.samples import LabelledCase
from hybrid.workbench.score import score_rules
from hybrid.workbench.suggest import suggest_rules

CLEAR = {"leaves": "zero", "mud": "zero", "plastic_bottle": "zero", "water": "zero", "grate": "two"}


@pytest.fixture(scope="module")
def drain():
    return Rulebook.open(find_domain("drain"))


def facts(given):
    return {name: Fact.certain(value, source="detector") for name, value in given.items()}


def test_rules_are_scored_and_each_error_is_traced_to_its_cause(drain):
    silted = facts(CLEAR | {"mud": "three"})
    score = score_rules(
        drain,
        [
            (silted, "Fully_Blocked"),
            LabelledCase(facts(CLEAR), "Fully_Blocked", facts({"mud": "three"})),
            LabelledCase(silted, "Partially_Blocked", facts({"mud": "three"})),
            LabelledCase(facts(CLEAR), "Fully_Blocked", facts({"mud": "zero"})),
        ],
    )
    fired = {each.name: (each.fired, each.right) for each in score.rules if each.fired}
    assert fired == {"silted": (2, 1), "no_debris": (2, 0), "clear": (2, 0), "half_hidden": (2, 0)}
    assert [(each.cause, each.detail) for each in score.mistakes] == [
        ("detector", "mud is three, read as zero"),
        ("rule", 'the labelled facts give Fully_Blocked, by "silted"'),
        ("unknown", "too few of its facts are labelled"),
    ]


def test_suggestions_find_the_rule_behind_the_labels_and_run_as_offered(drain, tmp_path):
    samples = []
    for water, leaves, rain in product(LEVELS, LEVELS[:2], ("none", "light", "heavy")):
        flooded = water in LEVELS[2:] and rain != "heavy"
        given = CLEAR | {"water": water, "leaves": leaves, "rain": rain}
        samples.append(LabelledCase(facts(given), "Fully_Blocked" if flooded else "No_Blockage"))
    found = suggest_rules(drain, samples)
    assert (
        found[0].comment == "When water is at least two and rain is not heavy, it is Fully_Blocked."
    )
    assert (found[0].fires, found[0].right, found[0].fixes, found[0].breaks) == (8, 8, 8, 0)
    (path := tmp_path / "ideas.swrl").write_text("\n".join(each.swrl for each in found))
    assert score_rules(Rulebook.open(find_domain("drain"), rules=path), samples).mistakes == ()
