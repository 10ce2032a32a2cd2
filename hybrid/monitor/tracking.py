"""What is known of one camera, and how each frame changes it. Nothing here touches a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hybrid.core.facts import LEVELS
from hybrid.core.record import Record
from hybrid.monitor.severity import Severity
from hybrid.reports.wording import concluded, percent
from hybrid.runs.entries import record_text

CANNOT_SEE, STALE, FROZEN, MOVED, CLOCK = "cannot_see", "stale", "frozen", "moved", "clock"
MESSAGES = {
    FROZEN: "The camera keeps sending the same picture.",
    MOVED: "The view has shifted or changed.",
}


@dataclass(frozen=True)
class Reading:
    """One frame's verdict. Times are seconds since 1970."""

    state: str
    time: float
    picture: str
    status: str = "decided"
    probability: float | None = None
    cause: str = ""
    rule: str = ""
    why: str = ""
    record: str = ""  # as JSON, cut down to what is needed to decide it again
    values: str = ""  # what the rules set, such as a priority
    reviewer: str = ""  # if this is a person's decision
    doubt: str = ""  # why it is uncertain

    @classmethod
    def of(cls, record: Record, time: float, picture: str) -> "Reading":
        """With the record, so that it can be decided again."""
        kept = record_text(replace(record, trace=(), probabilities={}, extra={}))
        return replace(cls.summary(record, time, picture), record=kept)

    @classmethod
    def summary(cls, record: Record, time: float, picture: str) -> "Reading":
        """What the work list shows of a record."""
        there = {name: fact for name, fact in record.facts.items() if fact.value != LEVELS[0]}
        return cls(
            record.label or record.status,
            time,
            picture,
            record.status,
            record.probability,
            ", ".join(
                f"{name} {percent(fact.coverage)}" for name, fact in there.items() if fact.coverage
            ),
            " ".join(step.rule for step in record.trace if step.concludes == record.label),
            record.why,
            values=concluded(record),
            doubt=" ".join(each.message for each in record.doubts) if record.label else "",
        )


@dataclass(frozen=True)
class Fault:
    since: float
    message: str


@dataclass(frozen=True)
class Track:
    """A state and the faults are kept apart, so that a night neither clears nor renews a job."""

    confirmed: Reading | None = None  # the latest reading that bears out the state
    since: float | None = None
    latest: Reading | None = None
    recent: tuple[Reading, ...] = ()  # the last few in which the drain could be seen
    faults: Mapping[str, Fault] = field(default_factory=dict)
    doubts: Mapping[str, Sequence[float]] = field(default_factory=dict)  # frames against `faults`
    clock: float = 0  # the time of the newest picture whose date can be believed
    basis: str = ""  # the rules and the rain by which the readings were decided
    decided: Reading | None = None  # a person's word, which outranks `confirmed`
    lapsed: float = 0  # decisions on pictures up to this time are out of date

    @property
    def state(self) -> str | None:
        return self.confirmed.state if self.confirmed else None

    @property
    def standing(self) -> tuple[Reading | None, float | None]:
        """The reading to act on, and since when its state has held."""
        if self.decided is None:
            return self.confirmed, self.since
        return self.decided, self.since if self.decided.state == self.state else self.decided.time

    @property
    def all(self) -> list[Reading]:
        """Every reading that it holds."""
        return [each for each in (*self.recent, self.confirmed, self.latest, self.decided) if each]

    def rests_on(self, severity: Severity) -> Reading | None:
        """The picture to show with the state. A night does not hide the one that sends a crew."""
        reading, _ = self.standing
        stands = reading and (reading.state in severity.work or CANNOT_SEE not in self.faults)
        return reading if stands else self.latest

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Track":
        single = ("confirmed", "latest", "decided")
        parts = {name: stored.get(name) and Reading(**stored[name]) for name in single}
        parts["recent"] = tuple(Reading(**each) for each in stored["recent"])
        parts["faults"] = {name: Fault(**each) for name, each in stored["faults"].items()}
        return cls(**{**stored, **parts})


def with_reading(track: Track, reading: Reading, severity: Severity, *, agree: int) -> Track:
    blind = severity.is_blind(reading.state)
    track = replace(track, latest=reading)
    track = with_sign(track, CANNOT_SEE, blind, reading.time, agree=agree, message=reading.why)
    if blind:
        return track
    confirmed = reading if reading.state == track.state else track.confirmed
    track = replace(track, recent=(*track.recent, reading), confirmed=confirmed)
    return settled(track, severity, agree=agree)


def settled(track: Track, severity: Severity, *, agree: int) -> Track:
    """The state that its last `agree` readings bear out."""
    recent = track.recent[-agree:]
    state = _agreed(track.state, [each.state for each in recent], severity, agree)
    if state == track.state:
        return replace(track, recent=recent)
    witness = next(each for each in reversed(recent) if each.state == state)
    return replace(track, recent=recent, confirmed=witness, since=recent[0].time)


def _agreed(state: str | None, votes: list[str], severity: Severity, agree: int) -> str | None:
    """Move only as far as every vote agrees.

    Frames that waver between partly and fully blocked still agree that the drain is not clear.
    """
    if len(votes) < agree:
        return state
    worst, best = min(votes, key=severity.rank), max(votes, key=severity.rank)
    if worst == best:
        return best
    if state is None:
        return None if best in severity.clear else best
    return sorted([worst, state, best], key=severity.rank)[1]


def with_sign(
    track: Track, name: str, shown: bool, time: float, *, agree: int, message: str = ""
) -> Track:
    """A fault begins, and ends, once `agree` frames in a row say so."""
    doubts = {key: times for key, times in track.doubts.items() if key != name}
    faults = dict(track.faults)
    if shown != (name in faults):
        doubts[name] = [*track.doubts.get(name, ()), time]
    if len(doubts.get(name, ())) >= agree:
        since = doubts.pop(name)[0]
        if not faults.pop(name, None):
            faults[name] = Fault(since, "")
    if shown and name in faults:
        faults[name] = replace(faults[name], message=message or MESSAGES.get(name, ""))
    return replace(track, faults=faults, doubts=doubts)
