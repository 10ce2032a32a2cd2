"""The `swrlb` built-ins that Pellet can run on facts, with the arguments that each takes."""

ANY = 99
COMPARISONS = (
    "equal",
    "notEqual",
    "lessThan",
    "lessThanOrEqual",
    "greaterThan",
    "greaterThanOrEqual",
)
# A function's first argument is its result. Each entry is (fewest, most) arguments.
ARITHMETIC = {
    **dict.fromkeys(("add", "multiply"), (2, ANY)),
    **dict.fromkeys(("subtract", "divide", "integerDivide", "mod", "pow"), (3, 3)),
    **dict.fromkeys(("abs", "ceiling", "floor", "round", "unaryMinus", "unaryPlus"), (2, 2)),
    **dict.fromkeys(("sin", "cos", "tan"), (2, 2)),
    "roundHalfToEven": (2, 3),
}
FUNCTIONS = {
    **ARITHMETIC,
    **dict.fromkeys(("booleanNot", "stringLength", "upperCase", "lowerCase"), (2, 2)),
    "stringConcat": (2, ANY),
    "substring": (3, 4),
}
TEXT_TESTS = (
    "contains",
    "containsIgnoreCase",
    "startsWith",
    "endsWith",
    "stringEqualIgnoreCase",
    "matches",
)
BUILT_INS = dict.fromkeys(COMPARISONS + TEXT_TESTS, (2, 2)) | FUNCTIONS
