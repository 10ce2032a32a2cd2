"""Kept answers against Pellet on the rules as written, for rule sets drawn at random.

Each set has classes and properties of its own, so that many can share one run of Pellet.
"""

import random

import pytest

from hybrid.core.facts import LEVELS

CUES = ("highlight", "shadow", "seafloor", "object")
SIZES = ("length", "width")
NUMBERS = ("0", "2", "2.5", "4.0", "6")
TESTS = ("lessThan", "lessThanOrEqual", "greaterThan", "greaterThanOrEqual", "equal", "notEqual")
ARITHMETIC = (
    "multiply(?x, ?w, 3) ^ swrlb:{}(?l, ?x)",
    "divide(?x, ?l, ?w) ^ swrlb:{}(?x, 3)",
    "add(?x, ?l, ?w, 0.1) ^ swrlb:{}(?x, 4.6)",
    "subtract(?y, ?w, ?l) ^ swrlb:abs(?x, ?y) ^ swrlb:{}(?x, 2)",
    "pow(?x, ?l, 0.5) ^ swrlb:{}(?x, ?w)",
    "pow(?x, ?w, 2) ^ swrlb:{}(?x, ?l)",
)


def condition(rng, n):
    pick = rng.choice
    a, b = rng.sample(CUES, 2)
    level, test, size, number = pick(LEVELS), pick(TESTS), pick(SIZES), pick(NUMBERS)
    published = f"has_coverage(?i, ?c{a}) ^ has_object(?c{a}, {a})"
    published += f" ^ has_coverage_level(?c{a}, {level})"
    return pick(
        [
            f"{a}_{pick(['level', 'at_least', 'at_most'])}(?i, {level})",
            f"{a}_at_least(?i, {level})",
            published if n < 3 else f"{a}_level(?i, {level})",  # Pellet is slow at many of these
            f"{a}_level(?i, ?{a}) ^ {b}_level(?i, ?{b}) ^ at_least(?{a}, ?{b})",
            f"{a}_level(?i, ?{a}) ^ rank(?{a}, ?n{a}) ^ swrlb:{test}(?n{a}, 2)",
            f"{size}(?i, ?{size}) ^ swrlb:{test}(?{size}, {number})",
            f"{size}(?i, ?{size}) ^ swrlb:{test}({number}, ?{size})",
            f"shadow_count(?i, ?count) ^ swrlb:{test}(?count, {number})",
            f"length(?i, ?l) ^ width(?i, ?w) ^ swrlb:{ARITHMETIC[n % 6].format(TESTS[n // 40])}",
            f"ratio{n}(?i, ?r) ^ swrlb:{TESTS[5 - n // 40]}(?r, 3)",
            pick(["shape(?i, hull)", "shape(?i, unknown)", "Width_Unknown(?i)"]),
            pick(["shape(?i, ?s) ^ Small_Shape(?s)", "shape(?i, ?s) ^ differentFrom(?s, hull)"]),
            *(f"{name}{n}(?i)" for name in "ABC"),
        ]
    )


def restriction(on, said):
    return f"[ a owl:Restriction ; owl:onProperty :{on} ; {said} ]"


def hierarchy(rng, n):
    a, b = rng.sample("ABC", 2)
    return rng.choice(
        [
            f":{a}{n} rdfs:subClassOf :{b}{n} .",
            f":{a}{n} owl:equivalentClass :{b}{n} .",
            f":{a}{n} owl:disjointWith :{b}{n} .",
            f":{a}{n} rdfs:subClassOf :D{n} . :D{n} rdfs:subClassOf :{b}{n} .",
        ]
    )


def expression(rng):
    limit = f"[ xsd:{rng.choice(['minInclusive', 'maxExclusive'])} {rng.choice(['2', '2.5e0'])} ]"
    numbers = f"[ a rdfs:Datatype ; owl:onDatatype xsd:double ; owl:withRestrictions ( {limit} ) ]"
    level = restriction(f"{rng.choice(CUES)}_level", f"owl:hasValue :{rng.choice(LEVELS)}")
    return rng.choice([level, restriction(rng.choice(SIZES), f"owl:someValuesFrom {numbers}")])


def definition(rng, n):
    parts = f"{expression(rng)} {rng.choice([expression(rng), f':A{n}'])}"
    link = rng.choice(["intersectionOf", "unionOf"])
    part = restriction(f"part{n}", "owl:someValuesFrom :Shape")
    more = f":B{n} rdfs:subClassOf {part} . :part{n} rdfs:domain :C{n} ." * (n % 4 == 0)
    return f"[ a owl:Class ; owl:{link} ( {parts} ) ] rdfs:subClassOf :B{n} . {more}"


def reasoning_by_cases(rng, n):
    part = restriction(f"part{n}", "owl:someValuesFrom :Shape")
    either = f"[ a owl:Class ; owl:unionOf ( :B{n} :C{n} ) ]"
    return rng.choice(
        [
            f":A{n} rdfs:subClassOf {part} . {part} rdfs:subClassOf :B{n} .",
            f":A{n} rdfs:subClassOf {either} . :B{n} rdfs:subClassOf :C{n} .",
            f":D{n} owl:equivalentClass {expression(rng)} ; rdfs:subClassOf :A{n} .",
        ]
    )


def rule_set(rng, n, axiom):
    declared = " ".join(f":{name}{n} a owl:Class ." for name in "ABCD")
    declared += f":ratio{n} a owl:DatatypeProperty . :part{n} a owl:ObjectProperty ."
    bodies = [" ^ ".join(condition(rng, n) for _ in range(rng.randint(1, 2))) for _ in "ABC"]
    rules = [
        f"{c}_{n}: Image(?i) ^ {body} -> {c}{n}(?i)" for c, body in zip("ABC", bodies, strict=True)
    ]
    if any("ratio" in each for each in bodies):
        divided = "length(?i, ?l) ^ width(?i, ?w) ^ swrlb:divide(?r, ?l, ?w)"
        rules.append(f"ratio_{n}: {divided} -> ratio{n}(?i, ?r)")
    return f"{declared} {axiom(rng, n)}", rules


def image(rng):
    return {name: rng.choice(LEVELS) for name in CUES} | {
        "shape": rng.choice(["hull", "body", "none", "unknown"]),
        "length": rng.choice(["unknown", 0, 1.5, 2, 2.5, 4, 4.0001, 6, 7.5]),
        "width": rng.choice(["unknown", 0, 0.5, 2, 2.5, 4]),
        "shadow_count": rng.choice(["unknown", 0, 2, 3, 6]),
    }


@pytest.mark.parametrize(
    ("axiom", "numbers", "images"),
    [
        *((hierarchy, range(start, start + 40), 16) for start in range(0, 200, 40)),
        (definition, range(12), 8),
        (reasoning_by_cases, range(4), 4),
    ],
)
def test_kept_answers_give_pellets_verdict_and_trace(
    rules_file, opened, agreed, axiom, numbers, images
):
    rng = random.Random(numbers.stop)
    axioms, rules = zip(*(rule_set(rng, n, axiom) for n in numbers), strict=True)
    path = rules_file("\n".join(axioms), *(rule for each in rules for rule in each))
    verdicts = agreed("sonar", path, *(image(rng) for _ in range(images)))
    assert bool(opened("sonar", path).answers.composition) == (axiom != reasoning_by_cases)
    fired = [{step.rule for step in each.trace} for each in verdicts]
    assert len(set.union(*fired) - set.intersection(*fired)) >= len(numbers) / 2
