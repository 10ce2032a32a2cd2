"""Opening domains: the one that the user names, or those to try when none is named."""

from collections.abc import Collection, Iterable
from pathlib import Path

from hybrid.classification.domain import Domain
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.files import PathLike
from hybrid.core.text import read_toml
from hybrid.core.workspace import (
    BUILT_IN,
    DomainFiles,
    domains_in,
    find_domain,
    is_workspace,
    own_domains,
)

DomainLike = Domain | PathLike | None


def load(
    name: str | None = None,
    *,
    workspace: PathLike | None = None,
    rules: PathLike | None = None,
    reasoner: str = "table",
    model: PathLike | None = None,
) -> Domain:
    """Open a domain; without a name, the default one. Its model is read on first use.

    `rules` is an ontology or .swrl file, and `model` an ONNX file, to use in place of its own.
    `reasoner="pellet"` asks Pellet afresh for each verdict instead of using its kept answers.
    """
    root = _path(workspace)
    files = default_domain(root) if name is None else find_domain(name, root)
    return Domain(files, rules=_path(rules), reasoner=reasoner, model=_path(model))


def as_domain(domain: DomainLike, workspace: PathLike | None = None) -> Domain:
    """A domain that is open already, a domain's name, or the folder of a workspace."""
    if isinstance(domain, Domain):
        return domain
    name = None if domain is None else str(domain)
    known = domains_in(BUILT_IN) | own_domains(_path(workspace))
    if name and name not in known and is_workspace(Path(name)):
        return load(workspace=name)
    return load(name, workspace=workspace)


def default_domain(workspace: Path | None = None) -> DomainFiles:
    return default_domains(workspace)[0]


def default_domains(workspace: Path | None = None) -> list[DomainFiles]:
    """A workspace's only domain, else those that detectors/defaults.toml lists, in its order."""
    own = own_domains(workspace)
    if len(own) == 1:
        return list(own.values())
    listed = next((names for files in own.values() if (names := _listed(files.root))), None)
    if listed is None:
        listed = _listed(BUILT_IN)
        if not set(own) <= set(listed):
            raise UsageError(
                f"This workspace has several domains ({', '.join(own)}). Choose one with --domain."
            )
    return [find_domain(name, workspace) for name in listed]


def candidates(
    name: str | None,
    *,
    workspace: Path | None = None,
    rules: Path | None = None,
    reasoner: str = "table",
    model: Path | None = None,
    facts: Iterable[str] = (),
    classes: Iterable[str] = (),
    run: Path | None = None,
) -> list[Domain]:
    """The domains to try on an image, less those that the user's rules or names do not fit."""
    if name is not None or model is not None:
        named = load(name, workspace=workspace, rules=rules, reasoner=reasoner, model=model)
        return [named.for_run(run)]
    fitting, misfits = [], []
    for files in _usual_for(run, workspace):
        try:
            domain = Domain(files, rules=rules, reasoner=reasoner).for_run(run)
            if rules or facts or classes:
                domain.check_names(facts, classes)
            fitting.append(domain)
        except HybridError as error:
            misfits.append(error)
    if not fitting:
        if len(misfits) > 1:
            misfits[0].args = (f"{misfits[0]}\nTo use another domain, name it with --domain.",)
        raise misfits[0]
    return [domain for domain in fitting if domain.files.model.is_file()] or fitting


def listed_with(names: Collection[str], workspace: Path | None = None) -> list[str]:
    """These domains and, if a defaults.toml lists them all, the others that it lists."""
    lists = (_listed(root) for root in (workspace, BUILT_IN) if root)
    return next((listed for listed in lists if set(names) <= set(listed)), list(names))


def _usual_for(run: Path | None, workspace: Path | None) -> list[DomainFiles]:
    """The default domains, unless the run holds another one's records."""
    if run is None or workspace is not None or own_domains():
        return default_domains(workspace)
    from hybrid.classification.run_domains import domains_of_run

    usual, own = default_domains(), domains_of_run(run)
    return usual if {each.name for each in own} <= {each.name for each in usual} else own


def _listed(root: Path) -> list[str]:
    path = root / "detectors" / "defaults.toml"
    if not path.is_file():
        return []
    names = read_toml(path).get("domains")
    if not isinstance(names, str | list):
        raise HybridError(f'{path}: it needs one line such as domains = ["a", "b"].')
    return [names] if isinstance(names, str) else [str(name) for name in names]


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)
