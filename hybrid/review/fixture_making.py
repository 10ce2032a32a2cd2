"""Turn a reviewed case into a regression fixture."""

from hybrid.core.errors import UsageError
from hybrid.core.shell import typed
from hybrid.review.session import ReviewSession
from hybrid.runs import Entry
from hybrid.workbench.fixtures import add_fixture


def make_fixture(session: ReviewSession, entry: Entry) -> str:
    """Add the case to its domain's fixtures, and say in a sentence what was done."""
    record, label = entry.corrected, entry.current.label
    if not record.facts:
        raise UsageError("This picture gave no facts, so there are no rule firings to keep.")
    if label is None:
        raise UsageError("A fixture needs a class to expect. Relabel the case first.")
    domain = session.editable_domain(record.domain)
    # The fixture must hold for the picture that is saved with it, which may be the run's copy.
    source = session.source(entry.id)
    # A survey's contact was measured with a scale and neighbours that its picture alone lacks.
    sources = ("user", "measured") if entry.is_contact else ("user",)
    given = {
        name: fact.value if fact.number is None else fact.number
        for name, fact in record.facts.items()
        if fact.source in sources
    }
    seen = domain.examine(source, name=record.image, facts=given, region=record.extra.get("region"))
    fixture = add_fixture(domain.files, seen.record, seen.picture, label=label)
    command = typed("test", "--workspace", domain.files.root)
    message = f'Added the fixture "{fixture.name}", which `{command}` runs.'
    if seen.record.label != label:
        message += f" It expects {label}, so it fails until the rules or the detector agree."
    return message
