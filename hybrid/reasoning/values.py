"""Facts as users type them, and sets of values as users read them."""

import math
import re
from collections.abc import Collection, Mapping

from hybrid.core.errors import UsageError, suggest
from hybrid.core.facts import UNKNOWN, Fact, Variable, Vocabulary

# A comma is a decimal one unless three digits follow, when it might group thousands.
_AMOUNT = re.compile(
    r"\+?((?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|0,\d+|\d+,(?:\d{1,2}|\d{4,})) *(%|m)?"
)


def parse_fact(variable: Variable, text: str) -> Fact:
    """A value's name; for a cue also a coverage such as 30%, and for a measurement a number."""
    text = text.strip()
    folded = text.casefold()
    by_folded = {value.casefold(): value for value in variable.values}
    if text in variable.values or folded in by_folded:
        return Fact.certain(text if text in variable.values else by_folded[folded])
    if not text and UNKNOWN in variable.values:
        return Fact.certain(UNKNOWN)
    match = _AMOUNT.fullmatch(folded)
    number = float(match[1].replace(",", ".")) if match else math.nan
    if variable.kind == "measurement":
        if not match or match[2] == "%" or not math.isfinite(number):
            raise UsageError(
                f'{variable.name} is "{text}". Give a number from 0 up, such as 12.5, or {UNKNOWN}.'
            )
        value = variable.value_at(number)
        return Fact(value, {value: 1.0}, number=number, source="user")
    if variable.kind == "cue" and match and match[2] == "%" and number <= 100:
        return Fact.certain(variable.value_at(round(number / 100, 12)))
    raise UsageError(f'{variable.name} cannot be "{text}". {suggest(text, variable.values)}')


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


def condition(vocabulary: Vocabulary, values: Mapping[str, Collection[str]]) -> str:
    parts = [f"{name} is {span(vocabulary[name], each)}" for name, each in values.items()]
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
