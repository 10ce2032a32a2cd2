"""Facts as users type them and as the rules get them, and sets of values as users read them."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from hybrid.core.errors import UsageError, suggest
from hybrid.core.facts import CERTAINTY, COUNT, COVERAGE, UNKNOWN, Fact, Variable, Vocabulary
from hybrid.core.measures import BY_USER

# A comma is a decimal one unless three digits follow, when it might group thousands.
_NUMBER = r"\+?((?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|0,\d+|\d+,(?:\d{1,2}|\d{4,})) *"
_AMOUNT = re.compile(rf"(>=|≥|at least)? *{_NUMBER}(?:(?:±|\+/?-) *{_NUMBER})?(\D*)")
_NOT_GIVEN = Fact.certain(UNKNOWN, source="default")


def parse_fact(variable: Variable, text: str) -> Fact:
    """A value's name, a cue's coverage such as 30%, or a number such as 12.5, 12±2 or >=12."""
    text = text.strip()
    folded = text.casefold()
    by_folded = {value.casefold(): value for value in variable.choices}
    if text in variable.choices or folded in by_folded:
        return Fact.certain(text if text in variable.choices else by_folded[folded])
    if not text and UNKNOWN in variable.values:
        return Fact.certain(UNKNOWN)
    match = _AMOUNT.fullmatch(folded)
    limit, *digits, unit = match.groups("") if match else ("", "nan", "", "")
    scale = 100 if unit == "%" else 1
    number, error = (float(each.replace(",", ".") or 0) for each in digits)
    number, error = (round(each / scale, 12) if scale > 1 else each for each in (number, error))
    if variable.kind == "cue" and unit == "%" and number <= 1 and not (limit or error):
        return replace(Fact.certain(variable.value_at(number)), coverage=number)
    if variable.kind != "measurement":
        raise UsageError(f'{variable.name} cannot be "{text}". {suggest(text, variable.choices)}')
    fits = unit in ("", variable.unit.casefold() or "m")
    wanted = "a number from 0 up, such as 12.5"
    if variable.measure == COVERAGE:
        fits, wanted = unit in ("", "%") and number <= 1, "a share from 0 to 1, such as 0.3 or 30%"
    elif variable.measure == COUNT:
        fits, wanted = not unit and number.is_integer(), "a whole number from 0 up, such as 3"
    if not (fits and math.isfinite(number + error)):
        raise UsageError(f'{variable.name} is "{text}". Give {wanted}, or {UNKNOWN}.')
    return variable.measured(number, error, at_least=bool(limit), source="user")


def completed(vocabulary: Vocabulary, facts: Mapping[str, Fact]) -> dict[str, Fact]:
    """The facts that the vocabulary knows, in its order and bins.

    Context and measurements that are missing are unknown. One that pictures supply is listed as
    such only if a rule reads it.
    """
    given = dict(facts)
    for variable in vocabulary.variables:
        if (
            variable.measure == COVERAGE
            and variable.cue
            and (variable.read or variable.name in given)
        ):
            _align(given, variable, vocabulary[variable.cue])
        by_user = given.get(variable.name, _NOT_GIVEN).source == "user"
        if (
            variable.measure == CERTAINTY
            and variable.read
            and variable.cue in given
            and not by_user
        ):
            likeliest = max(given[variable.cue].probabilities.values())
            withheld = given[variable.cue].value == UNKNOWN
            given[variable.name] = (
                _NOT_GIVEN if withheld else variable.measured(round(likeliest, 3))
            )
    found = {}
    for variable in vocabulary.variables:
        fact = given.get(variable.name)
        if fact is not None and fact.number is not None and variable.kind == "measurement":
            found[variable.name] = variable.measured(
                fact.number, fact.uncertainty, at_least=fact.at_least, source=fact.source
            )
        elif fact is not None and fact.value in variable.choices:
            found[variable.name] = fact
        elif variable.kind in ("measurement", "context") and (
            variable.read or variable.measure in ("", BY_USER)
        ):
            found[variable.name] = _NOT_GIVEN
    return found


def _align(facts: dict[str, Fact], coverage: Variable, cue: Variable) -> None:
    """Make a cue's level and its coverage agree. What the user gave outranks the detector."""
    level, share = facts.get(cue.name), facts.get(coverage.name, _NOT_GIVEN)
    by_user = level is not None and level.source == "user"
    outranked = share.number is None or (by_user and share.source != "user")
    if level and level.coverage is not None and outranked:
        share = coverage.measured(level.coverage, source="user" if by_user else "measured")
        facts[coverage.name] = share
    if share.number is None or (level and level.value == cue.value_at(share.number)):
        return
    if level is None or (share.source == "user" and not by_user):
        named = Fact.certain(cue.value_at(share.number), source=share.source)
        facts[cue.name] = replace(named, coverage=share.number)
    else:
        facts[coverage.name] = _NOT_GIVEN


def span(variable: Variable, values: Collection[str]) -> str:
    """Such as "at least two", "hull or airframe" or "under 4 or unknown"."""
    chosen = [value for value in variable.values if value in values]
    others = [value for value in variable.values if value not in values]
    if variable.kind == "cue" and len(chosen) > 1:
        if tuple(chosen) == variable.values[: len(chosen)]:
            return f"at most {chosen[-1]}"
        if tuple(chosen) == variable.values[-len(chosen) :]:
            return f"at least {chosen[0]}"
    if variable.kind == "measurement":
        chosen = _joined_bins(variable, chosen)
    elif len(others) == 1 and len(chosen) > 2:
        return f"not {others[0]}"
    return " or ".join(filter(None, [", ".join(chosen[:-1]), chosen[-1]]))


def condition(variables: Iterable[Variable], values: Mapping[str, Collection[str]]) -> str:
    """Some values of some of the variables, in words."""
    named = {each.name: each for each in variables}
    parts = [f"{name} is {span(named[name], each)}" for name, each in values.items()]
    return " and ".join(parts) or "the facts are anything"


def _joined_bins(variable: Variable, chosen: list[str]) -> list[str]:
    runs: list[list[str]] = []
    for value in chosen:
        before = variable.values[variable.values.index(value) - 1]
        if runs and runs[-1][-1] == before and value != UNKNOWN:
            runs[-1].append(value)
        else:
            runs.append([value])
    return [run[0] if len(run) == 1 else _run_name(variable, run) for run in runs]


def _run_name(variable: Variable, run: list[str]) -> str:
    low = re.sub(r"^exactly | to .*", "", run[0])
    high = re.sub(r"^exactly |.* to ", "", run[-1])
    from_start, to_end = run[0] == variable.values[0], run[-1] == variable.values[-2]
    if from_start:
        return "known" if to_end else high if high.startswith("under") else f"up to {high}"
    if to_end:
        return low if low.startswith("over") else f"{low} or more"
    return f"{low} to {high}"
