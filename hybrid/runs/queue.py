"""A run's records in the order in which they need a person, a page at a time."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hybrid.core.errors import UsageError
from hybrid.runs.entries import ENTRY, Entry
from hybrid.runs.run import Run

FEW = 2000  # matches of a search; more than this are met soon enough along the queue
_ADD = "INSERT INTO search (rowid, words) VALUES (new.id, new.words);"
_DROP = "INSERT INTO search (search, rowid, words) VALUES ('delete', old.id, old.words);"
# Made at a run's first search, so that a run which nobody searches does not pay for it.
SEARCH_INDEX = (
    """CREATE VIRTUAL TABLE search USING fts5 (
        words, content = records, content_rowid = id, tokenize = 'trigram case_sensitive 1')""",
    "INSERT INTO search (search) VALUES ('rebuild')",
    f"CREATE TRIGGER search_added AFTER INSERT ON records BEGIN {_ADD} END",
    f"CREATE TRIGGER search_dropped AFTER DELETE ON records BEGIN {_DROP} END",
    f"""CREATE TRIGGER search_changed AFTER UPDATE OF words ON records
        WHEN old.words IS NOT new.words BEGIN {_DROP} {_ADD} END""",
)


@dataclass(frozen=True)
class Page:
    entries: list[Entry]
    next: str | None  # pass as `after` for the next page
    total: int | None  # known without counting only for one filter, or none


@dataclass(frozen=True)
class Position:
    id: int
    latitude: float
    longitude: float
    label: str | None
    status: str


def page(
    run: Run,
    *,
    label: str | None = None,
    status: str | None = None,
    rule: str | None = None,
    fact: str | Iterable[str] | None = None,
    reviewed: str | None = None,
    search: str | None = None,
    after: str | None = None,
    size: int = 48,
) -> Page:
    """`fact` is "name=value"; `search` looks in names, labels, messages and comments.

    The filters follow people's decisions. `reviewed` is "yes", "no" or "disputed".

    A page is read along the index of its rarest filter, or of its words if they are rare, so its
    cost does not grow with the run.
    """
    facts = [fact] if isinstance(fact, str) else fact or ()
    wanted = [("label", label), ("status", status), ("rule", rule), ("reviewed", reviewed)]
    wanted += [("fact", each) for each in facts]
    tags = [f"{kind}:{value}" for kind, value in wanted if value] or [""]
    known = dict(run.query("SELECT * FROM counts"))
    rarest, *others = sorted(tags, key=lambda tag: known.get(tag, 0))
    words = (search or "").casefold().split()
    also = " AND EXISTS (SELECT 1 FROM tags WHERE tag = ? AND rank = t.rank AND id = t.id)"
    index, among = "", ""
    if (few := _few_matches(run, words)) is not None:
        index, among = "INDEXED BY tags_by_record", f"t.id IN ({','.join(map(str, few))}) AND"
    rows = run.query(
        f"SELECT {ENTRY}, t.rank FROM tags t {index} CROSS JOIN records ON records.id = t.id"
        f" WHERE {among} t.tag = ? AND (t.rank, t.id) > (?, ?){also * len(others)}"
        f"{' AND instr(words, ?)' * len(words)} ORDER BY t.rank, t.id LIMIT ?",
        (rarest, *_place(after), *others, *words, size + 1),
    )
    last = rows[size - 1] if len(rows) > size else None
    return Page(
        [Entry.from_row(row) for row in rows[:size]],
        None if last is None else f"{last[-1]!r}_{last[0]}",
        None if others or words else known.get(rarest, 0),
    )


def counts(run: Run) -> dict[str, dict[str, int]]:
    """How many records have each label, status, rule, fact ("name=value") and review state."""
    found: dict[str, dict[str, int]] = {
        kind: {} for kind in ("label", "status", "rule", "fact", "reviewed")
    }
    for tag, count in run.query("SELECT * FROM counts WHERE tag <> '' AND count ORDER BY tag"):
        kind, _, value = tag.partition(":")
        found[kind][value] = count
    return found


def positions(run: Run, *, limit: int = 1000) -> list[Position]:
    """Those that have a position among the first `limit` records of the queue."""
    rows = run.query(
        "SELECT id, latitude, longitude, label, status"
        " FROM (SELECT id FROM tags WHERE tag = '' ORDER BY rank, id LIMIT ?)"
        " CROSS JOIN records USING (id) WHERE latitude IS NOT NULL AND longitude IS NOT NULL",
        (limit,),
    )
    return [Position(*row) for row in rows]


def _few_matches(run: Run, words: Sequence[str]) -> list[int] | None:
    """The only records that can hold all the words, if the index shows them to be few."""
    indexed = [word.replace('"', '""') for word in words if len(word) >= 3 and word.isprintable()]
    if not indexed or sqlite3.sqlite_version_info < (3, 34):  # which brought trigrams
        return None
    if "search_format" not in run.about:
        run.extend("search", 1, SEARCH_INDEX)
    phrases = " ".join(f'"{word}"' for word in indexed)
    found = run.query("SELECT rowid FROM search(?) LIMIT ?", (phrases, FEW + 1))
    return [id for (id,) in found] if len(found) <= FEW else None


def _place(after: str | None) -> tuple[float, int]:
    rank, _, id = (after or "-1_0").partition("_")
    try:
        return float(rank), min(max(int(id), 0), 2**63 - 1)
    except ValueError:
        raise UsageError(f'"{after}" is not a place in the queue.') from None
