"""Faults that show in the text of a rule: those that Pellet would drop, miss or run for ever."""

from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches

from hybrid.core.errors import suggest
from hybrid.core.facts import LEVELS
from hybrid.ontology.builtins import ANY, ARITHMETIC, BUILT_INS, COMPARISONS, FUNCTIONS
from hybrid.ontology.knowledge import Knowledge
from hybrid.ontology.rule import MAX_ATOMS, MAX_RULES, NUMBER, SWRLB, Atom, Rule, Term, local_name
from hybrid.ontology.swrl_rdf import EQUALITY_FORMS, HY
from hybrid.reasoning.endless import endless_rules
from hybrid.reasoning.findings import RuleFinding
from hybrid.reasoning.isolation import leaking_axioms, leaks

MOST_FINDINGS = 100
_PUBLISHED = {str(each) for each in (HY.has_coverage, HY.has_object, HY.has_coverage_level)}
_ENDLESS = (
    "it feeds its own result back into itself, so it would never end. "
    "Put the result in another property, or stop it with a comparison that limits the result."
)
Faults = Iterator[tuple[str, str]]  # each a kind and a message


def lint(knowledge: Knowledge) -> list[RuleFinding]:
    """The faults in a domain's rules that show without running them."""
    rules = knowledge.rules
    if len(rules) > MAX_RULES or any(len([*rule.atoms]) > MAX_ATOMS for rule in rules):
        limits = f"{MAX_RULES} rules, of {MAX_ATOMS} conditions each"
        return [RuleFinding("too_large", f"{knowledge.source.rules}: the limit is {limits}.")]
    findings = [RuleFinding("missing_import", message) for message in knowledge.missing]
    classes, endless = _classes(knowledge), endless_rules(rules)
    for rule in rules:
        if rule.enabled and len(findings) < MOST_FINDINGS:
            faults = [each for atom in rule.atoms for each in _atom(atom, rule, knowledge, classes)]
            faults = faults or [
                *_unbound(rule),
                *[("endless", _ENDLESS)] * (rule in endless),
                *_conclusions(rule, knowledge),
            ]
            faults = faults or [*leaks(rule, knowledge)]
            findings += [*_new_classes(rule, knowledge, classes)]
            findings += [
                RuleFinding(kind, f'rule "{rule.name}": {message}', (rule.name,))
                for kind, message in dict.fromkeys(faults)
            ]
    for name, count in Counter(rule.name for rule in rules).items():
        if count > 1:
            message = f'rule "{name}": {count} rules have this name. Rename all but one.'
            findings.append(RuleFinding("duplicate_name", message, (name,)))
    return [*findings, *_overrides(knowledge, classes), *leaking_axioms(knowledge)]


def _overrides(knowledge: Knowledge, classes: set[str]) -> Iterator[RuleFinding]:
    for winner, loser in knowledge.overrides:
        a, b = knowledge.name(winner), knowledge.name(loser)
        if str(winner) not in classes:
            fault = f'there is no class "{a}". {suggest(a, map(local_name, classes))}'
        elif loser not in knowledge.verdicts.values():
            fault = f"only a verdict can be overridden. {suggest(b, knowledge.verdicts)}"
        elif winner == loser:
            fault = "only through a circle of overrides. Remove one of them."
        else:
            continue
        yield RuleFinding("override", f"{knowledge.source.rules}: {a} overrides {b}, but {fault}")


def _classes(knowledge: Knowledge) -> set[str]:
    """Rule text cannot declare a class, so being both concluded and used declares one."""
    concluded = {atom.predicate for rule in knowledge.rules for atom in rule.head}
    used = {atom.predicate for rule in knowledge.rules for atom in rule.body}
    used |= {str(winner) for winner, _ in knowledge.overrides}
    return knowledge.entities["class"] | (concluded & used)


def _new_classes(rule: Rule, knowledge: Knowledge, classes: set[str]) -> Iterator[RuleFinding]:
    for atom in rule.head:
        if (
            atom.kind == "class"
            and atom.predicate not in classes
            and _is_new(atom, rule, knowledge)
        ):
            message = (
                f'rule "{rule.name}": there is no class "{atom.name}". To make it a verdict, run '
                f"`hybrid rules define class {atom.name}`. If it is a step on the way, add a rule "
                f"that uses it. The verdicts are {', '.join(knowledge.verdicts)}."
            )
            yield RuleFinding("unknown_name", message, (rule.name,), atom.name)


def _is_new(atom: Atom, rule: Rule, knowledge: Knowledge) -> bool:
    """Whether an undeclared class is concluded, and is too unlike any other to be a slip."""
    known = [each.casefold() for each in _other_classes(atom, knowledge)]
    named = atom.expression or atom.name in knowledge.names["object"] | knowledge.names["data"]
    return atom in rule.head and not (
        named or get_close_matches(atom.name.casefold(), known, cutoff=0.75)
    )


def _other_classes(atom: Atom, knowledge: Knowledge) -> list[str]:
    concluded = [each.name for one in knowledge.rules for each in one.head]
    return [*knowledge.names["class"], *(name for name in concluded if name != atom.name)]


def _atom(atom: Atom, rule: Rule, knowledge: Knowledge, classes: set[str]) -> Faults:
    names, count = knowledge.names, len(atom.arguments)
    properties = names["object"] | names["data"]
    if atom.kind == "builtin":
        yield from _builtin(atom, rule)
        return
    if atom.kind == "class" and not atom.expression and atom.predicate not in classes:
        if atom.name in properties:
            yield "arguments", f"{atom} needs a value, as in {atom.name}(?i, value)."
        elif not _is_new(atom, rule, knowledge):
            hint = suggest(atom.name, _other_classes(atom, knowledge))
            yield "unknown_name", f'there is no class "{atom.name}". {hint}'
    elif atom.kind in ("object", "data"):
        if atom.predicate not in {*knowledge.entities[atom.kind], *EQUALITY_FORMS}:
            if atom.name in names["class"]:
                yield "arguments", f"{atom.name} is a class, so it takes one argument."
            else:
                known = [*properties, *map(local_name, EQUALITY_FORMS)]
                cue = f"{atom.name}_level"
                hint = suggest(cue if cue in properties else atom.name, known)
                yield "unknown_name", f'there is no property "{atom.name}". {hint}'
        elif count != 2:
            yield "arguments", f"{atom} has {count} arguments, and a property takes two."
        else:
            yield from _value(atom, knowledge)
    first = atom.arguments[0]
    if first.kind != "variable" and first.value not in knowledge.entities["individual"]:
        yield "unknown_name", f'{atom} starts with "{first}". A variable is written ?{first}.'


def _value(atom: Atom, knowledge: Knowledge) -> Faults:
    value = atom.arguments[1]
    if value.kind == "variable":
        return
    if atom.kind == "data":
        numeric = atom.predicate in knowledge.fact_terms or atom.predicate == str(HY["rank"])
        if value.kind == "individual" or (numeric and not value.is_number):
            unknown = knowledge.graph.value(HY[atom.name], HY.when_unknown)
            hint = f" For no value, use {local_name(str(unknown))}(?i)." if unknown else ""
            yield "wrong_type", f"{atom} can never hold: {atom.name} takes a number.{hint}"
        return
    allowed = _allowed(atom, knowledge)
    if value.value not in allowed or value.kind == "literal":
        kind = "unknown_name" if value.kind == "individual" else "wrong_type"
        hint = suggest(
            value.value if value.kind == "literal" else str(value), map(local_name, allowed)
        )
        shown = str(value) if value.kind == "literal" else f'"{value}"'
        yield kind, f"{shown} is not a value of {atom.name}. {hint}"


def _allowed(atom: Atom, knowledge: Knowledge) -> list[str]:
    if name := knowledge.fact_terms.get(atom.predicate):
        withheld = [HY.unknown] * (knowledge.variables[name][0] == "category")
        return [str(each) for each in (*knowledge.values(name).values(), *withheld)]
    if atom.predicate in map(str, (HY.has_coverage_level, HY.at_least, HY.at_most)):
        return [str(HY[level]) for level in LEVELS]
    if atom.predicate == str(HY.has_object):
        return [str(node) for kind, node in knowledge.variables.values() if kind == "cue"]
    return sorted(knowledge.entities["individual"])


def _builtin(atom: Atom, rule: Rule) -> Faults:
    name = atom.predicate.removeprefix(SWRLB)
    if name not in BUILT_INS:
        hint = suggest(local_name(atom.predicate), BUILT_INS)
        yield "unknown_builtin", f"Pellet would drop it, as it has no built-in {atom.name}. {hint}"
        return
    fewest, most = BUILT_INS[name]
    if not fewest <= len(atom.arguments) <= most:
        wanted = (
            f"at least {fewest}" if most == ANY else " or ".join(map(str, sorted({fewest, most})))
        )
        result = ", the result first" if name in FUNCTIONS else ""
        yield "arguments", f"{atom.name} takes {wanted} arguments{result}."
    individuals = _individual_variables(rule)
    for term in atom.arguments:
        if term.kind == "individual" or term in individuals:
            yield (
                "wrong_type",
                f"{atom} can never hold, because {term} is not a number. Compare levels with "
                "at_least(?level, two), or get a number from rank(?level, ?n).",
            )
            return
        if (
            term.kind == "literal"
            and not term.is_number
            and (name in ARITHMETIC or name in COMPARISONS)
        ):
            if NUMBER.fullmatch(term.value.strip()):
                yield (
                    "wrong_type",
                    f"in {atom}, {term} is text. Write {term.value}, without quotes.",
                )
            elif name not in ("equal", "notEqual"):
                yield "wrong_type", f"{atom} can never hold, because {term} is not a number."


def _individual_variables(rule: Rule) -> set[Term]:
    places = {"class": 1, "data": 1, "object": 2}
    return {
        term
        for atom in rule.body
        for term in atom.arguments[: places.get(atom.kind, 0)]
        if term.kind == "variable"
    }


def _unbound(rule: Rule) -> Faults:
    binding = [atom for atom in rule.body if atom.kind in ("class", "object", "data")]
    bound = {t for atom in binding if atom.predicate not in EQUALITY_FORMS for t in atom.variables}
    functions = [atom for atom in rule.body if atom.predicate.removeprefix(SWRLB) in FUNCTIONS]
    for _ in functions:
        for atom in functions:
            if all(term in bound or term.kind != "variable" for term in atom.arguments[1:]):
                bound.add(atom.arguments[0])
    for term in dict.fromkeys(term for atom in rule.atoms for term in atom.variables):
        if term not in bound:
            known = sorted(str(each) for each in bound if each.kind == "variable")
            hint = suggest(str(term), known) if known else "Start with Image(?i)."
            yield (
                "unbound_variable",
                f"{term} is unbound: no condition gives it a value, so Pellet would drop the "
                f"rule. {hint}",
            )


def _conclusions(rule: Rule, knowledge: Knowledge) -> Faults:
    if not rule.body or not rule.head:
        yield "conclusion", "a rule needs both conditions and a conclusion."
    for atom in rule.head:
        if atom.predicate in knowledge.fact_terms or atom.predicate in _PUBLISHED:
            yield (
                "conclusion",
                f"it concludes {atom}, but a rule cannot change a fact. Conclude a class.",
            )
        elif atom.kind in ("builtin", "range") or atom.predicate in EQUALITY_FORMS:
            yield "conclusion", f'{atom} cannot be a conclusion. Put it before the "->".'
