"""A reviewer's word that a picture belongs to another domain. It outlives reruns."""

from dataclasses import replace

from hybrid.classification.choice import RunPreference
from hybrid.classification.classifier import Classifier
from hybrid.classification.deciding import decide
from hybrid.classification.observing import observe
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.record import Record
from hybrid.runs import Run
from hybrid.runs.reviews import add_review, reviews_of, undo

MOVES = "moved_pictures"  # the run's note of them


def preference_of(run: Run) -> RunPreference:
    """The run's own domains, and where reviewers have moved its pictures."""
    return RunPreference(run.domains(), run.about.get(MOVES, {}))


def move_picture(run: Run, id: int, domain: Classifier, *, reviewer: str) -> Record:
    """Classify a record's picture in another domain, even if that domain's gate would refuse it.

    Decisions in the first domain's words are taken back, and stay in the record's history.
    """
    before = run.entry(id).record
    source, digest = run.original(id) or run.picture(id), before.provenance["image_sha256"]
    if run.about.get("kind") != "classify" or not (source and digest):
        raise UsageError("Only a picture of a `hybrid classify` run can change its domain.")
    if before.domain == domain.name:
        raise UsageError(f"This picture is in the {domain.name} domain already.")
    region = before.extra.get("region")
    seen = observe(domain.detector, source, name=before.image, region=region, vouched=True)
    if seen.failure and seen.failure.status == "error":
        raise HybridError(seen.failure.message)
    seen = replace(seen, provenance={**seen.provenance, "image_sha256": digest})
    (record,) = decide(domain.rulebook, [seen])
    with run.transaction():
        for review in reviews_of(run, id):
            if review.action != "comment":
                undo(run, review.id)
        run.note({MOVES: {**preference_of(run).moved, digest: domain.name}})
        run.update(id, record)
        said = f"Moved from the {before.domain} domain to the {domain.name} domain."
        add_review(run, id, reviewer=reviewer, action="comment", comment=said)
    return record
