"""A domain's rules, ready to decide. With kept answers this imports no RDF library."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hybrid.core.errors import UsageError, suggest
from hybrid.core.facts import Fact
from hybrid.core.verdict import Status, Step, Verdict
from hybrid.core.workspace import DomainFiles
from hybrid.ontology.source import OntologyFiles
from hybrid.reasoning import answer_cache, pellet, whatif
from hybrid.reasoning.answers import Answers
from hybrid.reasoning.open_facts import OpenVerdict, open_verdict
from hybrid.reasoning.question import Facts, Question, statements
from hybrid.reasoning.theory import Inferred, Theory
from hybrid.reasoning.trace import Argument, argument_of, conclusion
from hybrid.reasoning.values import completed, parse_fact

REASONERS = ("table", "pellet")
REMEMBERED = 2**14


class Rulebook:
    """Threads may share it. A cue or category with no fact is open; others are unknown."""

    def __init__(
        self, source: OntologyFiles, answers: Answers, literal: Theory | None = None
    ) -> None:
        self.source, self.answers, self.theory = source, answers, answers.theory
        self.vocabulary = self.theory.vocabulary
        self.rules = tuple(self.theory.of_kind("rule"))
        self._literal = literal and Answers(literal)
        self._argument = lru_cache(REMEMBERED)(partial(argument_of, self.theory))
        self._open: dict[object, OpenVerdict] = {}

    @classmethod
    def open(
        cls,
        files: DomainFiles,
        *,
        rules: Path | None = None,
        reasoner: str = "table",
        content: bytes | None = None,
        ontology: bytes | None = None,
    ) -> "Rulebook":
        """`rules` replaces the rules file. `content` and `ontology` stand in for saved bytes.

        The `pellet` reasoner reads and keeps no answers: it runs the rules as they are written.
        """
        if reasoner not in REASONERS:
            raise UsageError(f'There is no reasoner "{reasoner}". {suggest(reasoner, REASONERS)}')
        source = OntologyFiles.read(files, rules, content, ontology)
        if reasoner == "table" and (answers := answer_cache.find(source, files.root)):
            return cls(source, answers)
        from hybrid.ontology.knowledge import Knowledge
        from hybrid.reasoning.compiler import compile_theory

        knowledge = Knowledge.load(source)
        theory = compile_theory(knowledge)
        if reasoner == "table":
            return cls(source, answer_cache.cached_answers(theory, source))
        return cls(source, Answers(theory), compile_theory(knowledge, literal=True))

    @cached_property
    def sha256(self) -> str:
        """Changes with any of the files that the rules and the vocabulary came from."""
        parts = [*self.source.digests, *self.theory.imports.values()]
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()

    def fact(self, name: str, text: str) -> Fact:
        """A fact as a user types it, such as "two", "30%" or "12.5"."""
        return parse_fact(self.vocabulary[name], text)

    def complete(self, facts: Facts) -> dict[str, Fact]:
        """The facts as the rules get them, and so as a record should show them."""
        return completed(self.vocabulary, facts)

    def decide(self, facts: Facts) -> Verdict:
        """The verdict on one image's facts, with its trace and the probability of each class."""
        return self.decide_many([facts])[0]

    def decide_many(self, many: Sequence[Facts]) -> list[Verdict]:
        """As `decide`, with all that is missing asked of Pellet together."""
        return self.decide_completed(list(map(self.complete, many)))

    def decide_completed(self, many: Sequence[Facts]) -> list[Verdict]:
        """As `decide_many`, of facts that `complete` gave."""
        questions = list(map(self.answers.question, many))
        direct = self._ask_directly(questions)
        pairs = list(zip(questions, direct, strict=True))
        self._prepare(
            [question for question, found in pairs if not (found and question.is_certain)]
        )
        return [
            self._weighed(question, self._verdict(question, found)) for question, found in pairs
        ]

    def results(self, facts: Facts) -> frozenset[str]:
        """Each class, `no_rule` or `conflict` that some value of the open facts gives."""
        return self._open_verdict(self._question(facts)).results

    def class_probabilities(
        self, probabilities: Mapping[str, NDArray[np.float64]], fixed: Facts | None = None
    ) -> NDArray[np.float64]:
        """(n, classes) from (n, values) for each fact. `fixed` holds for all n, and overrides.

        A row falls short of one by the probability of no rule or a conflict.
        """
        question, space = self._question(fixed or {}), self.answers.space
        count = max(map(len, probabilities.values()), default=1)
        weights, offsets = question.weights().repeat(count, axis=0), [0, *accumulate(space.sizes)]
        for name, own in probabilities.items():
            if name in space.places and name not in (fixed or {}):
                axis = space.places[name]
                weights[:, offsets[axis] : offsets[axis + 1]] = 0.0
                weights[:, offsets[axis] : offsets[axis] + own.shape[1]] = own
        return self.answers.probabilities(weights, question.exact)[
            :, : len(self.vocabulary.classes)
        ]

    def alternatives(self, facts: Facts) -> list[whatif.Alternative]:
        """The smallest changes of facts that alter the verdict, the likeliest first."""
        return whatif.alternatives(self.answers, self._question(facts))

    def second_look(self, facts: Facts) -> whatif.DoubtfulFact | None:
        """The fact most likely to be wrong in a way that matters, if any is in doubt."""
        return whatif.second_look(self.answers, self._question(facts))

    def why_not(self, facts: Facts, label: str) -> list[whatif.UnmetRule]:
        """Each rule that gives the class, with the conditions that failed, the nearest first."""
        classes = self.vocabulary.classes
        if label not in classes:
            raise UsageError(f'There is no class "{label}". {suggest(label, classes)}')
        unmet = whatif.why_not(self.answers, self._question(facts), label)
        return unmet or [whatif.UnmetRule("", "", {}, f"No rule concludes {label}.")]

    def _question(self, facts: Facts) -> Question:
        return self.answers.question(self.complete(facts))

    def _ask_directly(self, questions: Sequence[Question]) -> list[Inferred | None]:
        """With the `pellet` reasoner, its own answer for each image that has no open fact."""
        literal = self._literal
        closed = [each for each in questions if None not in each.places] if literal else []
        if not (literal and closed):
            return [None] * len(questions)
        told = [told_literally(literal, each.facts) for each in closed]
        found = iter(pellet.ask(literal.theory, told))
        return [None if None in each.places else next(found) for each in questions]

    def _prepare(self, questions: Sequence[Question]) -> None:
        answers = self.answers
        if questions and not answers.composition:
            cases = [case for q in questions for case in answers.cases(q.choices, q.exact)]
            for question in (each for each in questions if not each.is_certain):
                cases += answers.weighed_cases(question.scenarios()[1], question.exact)
            answers.inferred(cases)

    def _open_verdict(self, question: Question) -> OpenVerdict:
        if len(self._open) > REMEMBERED:
            self._open = {}
        if (found := self._open.get(key := (question.places, question.exact))) is None:
            found = self._open[key] = open_verdict(self.answers, question)
        return found

    def _verdict(self, question: Question, inferred: Inferred | None) -> Verdict:
        """The verdict if the facts are as shown."""
        left_out = [name for name, n in question.space.places.items() if question.places[n] is None]
        if left_out and (found := self._open_verdict(question)).matter:
            agreed = _steps(self._argument(found.agreed), question)
            steps = tuple(replace(each, decisive=False) for each in agreed)
            message = (
                f"The verdict depends on facts that were left out. Give {', '.join(found.matter)}."
            )
            return Verdict(None, "no_rule", trace=steps, message=message)
        inferred = inferred or self.answers.inferred([(question.cell, question.exact)])[0]
        argument = self._argument(inferred)
        label, steps = argument.result, _steps(argument, question)
        verdict = Verdict(
            None, "no_rule", trace=steps, doubts=argument.doubts, values=argument.values
        )
        if label == "no_rule":
            message = "No rule gives a class for these facts. `hybrid rules check` lists the gaps."
            return replace(verdict, message=message)
        if label == "conflict":
            message = f"The rules disagree: {argument.disagreement}."
            return replace(verdict, status="conflict", message=message)
        note = " ".join(each.message for each in argument.doubts)
        read = (name for name in left_out if any(name in step.bindings for step in steps))
        if not note and (assumed := " ".join(f"{name}={question.shown(name)}" for name in read)):
            note = f"What was left out cannot change this. The trace is for {assumed}."
        status: Status = "uncertain" if argument.doubts else "decided"
        return Verdict(
            label, status, 1.0, {label: 1.0}, steps, note or None, argument.doubts, argument.values
        )

    def _weighed(self, question: Question, verdict: Verdict) -> Verdict:
        if question.is_certain:
            return verdict
        shares, weights = question.scenarios()
        masses = (shares @ self.answers.probabilities(weights, question.exact)).tolist()
        pairs = zip(self.vocabulary.classes, masses, strict=False)
        chances = {name: min(each, 1.0) for name, each in pairs if each}
        chance = chances.get(verdict.label, 0.0) if verdict.label else None
        return replace(verdict, probability=chance, probabilities=chances)


def told_literally(literal: Answers, facts: Facts) -> list[str]:
    """Every fact as a statement, with its real number, for the theory that takes no shortcut."""
    unbinned = completed(literal.theory.vocabulary, facts)
    question = literal.question(unbinned)
    return statements(literal.space, question.places, question.exact)


def _steps(argument: Argument, question: Question) -> tuple[Step, ...]:
    return tuple(
        [
            Step(
                each.name,
                each.swrl,
                each.comment,
                {name: question.shown(name) for name in each.reads},
                conclusion(each),
                decisive,
            )
            for each, decisive in zip(argument.clauses, argument.decisive, strict=True)
        ]
    )
