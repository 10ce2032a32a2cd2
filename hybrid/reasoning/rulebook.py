"""A domain's rules, ready to decide. With kept answers this imports no RDF library."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hybrid.core.errors import UsageError, suggest
from hybrid.core.facts import Fact
from hybrid.core.verdict import Verdict
from hybrid.core.workspace import DomainFiles
from hybrid.ontology.source import OntologyFiles
from hybrid.reasoning import kept, pellet, whatif
from hybrid.reasoning.question import Question
from hybrid.reasoning.table import Table
from hybrid.reasoning.theory import Outcome, Theory, number_statement
from hybrid.reasoning.trace import verdict_of
from hybrid.reasoning.values import parse_fact

Facts = Mapping[str, Fact]
REASONERS = ("table", "pellet")
REMEMBERED = 2**14


class Rulebook:
    """Threads may share it. A cue or category with no fact is open; others are unknown."""

    def __init__(self, source: OntologyFiles, table: Table, literal: Theory | None = None) -> None:
        self.source = source
        self.table = table
        self.vocabulary = table.theory.vocabulary
        self.rules = tuple(each for each in table.theory.clauses if each.kind == "rule")
        self._literal = literal
        self._exact = [axis.name for axis in table.theory.axes if axis.exact]
        self._table_at = lru_cache(64)(self._table_with)
        self._verdicts: dict[object, Verdict] = {}

    @classmethod
    def open(
        cls,
        files: DomainFiles,
        *,
        rules: Path | None = None,
        reasoner: str = "table",
        content: bytes | None = None,
    ) -> "Rulebook":
        """`rules` replaces the domain's rules file, and `content` that file's saved bytes.

        The `pellet` reasoner reads and keeps no answers: it runs the rules as they are written.
        """
        if reasoner not in REASONERS:
            raise UsageError(f'There is no reasoner "{reasoner}". {suggest(reasoner, REASONERS)}')
        source = OntologyFiles.read(files, rules, content)
        key = kept.key_of(source)
        if reasoner == "table" and (table := kept.find(source, files.root, key)):
            return cls(source, table)
        from hybrid.ontology.knowledge import Knowledge
        from hybrid.reasoning.compiler import compile_theory

        knowledge = Knowledge.load(source)
        theory = compile_theory(knowledge)
        if reasoner == "table":
            return cls(source, kept.new_table(theory, key))
        return cls(source, Table(theory, eager=True), compile_theory(knowledge, literal=True))

    @cached_property
    def sha256(self) -> str:
        """Changes with any of the files that the rules and the vocabulary came from."""
        parts = [*self.source.digests, *self.table.theory.imports.values()]
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()

    def fact(self, name: str, text: str) -> Fact:
        """A fact as a user types it, such as "two", "30%" or "12.5"."""
        return parse_fact(self.vocabulary[name], text)

    def decide(self, facts: Facts) -> Verdict:
        if self._literal:
            return self.decide_many([facts])[0]
        question = self.question(facts)
        if not (question.table.complete or question.is_certain):
            self._prepare([question])
        return self._weighed(question, self._remembered(question))

    def decide_many(self, many: Sequence[Facts]) -> list[Verdict]:
        """As `decide`, with all that is missing asked of Pellet together."""
        questions = [self.question(facts) for facts in many]
        closed = [each for each in questions if self._literal and None not in each.places]
        direct = dict(zip(map(id, closed), self._ask_directly(closed), strict=True))
        self._prepare([q for q in questions if not (id(q) in direct and q.is_certain)])
        return [
            self._weighed(
                q, verdict_of(q, direct[id(q)]) if id(q) in direct else self._remembered(q)
            )
            for q in questions
        ]

    def class_probabilities(
        self, probabilities: Mapping[str, NDArray[np.float64]], fixed: Facts | None = None
    ) -> NDArray[np.float64]:
        """(n, classes) from (n, values) for each fact. `fixed` holds for all n, and overrides.

        A row falls short of one by the probability of no rule or a conflict.
        """
        question = self.question(fixed or {})
        table, weights = question.table, question.weights()
        for n, axis in enumerate(table.theory.axes):
            if axis.name in probabilities and axis.name not in question.facts:
                weights[n] = probabilities[axis.name] @ np.eye(table.shape[n])[list(axis.groups)]
        count = max(map(len, probabilities.values()), default=1)
        return np.ones((count, 1)) * table.probabilities(weights)[:, : table.no_rule]

    def alternatives(self, facts: Facts) -> list[whatif.Alternative]:
        """The smallest changes of facts that alter the verdict, the likeliest first."""
        return whatif.alternatives(self.question(facts))

    def second_look(self, facts: Facts) -> whatif.DoubtfulFact | None:
        """The fact most likely to be wrong in a way that matters, if any is in doubt."""
        return whatif.second_look(self.question(facts))

    def why_not(self, facts: Facts, label: str) -> list[whatif.UnmetRule]:
        """Each rule that gives the class, with the conditions that failed, the nearest first."""
        classes = self.vocabulary.classes
        if label not in classes:
            raise UsageError(f'There is no class "{label}". {suggest(label, classes)}')
        failures = whatif.why_not(self.question(facts), label)
        return failures or [whatif.UnmetRule("", "", {}, f"No rule concludes {label}.")]

    def question(self, facts: Facts) -> Question:
        """The facts, placed in the table that answers for them."""
        numbers = [facts[name].number if name in facts else None for name in self._exact]
        known = any(number is not None for number in numbers)
        return Question.of(self._table_at(tuple(numbers)) if known else self.table, facts)

    def _table_with(self, numbers: tuple[float | None, ...]) -> Table:
        """Arithmetic on a measurement needs its real value, and so a table of its own."""
        by_name, axes = dict(zip(self._exact, numbers, strict=True)), []
        for variable, axis in zip(self.vocabulary.variables, self.table.theory.axes, strict=True):
            if axis.exact and (number := by_name[axis.name]) is not None:
                statements = list(axis.statements)
                group = axis.groups[variable.values.index(variable.value_at(number))]
                statements[group] = (number_statement(axis.exact, number),)
                axis = replace(axis, statements=tuple(statements))
            axes.append(axis)
        return Table(replace(self.table.theory, axes=tuple(axes)))

    def _prepare(self, questions: Sequence[Question]) -> None:
        for table in {each.table for each in questions if not each.table.complete}:
            own = [each for each in questions if each.table is table]
            weights = [
                np.concatenate(axis) for axis in zip(*(q.weights() for q in own), strict=True)
            ]
            table.fill(np.concatenate([*(each.rows for each in own), table.needed(weights)]))

    def _ask_directly(self, questions: Sequence[Question]) -> list[Outcome]:
        if self._literal is None or not questions:
            return []
        return pellet.ask(self._literal, [each.statements(self._literal) for each in questions])

    def _remembered(self, question: Question) -> Verdict:
        key = (
            question.places,
            *[fact.number for fact in question.facts.values() if fact.number is not None],
        )
        if (verdict := self._verdicts.get(key)) is None:
            if len(self._verdicts) > REMEMBERED:
                self._verdicts.clear()
            verdict = self._verdicts[key] = verdict_of(question)
        return verdict

    def _weighed(self, question: Question, verdict: Verdict) -> Verdict:
        if question.is_certain:
            return verdict
        masses = question.table.probabilities(question.weights())[0].tolist()
        chances = {
            name: each for name, each in zip(self.vocabulary.classes, masses, strict=False) if each
        }
        if verdict.label is None:
            return replace(verdict, probabilities=chances)
        chance, likeliest = chances.get(verdict.label, 0.0), max(chances.values(), default=0.0)
        verdict = replace(verdict, probability=chance, probabilities=chances)
        if chance >= likeliest:
            return verdict
        return replace(verdict, status="uncertain", message="Another class is more probable.")
