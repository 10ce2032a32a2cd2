"""A rules file and its vocabulary, with edits that are not saved yet."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from rdflib import OWL, URIRef

from hybrid.core.cache import locked
from hybrid.core.errors import HybridError, UsageError, suggest
from hybrid.core.files import write
from hybrid.core.workspace import DomainFiles
from hybrid.ontology.editing import edit
from hybrid.ontology.knowledge import Knowledge
from hybrid.ontology.loader import Document, read_document
from hybrid.ontology.restating import restate
from hybrid.ontology.rule import HYBRID, Rule
from hybrid.ontology.source import OntologyFiles, digest, read_source
from hybrid.ontology.swrl_rdf import HY
from hybrid.ontology.swrl_text import parse_rule
from hybrid.ontology.terms import NewTerm, statements_for
from hybrid.ontology.writer import declarations
from hybrid.reasoning.findings import RuleFinding
from hybrid.reasoning.lint import lint
from hybrid.reasoning.rulebook import Rulebook
from hybrid.workbench.check import CheckReport, check


class ChangedMeanwhile(HybridError):
    """The file is no longer the one that the edits were made to."""


@dataclass(frozen=True)
class RuleDraft:
    """Each edit returns a new draft. Text that does not parse raises; other faults are findings."""

    files: DomainFiles
    document: Document
    sha256: str  # of the file as it was opened
    ontology: Document | None = None  # the vocabulary, once it has been changed
    ontology_sha256: str = ""

    @classmethod
    def open(cls, files: DomainFiles, rules: Path | None = None) -> "RuleDraft":
        document = read_document(rules or files.rules)
        return cls(files, document, digest(document.content))

    @property
    def path(self) -> Path:
        return self.document.path

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.document.rules

    @property
    def verdicts(self) -> tuple[str, ...]:
        """The classes that a verdict can have."""
        return tuple(self._knowledge().verdicts)

    def add(
        self,
        text: str,
        *,
        name: str | None = None,
        comment: str | None = None,
        overwrite: bool = False,
    ) -> "RuleDraft":
        """`text` may start with `name:` and end with `# sentence`.

        With `overwrite`, it takes the place of a rule that has the same name.
        """
        taken = {rule.name for rule in self.rules}
        spare = next(f"rule_{n}" for n in count(len(taken) + 1) if f"rule_{n}" not in taken)
        rule = parse_rule(text)
        rule = replace(rule, name=name or rule.name or spare, comment=comment or rule.comment)
        if overwrite and rule.name in taken:
            return self.replace(rule.name, text, comment=comment)
        return self._with(None, rule)

    def replace(self, name: str, text: str, *, comment: str | None = None) -> "RuleDraft":
        """The rule keeps its place, and its name and sentence unless new ones are given."""
        index, rule = self._index(name), parse_rule(text)
        old = self.rules[index]
        sentence = rule.comment or old.comment if comment is None else comment
        return self._with(
            index, Rule(rule.name or old.name, rule.body, rule.head, sentence, old.enabled)
        )

    def remove(self, name: str) -> "RuleDraft":
        return replace(self, document=edit(self.document, self._index(name), None))

    def switch(self, name: str, on: bool) -> "RuleDraft":
        index = self._index(name)
        rule = replace(self.rules[index], enabled=on)
        return replace(self, document=edit(self.document, index, rule))

    def define(self, term: NewTerm) -> "RuleDraft":
        """Add a class, a measurement or context to the vocabulary, or move a cut."""
        before = self.ontology or read_document(self.files.ontology)
        after = restate(before, *statements_for(term, self._knowledge()))
        opened = self.ontology_sha256 or digest(before.content)
        return replace(self, ontology=after, ontology_sha256=opened)

    def override(self, pairs: Sequence[tuple[str, str]], *, on: bool = True) -> "RuleDraft":
        """Let the first class of each pair override the second, or no longer."""
        if not pairs:
            return self
        classes = self._knowledge().names["class"]
        nodes = [[URIRef(classes.get(name, HYBRID + name)) for name in pair] for pair in pairs]
        stated = [(winner, HY.overrides, loser) for winner, loser in nodes]
        for (winner, loser), triple in zip(pairs, stated, strict=True):
            if not on and triple not in self.document.graph:
                raise UsageError(f"{self.path} does not say that {winner} overrides {loser}.")
        return replace(
            self, document=restate(self.document, *((stated, ()) if on else ((), stated)))
        )

    def faults(self) -> list[RuleFinding]:
        """The errors that stop the rules from running. Unlike `check`, this starts no Pellet."""
        return [each for each in lint(self._knowledge()) if each.is_error]

    def check(self) -> CheckReport:
        """The full check of the rules as they would be."""
        return check(
            self.files, rules=self.path, content=self.document.content, ontology=self._terms
        )

    def rulebook(self) -> Rulebook:
        """The rules as they would be, ready to decide."""
        return Rulebook.open(
            self.files, rules=self.path, content=self.document.content, ontology=self._terms
        )

    def save(self, *, expected_sha256: str | None = None) -> None:
        """Write atomically, unless a file has changed since it had that digest or was opened.

        The vocabulary goes first, so that the rules never name what it lacks.
        """
        changed = [(self.ontology, self.ontology_sha256)] if self.ontology else []
        changed.append((self.document, expected_sha256 or self.sha256))
        with ExitStack() as locks:
            for document, opened in changed:
                locks.enter_context(locked(document.path))
                if digest(read_source(document.path)) != opened:
                    raise ChangedMeanwhile(
                        f"{document.path} was changed by someone else meanwhile, so it was left as "
                        "it is. Make the edit again."
                    )
            for document, _ in changed:
                if document.content != read_source(document.path):
                    write(document.path.resolve(), document.content)

    @property
    def _terms(self) -> bytes | None:
        return self.ontology.content if self.ontology else None

    def _knowledge(self) -> Knowledge:
        return Knowledge.load(
            OntologyFiles.read(self.files, self.path, self.document.content, self._terms)
        )

    def _index(self, name: str) -> int:
        names = [rule.name for rule in self.rules]
        if name not in names:
            hint = suggest(name, names) if names else "It has no rules."
            raise UsageError(f'{self.path} has no rule "{name}". {hint}')
        if names.count(name) > 1:
            raise HybridError(f'{self.path}: several rules are called "{name}". Rename them first.')
        return names.index(name)

    def _with(self, index: int | None, rule: Rule) -> "RuleDraft":
        others = [each for n, each in enumerate(self.rules) if n != index]
        if rule.name in {each.name for each in others}:
            raise HybridError(
                f'{self.path} has a rule "{rule.name}" already. Choose another name, or replace it.'
            )
        knowledge = self._knowledge()
        rule = knowledge.resolve(
            replace(rule, name=_one_line(rule.name), comment=_one_line(rule.comment))
        )
        if odd := [a for a in rule.atoms if a.kind != "builtin" and len(a.arguments) > 2]:
            raise HybridError(f'rule "{rule.name}": {odd[0]} has more than two arguments.')
        # A class that is only concluded or only used stays undeclared: it is probably misspelt.
        everything = [*map(knowledge.resolve, others), rule]
        steps = {atom.predicate for each in everything for atom in each.head}
        steps &= {atom.predicate for each in everything for atom in each.body}
        declare = [
            (kind, iri)
            for kind, iri in declarations([rule], knowledge)
            if kind != OWL.Class or iri in steps
        ]
        return replace(self, document=edit(self.document, index, rule, declare))


def _one_line(text: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())
