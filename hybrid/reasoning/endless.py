"""Rules whose computed value comes back to them, with nothing to stop it.

Whether rules end cannot be told in general. Pellet's time limit stops those that this misses.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from hybrid.ontology.builtins import FUNCTIONS
from hybrid.ontology.rule import SWRLB, Atom, Rule, Term

_GROWING = ("add", "subtract", "multiply", "divide", "pow", "stringConcat")
_SIGNS = {"add": 1, "subtract": -1}
_SIDES = {"greaterThan": 1, "greaterThanOrEqual": 1, "lessThan": -1, "lessThanOrEqual": -1}


def endless_rules(rules: Sequence[Rule]) -> set[Rule]:
    """The enabled rules that would go on making new values."""
    feeds = [(rule, *each) for rule in rules if rule.enabled for each in _feeds(rule)]
    onward = defaultdict(set)
    for _, source, target, _ in feeds:
        onward[source].add(target)

    def reach(start: str) -> set[str]:
        found, new = set[str](), {start}
        while new:
            found |= new
            new = set().union(*(onward[each] for each in new)) - found
        return found

    return {rule for rule, source, target, grows in feeds if grows and source in reach(target)}


def _feeds(rule: Rule) -> Iterator[tuple[str, str, bool]]:
    """Each property whose value goes unchecked into another, and whether it is changed."""
    for read in (atom for atom in rule.body if atom.kind == "data"):
        value = read.arguments[-1]
        grown, derived = _computed(rule, value, _GROWING), _computed(rule, value, FUNCTIONS)
        users = [atom for atom in rule.body if atom != read and derived & {*atom.variables}]
        steps = [atom for atom in users if _name(atom) in _GROWING]
        checks = [atom for atom in users if not _only_computes(atom, value)]
        for given in rule.head:
            if value.kind == "variable" and (result := given.arguments[-1]) in grown:
                sign = _sign(steps, grown) if given.predicate == read.predicate else 0
                if all(sign and _side(each, grown, derived) == sign for each in checks):
                    yield read.predicate, given.predicate, result != value


def _name(atom: Atom) -> str:
    return atom.predicate.removeprefix(SWRLB) if atom.arguments else ""


def _computed(rule: Rule, value: Term, functions: Collection[str]) -> set[Term]:
    terms, atoms = {value}, [atom for atom in rule.body if _name(atom) in functions]
    for _ in atoms:
        terms |= {atom.arguments[0] for atom in atoms if terms & {*atom.arguments[1:]}}
    return terms


def _only_computes(atom: Atom, value: Term) -> bool:
    """A function whose result is given already is a test."""
    result = atom.arguments[0]
    return _name(atom) in FUNCTIONS and result.kind == "variable" and result != value


def _sign(steps: Sequence[Atom], grown: set[Term]) -> int:
    """1 if every step raises the value by a fixed amount, -1 if every one lowers it, else 0."""
    signs = set()
    for step in steps:
        others = [term for term in step.arguments[1:] if term not in grown]
        ordered = _name(step) == "add" or step.arguments[-1] not in grown
        fixed = ordered and len(others) == len(step.arguments) - 2
        fixed = fixed and all(term.is_number for term in others)
        amount = sum(float(term.value) for term in others) if fixed else 0
        signs.add(_SIGNS.get(_name(step), 0) * ((amount > 0) - (amount < 0)))
    return signs.pop() if len(signs) == 1 else 0


def _side(check: Atom, grown: set[Term], derived: set[Term]) -> int:
    """1 if the check lets every larger value pass, -1 if every smaller one, else 0."""
    first, last = check.arguments[0], check.arguments[-1]
    way = (first in grown and last not in derived) - (last in grown and first not in derived)
    return _SIDES.get(_name(check), 0) * way
