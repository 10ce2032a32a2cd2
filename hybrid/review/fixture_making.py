"""Turn a reviewed case into a regression fixture."""

from hybrid.core.errors import UsageError
from hybrid.review.decisions import Reviewed
from hybrid.review.session import ReviewSession
from hybrid.workbench.fixtures import add_fixture


def make_fixture(session: ReviewSession, case: Reviewed) -> str:
    """Add the case to its domain's fixtures, and say in a sentence what was done."""
    record = case.corrected
    if not record.facts:
        raise UsageError("This picture gave no facts, so there are no rule firings to keep.")
    if case.label is None:
        raise UsageError("A fixture needs a class to expect. Relabel the case first.")
    domain = session.editable_domain(record.domain)
    # The fixture must hold for the picture that is saved with it, which may be the run's copy.
    source = session.source(case.entry.id)
    given = {
        name: fact for name, fact in record.facts.items() if fact.source in ("user", "measured")
    }
    seen = domain.examine(source, name=record.image, facts=given, region=record.extra.get("region"))
    fixture = add_fixture(domain.files, seen.record, seen.picture, label=case.label)
    message = f'Added the fixture "{fixture.name}" to {fixture.path}.'
    if seen.record.label != case.label:
        message += f" It expects {case.label}, so it fails until the rules or the detector agree."
    return message
