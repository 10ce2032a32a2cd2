"""The search of a survey's files for contacts, and the files that follow from it."""

import logging
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from hybrid.classification.domain import Domain
from hybrid.core.record import Record
from hybrid.runs import Job, Run
from hybrid.survey.imagery.store import keep_line, line_path
from hybrid.survey.outputs.contact_files import write_outputs
from hybrid.survey.searching.contacts import is_outdated, update_contacts
from hybrid.survey.searching.ledger import Ledger
from hybrid.survey.searching.marks import remeasure_lost
from hybrid.survey.searching.sightings import ScanTask, search_file
from hybrid.survey.workers import Work

LISTING_PAUSE = 20  # between two listings of a scan in progress, in times what the last one took

log = logging.getLogger(__name__)


def search_files(work: Work, ledger: Ledger) -> list[Record]:
    """Search what is new or changed. Gives a record for each known file that cannot be read now."""
    ledger.drop_missing_failures()
    tasks = {job: replace(it, line=line_path(ledger.run, job)) for job, it in work.tasks.items()}
    work, copies = replace(work, tasks=tasks), _copies(ledger, tasks)
    failures = _search(work.only(tasks.keys() - copies.keys()), ledger)
    failures += _search(work.only({job for job in copies if not ledger.holds(copies[job])}), ledger)
    for copy, first in copies.items():
        if ledger.holds(first):
            log.info("Left out %s, a copy of %s.", tasks[copy].name, tasks[first].name)
    update_contacts(ledger.run, work.domain)
    return failures


def refresh_survey(run: Run, domain: Domain) -> dict[str, Path]:
    """Bring a scan's contacts and files up to date with its rules and reviews. Reads no input."""
    if is_outdated(run, domain):
        update_contacts(run, domain)
    domain.refresh(run)
    return write_outputs(run)


def _copies(ledger: Ledger, tasks: Mapping[Job, ScanTask]) -> dict[Job, Job]:
    """Each file that is a copy of an earlier one, and so no second sighting of anything."""
    firsts, copies = dict[tuple[str, str], Job](), {}
    for job, task in tasks.items():
        first = firsts.setdefault((job.content, task.path.suffix.lower()), job)
        if first == job:
            ledger.take_over_copy(job)
        elif not ledger.run.has_reviews(job.source):
            ledger.run.forget(job.source)
            copies[job] = first
    return copies


def _search(work: Work, ledger: Ledger) -> list[Record]:
    run, held = ledger.run, {job: task for job, task in work.tasks.items() if ledger.holds(job)}
    ledger.name_files({job.source: task.name for job, task in held.items()})
    for job, task in held.items():
        keep_line(run, job, task.path, task.hints)
    failures, due = [], 0.0
    for job, findings in work.results(search_file, done=held.__contains__):
        if not ledger.keep(job, findings):
            record = findings.sightings[0].record
            message = f"{record.message} The contacts of its earlier search are kept."
            failures.append(replace(record, message=message, extra={"rank": None, **record.extra}))
        if not findings.summary.failure:
            keep_line(run, job, work.tasks[job].path, work.tasks[job].hints)
            remeasure_lost(ledger, work.domain, job.source)
        if (start := time.monotonic()) > due:  # so that review can begin
            update_contacts(run, work.domain)
            due = time.monotonic() + LISTING_PAUSE * (time.monotonic() - start)
    return failures
