"""Drains that fixed cameras watch."""

import math
from collections.abc import Iterable, Mapping

from hybrid.classification.domain import Domain
from hybrid.monitor.journal import Journal
from hybrid.monitor.kept_pictures import KeptPictures, picture_name
from hybrid.monitor.register import Camera
from hybrid.monitor.revising import decisions_on
from hybrid.monitor.severity import Severity
from hybrid.monitor.tracking import Fault, Reading
from hybrid.monitor.visit import Policy, Visit, revise
from hybrid.monitor.worklist import CameraStatus, row_of
from hybrid.reports.wording import words
from hybrid.review.drains.source import Moment, Row
from hybrid.runs import Run


class CameraDrains:
    """A `DrainSource`."""

    def __init__(self, run: Run) -> None:
        self._run, self._journal = run, Journal(run)
        self._register: dict[str, tuple[Camera, str]] = {}

    def rows(self, domain: Domain) -> Iterable[Row]:
        self._register = {each[0].id.casefold(): each for each in self._journal.register()}
        policy = self._policy(domain)
        decisions = decisions_on(self._run, policy.severity)
        return [self._row(key, decisions.get(key), policy) for key in self._register]

    def row(self, domain: Domain, id: str) -> Row | None:
        if (key := id.casefold()) not in self._register:
            return None
        policy = self._policy(domain)
        return self._row(key, decisions_on(self._run, policy.severity, id).get(key), policy)

    def unseen(self) -> Iterable[tuple[str, str, float | None, float | None, int]]:
        return ()  # a camera that has sent nothing is at fault, and has a row

    def pictures(self, id: str) -> list[int]:
        return [each.record for each in KeptPictures(self._run, id).all()]

    def history(self, domain: Domain, id: str, most: int) -> list[Moment]:
        kept, moments = KeptPictures(self._run, id).all(), []
        for event in self._journal.lines_of("events", id, last=most):
            named = (each for each in kept if each.name.partition(" ")[2] == event["picture"])
            # A camera may write every picture to one file.
            shown = [
                each.record for each in named if event["since"] <= each.name[:20] <= event["time"]
            ]
            state, record = event["state"], shown[-1] if shown else None
            moments.append(Moment(event["time"], words(state), event["why"], state, record))
        for line in self._journal.lines_of("faults", id, last=most):
            title = f"{words(line['fault']).capitalize()}: {line['change']}"
            moments.append(Moment(line["time"], title, line["why"] * (line["change"] == "began")))
        return sorted(moments, key=lambda each: each.time, reverse=True)[:most]

    def faults(self, domain: Domain, id: str) -> Mapping[str, Fault]:
        return self._journal.recall(id).track.faults

    def hold(self, id: str, record: int) -> None:
        KeptPictures(self._run, id).hold(record)

    def _policy(self, domain: Domain) -> Policy:
        return Policy(domain, Severity.of(domain), self._run.about.get("agree", 1), math.inf)

    def _row(self, key: str, decision: Reading | None, policy: Policy) -> Row:
        camera, rain = self._register[key]
        revise(visit := Visit(camera, self._journal.recall(key), rain, decision, policy))
        track, kept = visit.memory.track, KeptPictures(self._run, key)
        reading = track.rests_on(policy.severity)
        return {
            **row_of(CameraStatus(camera, track, rain), policy.severity),
            "record": reading and kept.record_of(picture_name(reading)),
        }
