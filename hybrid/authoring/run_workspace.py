"""The domains of a run, and the workspace in which people's changes to them are kept."""

from pathlib import Path

from hybrid.authoring.new import copy_of
from hybrid.classification.domain import Domain
from hybrid.classification.loading import load
from hybrid.core.workspace import BUILT_IN, domains_in, own_domains
from hybrid.runs import Run
from hybrid.runs.origin import RUN_WORKSPACE


def workspace_of(run: Run, workspace: Path | None = None) -> Path:
    """Where a built-in domain is copied to before it is changed."""
    noted = run.about.get("workspace")
    own = own_domains(workspace or (Path(noted) if noted else None))
    return next((files.root for files in own.values()), run.folder / RUN_WORKSPACE)


def run_domain(run: Run, name: str, workspace: Path) -> Domain:
    """The domain as the run uses it. None of its files is read yet."""
    about = run.about
    replaced = about if name == about.get("domain") else {}
    rules, model = replaced.get("rules"), replaced.get("model")
    own = workspace if domains_in(workspace) else None
    return load(name, workspace=own, rules=rules, model=model).for_run(run.folder)


def editable_run_domain(run: Run, name: str, workspace: Path, *, copy: bool = True) -> Domain:
    """The domain in a workspace, from which later commands on this run use it."""
    domain = run_domain(run, name, workspace)
    if copy and domain.files.root == BUILT_IN:
        copy_of(name, name, workspace)
        domain = run_domain(run, name, workspace)
    if domain.files.root != BUILT_IN:
        run.note({"edited_rules": domain.files.rules})
    return domain
