"""Rules in SWRLTab text syntax: `name: Image(?i) ^ mud_level(?i, three) -> Silted(?i)  # Why.`"""

import json
import re
from collections.abc import Iterable
from itertools import pairwise, product

from hybrid.core.errors import HybridError
from hybrid.ontology.rule import (
    BUILT_IN_PREFIXES,
    DIFFERENT_FROM,
    HYBRID,
    MAX_RULES,
    NUMBER,
    SAME_AS,
    XSD,
    Atom,
    Rule,
    Term,
    local_name,
)

MAX_LENGTH = 20_000  # characters in a rule
OFF = "# off:"  # a switched-off rule is a comment to every other reader
OVERRIDES = "# overrides:"
_NAME = re.compile(r"""(?:"(?P<quoted>(?:[^"\\]|\\.)*)"|(?P<bare>[^()"#:]*+)) *:(?P<gap>\s*)""")
_TOKEN = re.compile(
    r"""\s*(?:(?P<comment>\#.*)
    | (?P<arrow>->|→|=>)
    | (?P<string>"(?:[^"\\]|\\.)*"(?:\^\^[\w:]+|@[\w-]+)?)
    | (?P<word><[^<>\s]+>|\??(?:[\w:.%+]|-(?!>))+)
    | (?P<mark>\S))""",
    re.VERBOSE,
)
_COMMENT = ("#", "//")
_AND = ("^", "∧", ",", "&", "and")
_EQUALITY = {"sameas": SAME_AS, "differentfrom": DIFFERENT_FROM}


def parse_rules(text: str, *, source: str) -> tuple[Rule, ...]:
    """One rule a line. Its sentence is the comment after it, or else the one just above."""
    lines, places, rules = _lines(text), rule_lines(text), []
    if len(places) > MAX_RULES:
        raise HybridError(f"{source}: it has {len(places):,} rules. The limit is {MAX_RULES:,}.")
    for number, at in enumerate(places, start=1):
        rule = parse_rule(lines[at].removeprefix(OFF), source=f"{source}, line {at + 1}")
        above = lines[at - 1] if at and lines[at - 1].startswith(_COMMENT) else ""
        comment = rule.comment or ("" if _is_markup(above) else _sentence(above))
        enabled = not lines[at].startswith(OFF)
        rules.append(Rule(rule.name or f"rule_{number}", rule.body, rule.head, comment, enabled))
    return tuple(rules)


def _is_markup(comment: str) -> bool:
    return "->" in comment or comment.startswith(OVERRIDES)


def _sentence(comment: str) -> str:
    return " ".join(comment.split()).strip("#/ ")


def parse_overrides(text: str, *, source: str) -> list[tuple[str, str]]:
    """The pairs of classes in lines such as `# overrides: Ship > Plane, Seafloor`."""
    pairs = []
    for number, line in enumerate(_lines(text), start=1):
        if line.startswith(OVERRIDES) and ">" in line:
            sides = [side.split(",") for side in line.removeprefix(OVERRIDES).split(">")]
            names = [[name.strip() for name in side] for side in sides]
            if not all(re.fullmatch(r"[\w.:-]*\w", name) for side in names for name in side):
                raise HybridError(
                    f"{source}, line {number}: write an override as in "
                    f"{OVERRIDES} Ship > Plane, Seafloor"
                )
            pairs += [(_iri(a), _iri(b)) for ends in pairwise(names) for a, b in product(*ends)]
    return pairs


def format_overrides(pairs: Iterable[tuple[str, str]]) -> str:
    """The lines that `parse_overrides` reads back."""
    losers: dict[str, list[str]] = {}
    for winner, loser in sorted(pairs):
        losers.setdefault(local_name(winner), []).append(local_name(loser))
    return "".join(f"{OVERRIDES} {name} > {', '.join(each)}\n" for name, each in losers.items())


def rule_lines(text: str) -> list[int]:
    """The index of each line that holds a rule."""
    return [
        at
        for at, line in enumerate(_lines(text))
        if line and (not line.startswith(_COMMENT) or (line.startswith(OFF) and "->" in line))
    ]


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.removeprefix("\ufeff").splitlines()]


def format_rules(rules: Iterable[Rule]) -> str:
    """The text that `parse_rules` reads back."""
    lines = []
    for rule in rules:
        name = rule.name if re.fullmatch(r"\w[\w .-]*", rule.name) else _quoted(rule.name)
        sentence = f"  # {' '.join(rule.comment.split())}" if rule.comment else ""
        lines.append(f"{'' if rule.enabled else OFF + ' '}{name}: {rule.swrl}{sentence}\n")
    return "".join(lines)


def parse_rule(text: str, *, source: str = "The rule") -> Rule:
    """Names get the default namespace; `Ontology.resolve` finds what they really refer to."""
    if len(text) > MAX_LENGTH:
        raise HybridError(f"{source}: a rule may have {MAX_LENGTH:,} characters. Split it.")
    name, rest = _split_name(" ".join(text.strip().splitlines()))
    reader = _Reader(rest, source)
    body = reader.atoms()
    reader.take("arrow", '"^" or "->"')
    head = reader.atoms()
    if reader.text in (".", ";"):
        reader.take("word" if reader.text == "." else ";", "")
    comment = reader.take("comment", "") if reader.kind == "comment" else ""
    reader.take("end", '"^" or the end of the rule')
    return Rule(name, body, head, " ".join(comment.lstrip("# ").split()))


def retitled(text: str, name: str | None, comment: str | None) -> str:
    """A rule's text with another name or sentence, where one is given."""
    rule = parse_rule(text)
    name, sentence = name or rule.name, " ".join((comment or rule.comment).split())
    return f"{_quoted(name)}: " * bool(name) + rule.swrl + f"  # {sentence}" * bool(sentence)


def _quoted(name: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", name) + '"'


def _split_name(text: str) -> tuple[str, str]:
    match = _NAME.match(text)
    if not match or text.startswith("<"):
        return "", text
    name = (match["bare"] or "").rstrip(" ") or re.sub(r"\\(.)", r"\1", match["quoted"] or "")
    rest = text[match.end() :]
    is_prefix = not name or name in BUILT_IN_PREFIXES or re.fullmatch(r"autogen\d+", name)
    if not match["gap"] and (is_prefix or f"{name}:" in rest):
        return "", text
    return name.strip(), rest


class _Reader:
    def __init__(self, text: str, source: str) -> None:
        self._source = source
        self._tokens = _TOKEN.finditer(text.rstrip())
        self._advance()

    def _advance(self) -> None:
        match = next(self._tokens, None)
        self.kind = str(match.lastgroup) if match else "end"
        self.text = match[self.kind] if match else ""

    def take(self, wanted: str, expected: str) -> str:
        """Consume a token of the wanted kind, or the wanted punctuation."""
        text = self.text
        if wanted != (text if self.kind == "mark" else self.kind):
            found = f'"{text}"' if text else "the end of the line"
            raise HybridError(
                f"{self._source}: expected {expected}, but found {found}. A rule is one line, "
                "such as: silted: Image(?i) ^ mud_level(?i, three) -> Fully_Blocked(?i)"
            )
        self._advance()
        return text

    def atoms(self) -> tuple[Atom, ...]:
        atoms = [self._atom()]
        while self.text.casefold() in _AND:
            self._advance()
            atoms.append(self._atom())
        return tuple(atoms)

    def _atom(self) -> Atom:
        word = self.take("word", "a class or property")
        self.take("(", f'"(" after {word}')
        terms = [self._term()]
        while self.text == ",":
            self._advance()
            terms.append(self._term())
        self.take(")", f'"," or ")" in {word}(...)')
        prefix, _, name = word.rpartition(":")
        if prefix in BUILT_IN_PREFIXES:
            return Atom("builtin", BUILT_IN_PREFIXES[prefix] + name, tuple(terms))
        if len(terms) == 1:
            return Atom("class", _iri(word), tuple(terms))
        iri = _EQUALITY.get(name.casefold()) or _iri(word)
        return Atom("data" if terms[1].kind == "literal" else "object", iri, tuple(terms))

    def _term(self) -> Term:
        if self.kind == "string":
            quoted, _, suffix = self.take("string", "").rpartition('"')
            datatype = re.split(r"[:^]", suffix)[-1] if suffix.startswith("^") else "string"
            try:
                return Term("literal", json.loads(f'{quoted}"', strict=False), XSD + datatype)
            except ValueError:
                return Term("literal", quoted[1:], XSD + datatype)
        word = self.take("word", "a variable, a name or a value")
        if word.startswith("?"):
            return Term("variable", word[1:].rpartition(":")[2])
        if NUMBER.fullmatch(word):
            datatype = "double" if "e" in word.lower() else "decimal" if "." in word else "integer"
            return Term("literal", word, XSD + datatype)
        if word in ("true", "false"):
            return Term("literal", word, f"{XSD}boolean")
        return Term("individual", _iri(word))


def _iri(word: str) -> str:
    return word[1:-1] if word.startswith("<") else HYBRID + word.rpartition(":")[2]
