from dataclasses import replace

import pytest

from hybrid.ontology.swrl_text import parse_rules
from hybrid.reasoning.endless import endless_rules

UP = "n(?i, ?a) ^ swrlb:add(?b, ?a, 1)"
DOWN = "n(?i, ?a) ^ swrlb:subtract(?b, ?a, 1)"


def as_data(atoms):
    """An ontology would say that n and m are data properties."""
    return tuple(replace(each, kind="data") if each.kind == "object" else each for each in atoms)


@pytest.mark.parametrize(
    ("text", "endless"),
    [
        (f"{UP} -> n(?i, ?b)", True),
        (f"{UP} ^ swrlb:multiply(?c, ?b, 2) -> n(?i, ?c)", True),
        (f"{UP} -> m(?i, ?b)\nm(?i, ?a) -> n(?i, ?a)", True),
        (f"{UP} ^ swrlb:greaterThan(?a, 0) -> n(?i, ?b)", True),
        (f"{UP} ^ swrlb:lessThan(0, ?b) -> n(?i, ?b)", True),
        (f"{DOWN} ^ swrlb:lessThan(?a, 9) -> n(?i, ?b)", True),
        (f"{UP} ^ m(?i, ?c) ^ swrlb:lessThan(?c, 9) -> n(?i, ?b)", True),
        (f"{UP} -> m(?i, ?b)", False),
        (f"{UP} ^ swrlb:lessThan(?a, 9) -> n(?i, ?b)", False),
        (f"{UP} ^ swrlb:notEqual(?a, 9) -> n(?i, ?b)", False),
        (f"{UP} ^ m(?i, ?b) -> n(?i, ?b)", False),
        (f"{UP} ^ swrlb:mod(?c, ?b, 4) -> n(?i, ?c)", False),
        (f"{UP} -> m(?i, ?b)\nm(?i, ?a) ^ swrlb:lessThan(?a, 9) -> n(?i, ?a)", False),
        (f"{DOWN} ^ swrlb:greaterThan(?b, 0) -> n(?i, ?b)", False),
        ("n(?i, ?a) ^ swrlb:add(?b, ?a, -1) ^ swrlb:greaterThan(?b, 0) -> n(?i, ?b)", False),
        ("n(?i, ?a) ^ swrlb:divide(?b, ?a, 2) ^ swrlb:greaterThan(?b, 1) -> n(?i, ?b)", False),
    ],
)
def test_only_a_check_that_limits_the_result_ends_a_loop(text, endless):
    rules = [replace(each, body=as_data(each.body)) for each in parse_rules(text, source="a")]
    assert endless_rules(rules) == ({rules[0]} if endless else set())
