"""The edits that were made to a domain's files in the app. Each can be undone, the last first."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from hybrid.classification.domain import Domain
from hybrid.core.cache import locked
from hybrid.core.errors import UsageError
from hybrid.core.files import write
from hybrid.core.workspace import BUILT_IN
from hybrid.ontology.source import digest, read_source
from hybrid.review.session import ReviewSession, domain_files
from hybrid.runs import Run
from hybrid.runs.reviews import now
from hybrid.workbench.draft import ChangedMeanwhile

FORMAT = 1
SCHEMA = (
    """CREATE TABLE rule_edits (
        id INTEGER PRIMARY KEY AUTOINCREMENT, domain TEXT NOT NULL, reviewer TEXT NOT NULL,
        time TEXT NOT NULL, summary TEXT NOT NULL, old TEXT NOT NULL, new TEXT NOT NULL,
        undone TEXT, undone_by TEXT)""",
    """CREATE TABLE rule_edit_files (
        edit INTEGER NOT NULL REFERENCES rule_edits, role TEXT NOT NULL,
        before BLOB NOT NULL, after_sha256 TEXT NOT NULL, PRIMARY KEY (edit, role))""",
)


@dataclass(frozen=True)
class PastEdit:
    """`old` and `new` are the rule's text; one is empty if the rule was added or removed."""

    id: int
    domain: str
    reviewer: str
    time: str
    summary: str  # such as "changed the rule wreck"
    old: str
    new: str
    undone: str | None
    undone_by: str | None


def past_edits(run: Run, domain: str) -> list[PastEdit]:
    """Newest first, with those that were undone."""
    run.extend("rule_edits", FORMAT, SCHEMA)
    rows = run.query("SELECT * FROM rule_edits WHERE domain = ? ORDER BY id DESC", (domain,))
    return [PastEdit(*row) for row in rows]


@contextmanager
def recorded_edit(
    session: ReviewSession,
    name: str,
    reviewer: str,
    summary: str,
    old: str = "",
    new: str = "",
    *,
    rules_only: bool = True,
) -> Iterator[Domain]:
    """Yield the domain in a place where it may be changed, and keep what the block does to it."""
    with session.editing:
        domain = session.editable_domain(name, rules_only=rules_only)
        before = _contents(domain)
        yield domain
        changed = {role: it for role, it in _contents(domain).items() if it != before[role]}
        if not changed:
            return
        session.run.extend("rule_edits", FORMAT, SCHEMA)
        with session.run.transaction() as db:
            row = name, session.signature(reviewer), now(), summary, old, new
            added = db.execute("INSERT INTO rule_edits VALUES (NULL, ?,?,?,?,?,?, NULL, NULL)", row)
            files = [
                (added.lastrowid, role, before[role], digest(changed[role])) for role in changed
            ]
            db.executemany("INSERT INTO rule_edit_files VALUES (?, ?, ?, ?)", files)


def undo_edit(session: ReviewSession, name: str, id: int, *, reviewer: str) -> PastEdit:
    """Put back the files as they were before this edit, unless they have changed since."""
    with session.editing:
        standing = [each for each in past_edits(session.run, name) if not each.undone]
        if not standing or standing[0].id != id:
            raise UsageError("That is no longer the last edit. Open the rules page again.")
        paths = domain_files(session.unread_domain(name))
        sql = "SELECT role, before, after_sha256 FROM rule_edit_files WHERE edit = ?"
        rows = session.run.query(sql, (id,))
        files = [(paths[role].resolve(), before, after) for role, before, after in rows]
        with locked(paths["rules"].resolve()):
            for path, _, after in files:
                if path.parents[1] == BUILT_IN or digest(read_source(path)) != after:
                    raise ChangedMeanwhile(
                        f"{path} has changed since that edit, and an undo would lose the change. "
                        "Edit the rule instead: the history shows what it was."
                    )
            for path, before, _ in files:
                write(path, before)
        with session.run.transaction() as db:
            signed = now(), session.signature(reviewer), id
            db.execute("UPDATE rule_edits SET undone = ?, undone_by = ? WHERE id = ?", signed)
    return standing[0]


def _contents(domain: Domain) -> dict[str, bytes]:
    return {role: read_source(path) for role, path in domain_files(domain).items()}
