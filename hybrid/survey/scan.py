"""A whole survey: search each file once, merge what they show, and write the results."""

import logging
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hybrid.classification.domain import Domain
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.record import Record
from hybrid.explanation.options import LimeOptions
from hybrid.images.find import find_images, readable
from hybrid.runs import Job, Run
from hybrid.survey.geodesy import parse_crs
from hybrid.survey.outputs.contact_files import write_outputs
from hybrid.survey.reading.companions import companions, input_of
from hybrid.survey.reading.formats import SUFFIXES
from hybrid.survey.reading.pieces import TILE, Hints
from hybrid.survey.searching.candidates import OBJECT
from hybrid.survey.searching.contacts import check_threshold, current_contacts, update_contacts
from hybrid.survey.searching.explained_contacts import drop_overruled_explanations, explain_contacts
from hybrid.survey.searching.ledger import Ledger
from hybrid.survey.searching.sightings import FileSummary, ScanTask, search_file
from hybrid.survey.workers import Progress, Work

PathLike = str | os.PathLike[str]

LISTING_PAUSE = 20  # between two listings of a scan in progress, in times what the last one took

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Survey:
    """A contact list is of the whole run, with the files that earlier scans put into it."""

    records: Sequence[Record]  # contacts by rank, or tiles of ground; then the files that failed
    summaries: Sequence[FileSummary]
    files: Mapping[str, Path]  # what was written, by kind


def scan(
    domain: Domain,
    paths: Iterable[PathLike] | PathLike,
    out: PathLike,
    *,
    crs: str | None = None,
    layback: float | None = None,
    pixel_size: float | None = None,
    tile: int = TILE,
    threshold: float | None = None,
    explain: bool = False,
    lime: LimeOptions | None = None,
    cluster: str | None = None,
    progress: Progress = lambda done, total: None,
) -> Survey:
    """Find the contacts in XTF files, mosaics and waterfalls, making or resuming a run in `out`.

    A domain whose cues exclude each other describes ground, not objects: its files are mapped.
    """
    out, hints = Path(out), Hints(crs, layback, pixel_size, tile)
    named = [Path(each) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    domain = domain.for_run(out)
    _check(domain, named, out, hints)
    check_threshold(threshold)
    if explain and domain.vocabulary.exclusive:
        raise UsageError(
            "A map has no contacts to explain. Open a tile in `hybrid review` instead."
        )
    files = list(dict.fromkeys(map(input_of, find_images(named, suffixes=SUFFIXES))))
    with Run.open(out, create=True, about={"kind": "scan"}) as run:
        if (earlier := run.about.get("domain", domain.name)) != domain.name:
            raise HybridError(
                f"{out} holds a scan with the {earlier} domain. Choose another folder."
            )
        run.note(domain.origin)
        settings = f"{domain.fingerprint} {hints}"
        ledger = (
            None if domain.vocabulary.exclusive else Ledger(run)
        )  # before any file is looked up
        jobs = {run.job(path, settings, sidecars=companions(path)): path for path in files}
        tasks = {job: ScanTask(path, readable(path), hints) for job, path in jobs.items()}
        work = Work(domain, tasks, cluster, progress)
        if ledger is None:
            survey = _map_ground(work, run, out)
        else:
            ledger.drop_missing_failures()
            run.note({"listed_from": domain.detector.settings.listed_from})
            if threshold is not None:
                run.note({"threshold": threshold})
            survey = _find_contacts(work, ledger, out, (lime or LimeOptions()) if explain else None)
    for summary in survey.summaries:
        for warning in summary.warnings:
            log.warning("%s: %s", summary.name, warning)
    return survey


def refresh_survey(run: Run, domain: Domain) -> dict[str, Path]:
    """Bring a scan's contacts and files up to date with its rules and reviews. Reads no input."""
    update_contacts(run, domain)
    drop_overruled_explanations(run)
    domain.refresh(run)
    return write_outputs(run)


def _find_contacts(work: Work, ledger: Ledger, out: Path, lime: LimeOptions | None) -> Survey:
    run, domain = ledger.run, work.domain
    copies = _copies(run, work.tasks)
    failures = _search(work.only(work.tasks.keys() - copies.keys()), ledger)
    failures += _search(work.only({job for job in copies if not ledger.holds(copies[job])}), ledger)
    for copy, first in copies.items():
        if ledger.holds(first):
            log.info("Left out %s, a copy of %s.", work.tasks[copy].name, work.tasks[first].name)
    if lime:
        update_contacts(run, domain)
        explain_contacts(run, domain, lime, work.progress)
    files = {kind: out / path.name for kind, path in refresh_survey(run, domain).items()}
    return Survey(
        [*(each.record for each in current_contacts(run)), *failures],
        [
            *ledger.summaries().values(),
            *(FileSummary(str(it.image), it.message) for it in failures),
        ],
        files,
    )


def _copies(run: Run, tasks: Mapping[Job, ScanTask]) -> dict[Job, Job]:
    """Each file that is a copy of an earlier one, and so no second sighting of anything."""
    firsts, copies = dict[tuple[str, str], Job](), {}
    for job, task in tasks.items():
        first = firsts.setdefault((job.content, task.path.suffix.lower()), job)
        if first == job:
            run.take_over_copy(job)
        elif not run.has_reviews(job.source):
            run.forget(job.source)
            copies[job] = first
    return copies


def _search(work: Work, ledger: Ledger) -> list[Record]:
    """Returns a record for each file that the run knows, and that cannot be read now."""
    ledger.name_files({job.source: it.name for job, it in work.tasks.items() if ledger.holds(job)})
    failures, due = [], 0.0
    for job, findings in work.results(search_file, done=ledger.holds):
        if not ledger.keep(job, findings):
            record = findings.sightings[0].record
            message = f"{record.message} The contacts of its earlier search are kept."
            failures.append(replace(record, message=message, extra={"rank": None, **record.extra}))
        elif (start := time.monotonic()) > due:  # so that review can begin
            update_contacts(ledger.run, work.domain)
            due = time.monotonic() + LISTING_PAUSE * (time.monotonic() - start)
    return failures


def _map_ground(work: Work, run: Run, out: Path) -> Survey:
    from hybrid.survey.seabed import survey_maps

    def written(job: Job) -> list[Path]:
        stem = survey_maps.stem_of(run, job, work.tasks[job])
        return [path for end in survey_maps.SUFFIXES if (path := out / (stem + end)).exists()]

    def done(job: Job) -> bool:
        stem = survey_maps.stem_of(run, job, work.tasks[job])
        return (out / f"{stem}.map.png").exists() and run.finished(job) is not None

    work.domain.refresh(run)
    fresh = {}
    for job, mapped in work.results(survey_maps.map_file, done=done):
        survey_maps.keep_map(run, job, work.tasks[job], mapped)
        fresh[job] = [mapped.tiles[0][0]], mapped.warnings
    records, summaries, files = list[Record](), [], dict[str, Path]()
    for job, task in work.tasks.items():
        failure, warnings = fresh.get(job, ([], ()))
        tiles = [entry.current for entry in run.finished(job) or ()] or failure
        records += tiles
        is_mapped = tiles[0].extra["box"] is not None
        summaries.append(FileSummary(task.name, None if is_mapped else tiles[0].message, warnings))
        if is_mapped:
            survey_maps.write_totals(run, survey_maps.stem_of(run, job, task), tiles)
            files |= {path.name: path for path in [*written(job), out / survey_maps.LEGEND]}
    return Survey(records, summaries, files)


def _check(domain: Domain, named: Sequence[Path], out: Path, hints: Hints) -> None:
    if not domain.vocabulary.exclusive and OBJECT not in domain.detector.settings.maps:
        raise UsageError(
            f'The {domain.name} domain cannot search a survey: its detector draws no "{OBJECT}" '
            "map. Use `hybrid classify`, or another --domain."
        )
    if out.resolve() in [path.resolve() for path in named]:
        raise UsageError(
            f"{out} is being scanned, so the results would be scanned too. Give --out a folder "
            "of its own."
        )
    if hints.crs:
        parse_crs(hints.crs)
