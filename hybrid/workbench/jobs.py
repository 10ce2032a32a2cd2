"""Check and edit a domain's rules and vocabulary. The `hybrid rules` commands call these."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from hybrid.classification.domain import Domain
from hybrid.classification.loading import DomainLike, as_domain
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.files import PathLike
from hybrid.core.workspace import DomainFiles
from hybrid.ontology.loader import read_document
from hybrid.ontology.rule import local_name
from hybrid.ontology.swrl_text import format_rules
from hybrid.ontology.terms import NewTerm, TermKind
from hybrid.workbench.check import CheckReport, check
from hybrid.workbench.choice import domain_for, require_editable
from hybrid.workbench.draft import RuleDraft
from hybrid.workbench.edit import EditEffect, apply_edit

Names = Iterable[str] | str


def check_rules(
    domain: DomainLike = None,
    *,
    workspace: PathLike | None = None,
    rules: PathLike | None = None,
    keep: bool = False,
) -> CheckReport:
    """Find conflicts, gaps and mistakes. `keep` stores Pellet's answers in the workspace."""
    files, path = _located(domain, workspace, rules)
    if keep and path:
        raise UsageError("Only a domain's own answers are kept. Leave out --rules, or --keep.")
    return check(files, rules=path, keep=keep)


def edit_rules(
    domain: DomainLike = None,
    *,
    workspace: PathLike | None = None,
    rules: PathLike | None = None,
    add: Iterable[PathLike] | PathLike = (),
    replace: bool = False,
    remove: Names = (),
    enable: Names = (),
    disable: Names = (),
    new_classes: Names = (),
    overrides: Mapping[str, Names] | None = None,
    remove_overrides: Mapping[str, Names] | None = None,
) -> EditEffect:
    """Make all these changes as one edit, and say what it does.

    `add` holds rules as text, or .swrl files. With `replace`, each takes the place of the rule that
    has its name, if there is one. `overrides` gives the verdicts that each class overrides.
    """
    files, path = _located(domain, workspace, rules)
    require_editable(files, _path(workspace), rules=path, vocabulary=bool(new_classes))
    texts, pairs = list[str](), _pairs(overrides)
    for each in [add] if isinstance(add, str | Path) else add:  # type: ignore[union-attr]
        if str(each).lower().endswith(".swrl") and "(?" not in str(each):
            document = read_document(Path(each))
            texts += format_rules(rule for rule in document.rules if rule.enabled).splitlines()
            pairs += [(local_name(a), local_name(b)) for a, b in document.overrides]
            if not (texts or pairs):
                raise HybridError(f"{each} has no rule that is switched on, so nothing was added.")
        else:
            texts.append(str(each))

    def change(draft: RuleDraft) -> RuleDraft:
        for name in _listed(new_classes):
            draft = draft.define(NewTerm("class", name))
        for name in _listed(remove):
            draft = draft.remove(name)
        for text in texts:
            draft = draft.add(text, overwrite=replace)
        for names, on in (enable, True), (disable, False):
            for name in _listed(names):
                draft = draft.switch(name, on)
        return draft.override(_pairs(remove_overrides), on=False).override(pairs)

    return apply_edit(files, path, change)


def define(
    domain: DomainLike,
    kind: TermKind,
    name: str,
    *values: str | float,
    workspace: PathLike | None = None,
    rules: PathLike | None = None,
    comment: str = "",
    unit: str = "",
    measured_by: str = "",
    measured_on: str = "",
) -> EditEffect:
    """Give a domain a class, a measurement or context with its values, or move a cue's cut."""
    files, path = _located(domain, workspace, rules)
    require_editable(files, _path(workspace), rules=path, vocabulary=True)
    term = NewTerm(kind, name, tuple(map(str, values)), comment, unit, measured_by, measured_on)
    return apply_edit(files, path, lambda draft: draft.define(term))


def _located(
    domain: DomainLike, workspace: PathLike | None, rules: PathLike | None
) -> tuple[DomainFiles, Path | None]:
    if isinstance(domain, Domain):
        return domain.files, _path(rules or domain.origin["rules"])
    if domain is None:
        return domain_for(None, _path(workspace), _path(rules)), _path(rules)
    return as_domain(domain, workspace).files, _path(rules)


def _path(given: PathLike | None) -> Path | None:
    return None if given is None else Path(given)


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _pairs(overrides: Mapping[str, Names] | None) -> list[tuple[str, str]]:
    return [(name, each) for name, losers in (overrides or {}).items() for each in _listed(losers)]
