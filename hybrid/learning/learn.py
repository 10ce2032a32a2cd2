"""`hybrid.learn`: from a reviewed run to a better model, or to the reason why there is none."""

from collections.abc import Collection, Mapping
from contextlib import nullcontext
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any

from hybrid.authoring.run_workspace import editable_run_domain, run_domain, workspace_of
from hybrid.classification.domain import Domain
from hybrid.core.cache import locked
from hybrid.core.errors import HybridError, UsageError, suggest
from hybrid.core.files import PathLike
from hybrid.core.workspace import BUILT_IN
from hybrid.learning import model_history
from hybrid.learning.model_history import Lineage, kept_model, lineage_of, name_of
from hybrid.learning.report import Learnt, fixture_changes
from hybrid.learning.reviewed import MOST_UNREVIEWED, reviewed_lessons, tally
from hybrid.perception.detector import Detector
from hybrid.runs import Run
from hybrid.runs.outlines import outline_folder
from hybrid.training.adaptation.correction import Correction
from hybrid.training.adaptation.lessons import LabelledLook
from hybrid.training.adaptation.rehearsal import Rehearsal, rehearsal_of
from hybrid.training.adaptation.trials import (
    FOLDS,
    MOST_LESSONS,
    Part,
    Trials,
    TriedCorrection,
    folds,
)
from hybrid.training.trained import Progress

Lessons = Mapping[str, LabelledLook]

PARTS: Mapping[Part, str] = {"facts": "classes, facts and outlines", "contacts": "contacts"}


def learn(
    run: Run | PathLike,
    *,
    domain: str | None = None,
    workspace: PathLike | None = None,
    undo: bool = False,
    progress: Progress = lambda _: nullcontext(lambda *_: None),
) -> Learnt:
    """Teach a run's detector what its reviewers said. It is replaced only by a better one.

    A built-in domain is first copied to `workspace`, or else into the run. `undo` puts back the
    model from before the last learning instead.
    """
    with nullcontext(run) if isinstance(run, Run) else Run.open(run) as opened:
        name, root = _domain_name(opened, domain), _workspace(opened, workspace)
        with locked(run_domain(opened, name, root).model):
            found = run_domain(opened, name, root)
            if not undo:
                return _learn(opened, found, root, progress)
            model_history.put_back(found)
            return Learnt(name, found.model, True, f"Put back the earlier model of {name}.")


def _learn(run: Run, domain: Domain, workspace: Path, progress: Progress) -> Learnt:
    if domain.origin["model"] and domain.model.is_relative_to(BUILT_IN / "detectors"):
        raise UsageError(f"{domain.model} is built in. Make the run again without --model.")
    with progress("Reading the reviews") as report:
        said = reviewed_lessons(run, domain, report)
    current, lineage = domain.detector, lineage_of(domain.detector)
    # All is learnt anew on the model from before any learning, so corrections do not pile up.
    base = kept_model(domain, lineage.base)
    earlier = model_history.kept_lessons(domain, said.left_out) if base else {}
    others = {key: each for key, each in earlier.items() if each.source not in said.sources}
    lessons = dict(islice((said.lessons | others).items(), MOST_LESSONS + MOST_UNREVIEWED))
    new = {key: each for key, each in lessons.items() if key not in earlier}
    result = Learnt(
        domain.name, domain.model, False, "", tally(new.values()), left_out=said.left_out
    )
    if not any(result.lessons.values()):
        return replace(result, message="There is nothing new to learn, so the model stays.")

    first = Detector(base, domain.vocabulary) if base else current
    trials = Trials(first, current, domain.rulebook, lambda: _rehearsal(domain, lessons.values()))
    tried = {part: it for part in PARTS if (it := _tried(trials, part, lessons, new, progress))}
    objections = [
        f"It did not learn the {PARTS[part]}: {each.objection}."
        for part, each in tried.items()
        if each.objection
    ]
    result = replace(result, scores=[it for each in tried.values() for it in each.scores.values()])
    if len(objections) == len(tried):
        return replace(result, message=" ".join(["The model stays as it was.", *objections]))

    corrections, tuning, learnt = list[Correction](), dict[str, Any](), dict[str, LabelledLook]()
    for part in PARTS:
        own = _of_part(lessons, part)
        if (trial := tried.get(part)) and not trial.objection:
            corrections += trial.corrections
            tuning[part] = trial.tuning
            learnt |= own
        elif part in lineage.tuning:  # its new lessons are tried again with the next ones
            own = {key: each for key, each in own.items() if key in earlier}
            if _judged(own, part):
                tuning[part] = lineage.tuning[part]
                corrections += trials.corrections(part, [*own.values()], **tuning[part])
                learnt |= own
    lineage = Lineage(name_of(first), name_of(current), list(learnt), tuning)
    pictures = sorted({*current.settings.training.get("trained_on", ()), *said.pictures})
    model = trials.model(corrections, {model_history.NOTE: asdict(lineage), "trained_on": pictures})
    with progress("Running the fixtures"):
        changes = fixture_changes(domain, model)
    domain = editable_run_domain(run, domain.name, workspace, copy=not domain.origin["model"])
    model_history.install(domain, model, lineage, learnt)
    message = " ".join(["The new model is now in use.", *objections])
    return replace(result, model=domain.model, replaced=True, message=message, fixtures=changes)


def _tried(
    trials: Trials, part: Part, lessons: Lessons, new: Lessons, progress: Progress
) -> TriedCorrection | None:
    """None if nothing new was said of this part."""
    if not (fresh := _judged(new, part)):
        return None
    if not (tested := folds(fresh)):
        return TriedCorrection((), {}, {}, f"it takes {FOLDS} new reviews to test what they teach")
    with progress(f"Learning the {PARTS[part]}") as report:
        attempt = trials.of_facts if part == "facts" else trials.of_contacts
        return attempt([*_of_part(lessons, part).values()], tested, report)


def _of_part(lessons: Lessons, part: Part) -> dict[str, LabelledLook]:
    return {
        key: each
        for key, each in lessons.items()
        if (each.teaches_facts if part == "facts" else each.strength is not None)
    }


def _judged(lessons: Lessons, part: Part) -> list[LabelledLook]:
    """Not the weak sightings, which are there only to stay weak."""
    own = _of_part(lessons, part).values()
    return [each for each in own if part == "facts" or each.is_contact is not None]


def _rehearsal(domain: Domain, lessons: Collection[LabelledLook]) -> Rehearsal:
    """With the sightings that are no contacts, lest they be named like those that are."""
    rehearsal = rehearsal_of(domain.files, domain.detector)
    others = [each for each in lessons if not (each.is_contact or each.teaches_facts)]
    others = [each for each in others if each.strength is not None]
    return Rehearsal([*rehearsal.practised, *others[::2]], rehearsal.checked, others)


def _workspace(run: Run, workspace: PathLike | None) -> Path:
    """A workspace that is named need not exist yet."""
    if workspace is not None and not (Path(workspace).exists() and any(Path(workspace).iterdir())):
        return Path(workspace).resolve()
    return workspace_of(run, None if workspace is None else Path(workspace))


def _domain_name(run: Run, name: str | None) -> str:
    """The one that was named, or else the only one of which people have said anything."""
    names = sorted(run.domains())
    if name is not None:
        if found := [each for each in names if each.casefold() == name.casefold()]:
            return found[0]
        raise UsageError(f'This run has no domain "{name}". {suggest(name, names)}')
    sql = "SELECT DISTINCT domain FROM records WHERE id IN (SELECT record FROM reviews)"
    spoken = {each for (each,) in run.query(sql)}
    spoken |= {each for each in names if any(outline_folder(run, each).glob("*.json"))}
    if not spoken:
        raise HybridError(
            f"{run.folder}: nobody has reviewed this run, so there is nothing to learn. Open it "
            "with `hybrid review`."
        )
    if len(spoken) > 1:
        raise UsageError(
            f"People reviewed {' and '.join(sorted(spoken))}. Choose one with --domain."
        )
    return str(spoken.pop())
