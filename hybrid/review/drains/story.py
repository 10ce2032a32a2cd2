"""One drain's page: its state, its pictures and what went before."""

from collections.abc import Mapping
from dataclasses import dataclass

from hybrid.monitor.severity import Severity
from hybrid.monitor.tracking import Fault
from hybrid.review.drains.source import Moment
from hybrid.review.drains.work_list import Drain, RankedDrains
from hybrid.runs import Entry

SHOWN = 60  # pictures, and lines of history


@dataclass(frozen=True)
class Story:
    drain: Drain
    rank: int
    severity: Severity
    pictures: list[Entry]  # oldest first
    history: list[Moment]  # newest first
    faults: Mapping[str, Fault]
    before: Entry | None  # the last picture before the open one that shows another state

    @property
    def rests_on(self) -> int | None:
        """The record that bears out the state. A folder of release 0.1 may not have kept it."""
        return self.drain.row["record"] if self.drain.row else None

    def tone(self, state: str | None) -> str:
        """What a state calls for: `attend`, `none` or `check`."""
        if state in self.severity.work:
            return "attend"
        return "none" if state in self.severity.clear else "check"


def story_of(work_list: RankedDrains, id: str, opened: int | None = None) -> Story | None:
    """None if the list has no such drain. `opened` is the record that the page shows."""
    ranking = work_list.now()
    if (drain := ranking.find(id)) is None:
        return None
    run, source, severity = work_list.run, work_list.source, ranking.severity
    with run.transaction(durable=False):  # in which no round drops a picture
        if opened:
            source.hold(id, opened)
        ids = source.pictures(id)
        place = ids.index(opened) if opened in ids else len(ids)
        start = max(min(place - SHOWN // 2, len(ids) - SHOWN), 0)
        pictures = [run.entry(each) for each in ids[start : start + SHOWN]]
    same = [each.current.label for each in pictures if each.id == opened]
    before = None
    for each in pictures[: place - start]:
        if (label := each.current.label) and label not in same and not severity.is_blind(label):
            before = each
    domain = work_list.domain()
    history, faults = source.history(domain, id, SHOWN), source.faults(domain, id)
    return Story(drain, ranking.rank(drain), severity, pictures, history, faults, before)
