"""A condition that calculates with measurements, such as `length > 3 * width`.

Answers are kept by whether it holds, so it is worked out here, in decimals as Pellet does. Where
rounding could tip a comparison, Pellet is asked.
"""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Context, Decimal, DecimalException, Inexact, localcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Each with the way that it is written.
TESTS: dict[str, tuple[Callable[..., Any], str]] = {
    "equal": (operator.eq, "="),
    "notEqual": (operator.ne, "≠"),
    "lessThan": (operator.lt, "<"),
    "lessThanOrEqual": (operator.le, "<="),
    "greaterThan": (operator.gt, ">"),
    "greaterThanOrEqual": (operator.ge, ">="),
}
OPERATIONS: dict[str, tuple[Callable[..., Any], str]] = {
    "add": (lambda *terms: sum(terms), "+"),
    "subtract": (operator.sub, "-"),
    "multiply": (lambda *terms: math.prod(terms), "*"),
    "divide": (operator.truediv, "/"),
    "pow": (operator.pow, "^"),
    "abs": (abs, "abs"),
    "unaryMinus": (operator.neg, "-"),
    "unaryPlus": (operator.pos, "+"),
}
_PELLETS_DIGITS = Context(prec=34)
_NEAR, _LARGEST_DOUBLE = Decimal("1e-12"), Decimal("1e308")

Expression = str | tuple["Expression", ...]  # a measurement, a number, or (built-in, *arguments)


@dataclass(frozen=True)
class Calculation:
    """It holds if every input is known and every test passes."""

    inputs: tuple[str, ...]
    tests: tuple[tuple[Expression, ...], ...]

    def __str__(self) -> str:
        parts = [part for test in self.tests for part in _parts(test)]
        guarded = {
            part[2 if part[0] == "divide" else 1] for part in parts if part[0] in ("divide", "pow")
        }
        guards = {
            (name, each, "0") for each in guarded for name in ("notEqual", "greaterThanOrEqual")
        }
        told = [test for test in self.tests if test not in guards]
        return " and ".join(map(_written, told or self.tests))

    @property
    def is_threshold(self) -> bool:
        """Whether it only compares one measurement with fixed numbers."""
        return len(self.inputs) == 1 and all(
            isinstance(a, str) and isinstance(b, str) and (a in self.inputs) != (b in self.inputs)
            for _, a, b in self.tests
        )

    def holds(self, numbers: Mapping[str, float]) -> bool | None:
        """None if only Pellet can tell."""
        if not all(name in numbers for name in self.inputs):
            return False
        exact = {name: Decimal(repr(float(numbers[name]))) for name in self.inputs}
        answers = [_passes(test, exact) for test in self.tests]
        return False if False in answers else None if None in answers else True

    def holds_roughly(self, numbers: Mapping[str, NDArray[np.float64]]) -> NDArray[np.bool_]:
        """For many values at once, in floats. An unknown number is NaN."""
        passed = [~np.isnan(numbers[name]) for name in self.inputs]
        with np.errstate(all="ignore"):
            passed += [_value(test, numbers, np.float64) for test in self.tests]
        return np.all(np.broadcast_arrays(*passed), axis=0)


def _passes(test: tuple[Expression, ...], numbers: Mapping[str, Decimal]) -> bool | None:
    with localcontext(_PELLETS_DIGITS) as context:
        try:
            left, right = (_value(side, numbers, Decimal) for side in test[1:])
        except DecimalException:
            return None
        doubles = any(part[0] == "pow" and not str(part[2]).isdigit() for part in _parts(test))
        if doubles or context.flags[Inexact]:
            steps = (_value(part, numbers, Decimal) for side in test[1:] for part in _parts(side))
            scale = max(map(abs, (left, right, *numbers.values(), *steps)))
            if scale > _LARGEST_DOUBLE or abs(left - right) <= _NEAR * scale:
                return None
    return bool(TESTS[str(test[0])][0](left, right))


def _value(expression: Expression, numbers: Mapping[str, Any], kind: Callable[[str], Any]) -> Any:
    if isinstance(expression, str):
        return numbers[expression] if expression in numbers else kind(expression)
    function = (TESTS.get(str(expression[0])) or OPERATIONS[str(expression[0])])[0]
    return function(*[_value(each, numbers, kind) for each in expression[1:]])


def _parts(expression: Expression) -> Iterator[tuple[Expression, ...]]:
    if not isinstance(expression, str):
        yield expression
        for argument in expression[1:]:
            yield from _parts(argument)


def _written(expression: Expression, *, nested: bool = False) -> str:
    if isinstance(expression, str):
        return expression
    name, *arguments = expression
    sign = (TESTS | OPERATIONS)[str(name)][1]
    if len(arguments) == 1:
        return f"{sign}({_written(arguments[0])})"
    text = f" {sign} ".join(_written(each, nested=name in OPERATIONS) for each in arguments)
    return f"({text})" if nested else text
