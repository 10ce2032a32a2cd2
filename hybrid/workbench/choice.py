"""Which domain a rules file is for."""

import re
from pathlib import Path
from urllib.parse import quote

from hybrid.classification.domain import Domain
from hybrid.classification.loading import default_domain
from hybrid.core.errors import UsageError
from hybrid.core.workspace import (
    BUILT_IN,
    DomainFiles,
    domains_in,
    find_domain,
    is_workspace,
    own_domains,
)
from hybrid.ontology.rule import HOST, HYBRID
from hybrid.ontology.source import read_source


def domain_for(name: str | None, workspace: Path | None, rules: Path | None = None) -> DomainFiles:
    """The named domain; else the one that holds the file, or that it imports or reads most like."""
    if name is not None:
        return find_domain(name, workspace)
    if rules is None:
        return default_domain(workspace)
    if home := domain_of_file(rules):
        return home
    content = read_source(rules)
    own = own_domains(workspace)
    domains = (own | domains_in(BUILT_IN) | own).values()  # of two that fit alike, the user's
    words = set(re.findall(rb"\w+", content))

    def fit(files: DomainFiles) -> tuple[bool, int]:
        imported = re.search(
            rf"{HOST}ontology/{re.escape(quote(files.name))}[\"<>]".encode(), content
        )
        vocabulary = read_source(files.ontology) if files.ontology.is_file() else b""
        terms = set(re.findall(rb'(?:%b|"#|&\w+;|\s:)(\w+)' % HYBRID.encode(), vocabulary))
        return bool(imported), len(words & terms)

    best = max(domains, key=fit)
    return best if any(fit(best)) else default_domain(workspace)


def require_editable(
    files: DomainFiles, workspace: Path | None, *, rules: Path | None, vocabulary: bool
) -> None:
    """A built-in domain's own rules and vocabulary are edited only from inside a checkout."""
    own_file = rules is None or vocabulary
    if own_file and files.root == BUILT_IN != (workspace or Path.cwd()).resolve():
        raise UsageError(
            "Built-in domains are not edited. Name your own with --workspace, or make a copy with "
            f"`hybrid new NAME --from {files.name}`."
        )


def domain_of_file(rules: Path) -> DomainFiles | None:
    """The domain whose own rules file this is, in whichever workspace it lies."""
    path = rules.resolve()
    homes = domains_in(path.parent.parent).values() if is_workspace(path.parent.parent) else ()
    return next((each for each in homes if each.rules == path), None)


def side(given: str, name: str | None, workspace: Path | None) -> Domain:
    """One side of a comparison, from a rules file, a domain's name or a workspace."""
    path = Path(given)
    if is_workspace(path) and given not in domains_in(BUILT_IN) | own_domains(workspace):
        return Domain(domains_in(path.resolve()).get(path.name) or domain_for(name, path))
    if not (path.is_file() or path.suffix):
        return Domain(find_domain(given, workspace))
    # A workspace's own file is read with that workspace's cuts, whatever domain was named.
    return Domain(domain_of_file(path) or domain_for(name, workspace, path), rules=path)
