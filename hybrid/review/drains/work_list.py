"""The ranked work list, held in memory so that a decision costs one drain's work."""

import threading
from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

from hybrid.classification.domain import Domain
from hybrid.monitor.severity import Severity
from hybrid.monitor.worklist import NOT_INSPECTED, urgency
from hybrid.review.drains.source import DrainSource, Row
from hybrid.runs import Run

_URGENCY = attrgetter("urgency")
_UNSEEN = 1  # the start of the urgency of an asset with no photo; all others come before it


class Drain(NamedTuple):
    """One line of the list. A register may have 100,000, so one never seen has no `row`."""

    id: str
    name: str
    latitude: float | None
    longitude: float | None
    priority: int
    urgency: tuple[Any, ...]
    words: str
    group: str = NOT_INSPECTED  # or else the row's action
    state: str = NOT_INSPECTED
    reviewer: str = ""
    row: Row | None = None


@dataclass(frozen=True)
class Ranking:
    """The list at one moment."""

    drains: Sequence[Drain]
    by_key: dict[str, Drain]  # by id in lower case
    severity: Severity

    def find(self, id: str) -> Drain | None:
        return self.by_key.get(id.casefold())

    def rank(self, drain: Drain) -> int:
        """As in the work list's files. 1 is the most urgent."""
        return bisect_left(self.drains, drain.urgency, key=_URGENCY) + 1

    def matching(self, *, search: str = "", group: str = "", done: str = "") -> Sequence[Drain]:
        """In rank. `search` looks in ids, names, states and causes. `done` is "yes" or "no"."""
        found = self.drains
        for word in search.casefold().replace("_", " ").split():
            found = [each for each in found if word in each.words]
        if group:
            found = [each for each in found if each.group == group]
        if done:
            found = [each for each in found if each.row and bool(each.reviewer) == (done == "yes")]
        return found

    def counts(self) -> Counter[str]:
        """How many are in each group, and how many are `reviewed` or `pictured`."""
        seen = self.drains[: bisect_left(self.drains, (_UNSEEN,), key=_URGENCY)]
        counts = Counter(each.group for each in seen)
        counts[NOT_INSPECTED] = len(self.drains) - len(seen)
        counts["reviewed"] = sum(bool(each.reviewer) for each in seen)
        counts["pictured"] = sum(bool(each.row and each.row["latest"]) for each in seen)
        return counts


class RankedDrains:
    """Threads may share it. It follows the rules, and rounds that a monitor makes meanwhile."""

    def __init__(self, run: Run, source: DrainSource, domain: Callable[[], Domain]) -> None:
        self.source, self.run, self.domain = source, run, domain
        self._lock = threading.RLock()
        self._held: tuple[object, Ranking] | None = None
        self._assets: dict[str, Drain] = {}  # each as it is listed while it has no photo

    def now(self) -> Ranking:
        domain = self.domain()
        with self._lock:
            # SQLite counts the commits of other connections only. This one's call `revise`.
            stamp = self.run.query("PRAGMA data_version"), domain.rulebook.sha256
            if self._held is None or self._held[0] != stamp:
                self._held = stamp, self._read(domain)
            return self._held[1]

    def revise(self, *ids: str | None) -> None:
        """Work out these drains again, after a person has spoken of their pictures."""
        domain = self.domain()
        with self._lock:
            if self._held is None:
                return
            stamp, held = self._held
            drains, by_key = list(held.drains), dict(held.by_key)
            for id in filter(None, ids):
                if old := by_key.pop(key := id.casefold(), None):
                    del drains[bisect_left(drains, old.urgency, key=_URGENCY)]
                row = self.source.row(domain, id)
                if new := _drain(row, domain, held.severity) if row else self._assets.get(key):
                    by_key[key] = new
                    insort(drains, new, key=_URGENCY)
            self._held = stamp, Ranking(drains, by_key, held.severity)

    def _read(self, domain: Domain) -> Ranking:
        severity = Severity.of(domain)
        seen = sorted(
            (_drain(row, domain, severity) for row in self.source.rows(domain)), key=_URGENCY
        )
        by_key = {each.id.casefold(): each for each in seen}
        self._assets = {}
        for place, asset in enumerate(self.source.unseen()):
            key = asset[0].casefold()
            words = f"{key} {asset[1].casefold()} not inspected"
            self._assets[key] = Drain(*asset, (_UNSEEN, place), words)
            by_key.setdefault(key, self._assets[key])
        return Ranking(list(by_key.values()), by_key, severity)


def _drain(row: Row, domain: Domain, severity: Severity) -> Drain:
    rain = domain.vocabulary.playing("rain")
    words = " ".join(row[name] or "" for name in ("camera", "name", "state", "cause", "faults"))
    return Drain(
        row["camera"],
        row["name"],
        row["latitude"],
        row["longitude"],
        row["priority"],
        urgency(row, severity, rain.values if rain else ()),
        words.casefold().replace("_", " "),
        row["action"],
        row["state"],
        row["reviewer"],
        row,
    )
