"""A whole survey: search each file once, merge what they show, and write the results."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hybrid.classification.domain import Domain
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.record import Record
from hybrid.explanation.options import LimeOptions
from hybrid.images.find import find_images, readable
from hybrid.runs import Job, Run
from hybrid.survey.geodesy import parse_crs
from hybrid.survey.outputs.contact_files import write_outputs
from hybrid.survey.reading.formats import SUFFIXES
from hybrid.survey.reading.pieces import TILE, Hints
from hybrid.survey.searching.candidates import OBJECT
from hybrid.survey.searching.contacts import explained, publish, publish_file
from hybrid.survey.searching.ledger import Ledger
from hybrid.survey.searching.sightings import FileSummary, ScanTask, search_file
from hybrid.survey.workers import Progress, Work

PathLike = str | os.PathLike[str]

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
    if explain and domain.vocabulary.exclusive:
        raise UsageError(
            "A map has no contacts to explain. Open a tile in `hybrid review` instead."
        )
    files = find_images(named, suffixes=SUFFIXES)
    with Run.open(out, create=True, about={"kind": "scan"}) as run:
        if (earlier := run.about.get("domain", domain.name)) != domain.name:
            raise HybridError(
                f"{out} holds a scan with the {earlier} domain. Choose another folder."
            )
        run.note(domain.origin)
        recipe = f"{domain.fingerprint} {hints}"
        tasks = {run.job(path, recipe): ScanTask(path, readable(path), hints) for path in files}
        work = Work(domain, tasks, cluster, progress)
        if domain.vocabulary.exclusive:
            survey = _map_ground(work, run, out)
        else:
            survey = _find_contacts(work, run, out, (lime or LimeOptions()) if explain else None)
    for summary in survey.summaries:
        for warning in summary.warnings:
            log.warning("%s: %s", summary.name, warning)
    return survey


def _find_contacts(work: Work, run: Run, out: Path, lime: LimeOptions | None) -> Survey:
    domain, ledger = work.domain, Ledger(run)
    for job, findings in work.results(search_file, done=ledger.holds):
        with run.transaction(durable=False):
            publish_file(domain, ledger, job.source, ledger.keep(job, findings))
    contacts, summaries = publish(domain, ledger), ledger.summaries()
    if lime:
        for index, contact in enumerate(contacts):
            contacts[index] = explained(domain, ledger, contact, out, lime)
            work.progress(index + 1, len(contacts))
    written = write_outputs(ledger, summaries, contacts, out)
    return Survey([each.record for each in contacts], list(summaries.values()), written)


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
