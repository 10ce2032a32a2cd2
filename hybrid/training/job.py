"""Training as users call it: from a domain's name to its new model. Keras is imported last."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from hybrid.classification.domain import Domain
from hybrid.classification.loading import DomainLike, as_domain
from hybrid.core.errors import HybridError, UsageError, require_extra
from hybrid.core.facts import Vocabulary
from hybrid.core.files import PathLike, as_paths
from hybrid.core.workspace import BUILT_IN
from hybrid.ontology.cuts import set_first_cut
from hybrid.training.adaptation import class_folders
from hybrid.training.plan import Plan, make_plan
from hybrid.training.recipe import read_recipe
from hybrid.training.trained import Progress, Trained

log = logging.getLogger(__name__)


def train(
    domain: DomainLike = None,
    *,
    workspace: PathLike | None = None,
    out: PathLike | None = None,
    progress: Progress = lambda _: nullcontext(lambda *_: None),
    **options: Any,
) -> Trained:
    """Train a domain's detector, in place of its own unless `out` names another folder.

    `recipe` names another recipe and `data` other images. Any other option, such as `steps=200`,
    changes that setting of the recipe, as does `settings={"split.by": "random"}`.
    """
    opened = as_domain(domain, workspace)
    if opened.files.root == BUILT_IN and not (out or (domain and Path.cwd() == BUILT_IN)):
        raise UsageError(
            f"{opened.name} is built in, and training would replace its model. Give --workspace "
            f"or --out, or copy it with `hybrid new NAME --from {opened.name}`."
        )
    plan = plan_training(opened, **options)
    for line in plan.summary.lines() if plan.recipe.data else ():
        log.info(line)
    trained = _trainer(plan, opened)(plan, Path(out or opened.files.detector), progress=progress)
    _move_cuts(opened, plan.vocabulary)
    opened.close_detector()
    return trained


def plan_training(
    domain: Domain,
    *,
    recipe: PathLike | None = None,
    data: Iterable[PathLike] | PathLike = (),
    settings: Mapping[str, Any] | None = None,
    **named: Any,
) -> Plan:
    """What `train` would do, with a report on the labels."""
    changes = dict(settings or {})
    changes |= {name: _resolved(value) for name, value in named.items() if value is not None}
    if paths := as_paths(data):
        changes |= {"data": [{"path": _resolved(path)} for path in paths], "simulated": []}
    if domain.files.root == BUILT_IN:
        changes["keep_cuts"] = True
    written = read_recipe(Path(recipe or domain.files.recipe), changes)
    return make_plan(written, domain.rulebook, domain.files.root)


def _trainer(plan: Plan, domain: Domain) -> Callable[..., Trained]:
    if start := class_folders.start_to_adapt(plan):
        return partial(class_folders.train, start=start, rulebook=domain.rulebook)
    if plan.recipe.architecture == "linear":
        from hybrid.training.linear.train import train as follow
    else:
        require_extra("train", "keras", "tf2onnx")
        _load_keras_quietly()
        from hybrid.training.train import train as follow
    return follow


def _move_cuts(domain: Domain, fitted: Vocabulary) -> None:
    """The ontology is the one place for cuts, so those that the labels call for go there."""
    before = domain.vocabulary
    del domain.rulebook  # so that it is read again
    for cue in fitted.of_kind("cue"):
        if (old := before[cue.name].cuts[0]) != cue.cuts[0]:
            try:
                set_first_cut(domain.files.ontology, cue.name, cue.cuts[0])
            except HybridError as error:
                log.warning("Some drawn %s is level zero. %s", cue.name, error)
            else:
                log.info(
                    f"Level one of {cue.name} now starts at {100 * cue.cuts[0]:g}% of a picture, "
                    f"not {100 * old:g}%, so that all that was drawn counts."
                )


def _resolved(value: Any) -> Any:
    """A file is named from the current folder, where a recipe's own start at the workspace."""
    is_file = isinstance(value, Path) or str(value).endswith((".npz", ".safetensors", ".h5"))
    return str(Path(value).resolve()) if is_file else value


def _load_keras_quietly() -> None:
    """TensorFlow's C++ logs to the terminal as it loads, whatever its log level."""
    terminal = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            import_module("keras")
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
