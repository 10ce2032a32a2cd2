"""A whole survey: search each file once, merge what they show, and write the results."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hybrid.classification.domain import Domain
from hybrid.classification.loading import DomainLike, as_domain
from hybrid.core.errors import HybridError, UsageError, require_extra
from hybrid.core.files import PathLike, as_paths
from hybrid.core.geodesy import parse_crs
from hybrid.core.measures import unsupplied
from hybrid.core.record import Record
from hybrid.explanation.options import LimeOptions
from hybrid.images.find import RUN_FILE, find_inputs, readable
from hybrid.runs import Job, Run
from hybrid.survey.contact_scan import refresh_survey, search_files
from hybrid.survey.imagery.store import write_mosaics
from hybrid.survey.outputs.report import set_report_details
from hybrid.survey.reading.companions import companions, input_of
from hybrid.survey.reading.formats import SUFFIXES
from hybrid.survey.reading.pieces import TILE, Hints
from hybrid.survey.searching.contacts import check_threshold, current_contacts
from hybrid.survey.searching.explained_contacts import explain_contacts
from hybrid.survey.searching.ledger import Ledger
from hybrid.survey.searching.sightings import FileSummary, ScanTask
from hybrid.survey.workers import Progress, Work

if TYPE_CHECKING:
    from hybrid.survey.known.files import KnownObject


log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Survey:
    """A contact list is of the whole run, with the files that earlier scans put into it."""

    records: Sequence[Record]  # contacts by rank, or tiles of ground; then the files that failed
    summaries: Sequence[FileSummary]
    files: Mapping[str, Path]  # what was written, by kind
    dismissed: int = 0  # the contacts that people have taken off the list


def scan(
    domain: DomainLike,
    paths: Iterable[PathLike] | PathLike,
    out: PathLike,
    *,
    crs: str | None = None,
    layback: float | None = None,
    pixel_size: float | None = None,
    tile: int = TILE,
    threshold: float | None = None,
    known: PathLike | None = None,
    project: str | None = None,
    client: str | None = None,
    analyst: str | None = None,
    explain: bool = False,
    lime: LimeOptions | None = None,
    cluster: str | None = None,
    progress: Progress = lambda done, total: None,
) -> Survey:
    """Find the contacts in recordings, mosaics and waterfalls, making or resuming a run in `out`.

    A domain whose cues exclude each other describes ground, not objects: its files are mapped.
    The run keeps `threshold`, `known` and the report's details until they are given again.
    """
    out, hints = Path(out), Hints(crs, layback, pixel_size, tile)
    domain, named = as_domain(domain).for_run(out), as_paths(paths)
    _check(domain, named, out, hints)
    check_threshold(threshold)
    for _, sentence in unsupplied(domain.vocabulary):
        log.warning(sentence)
    if explain and domain.vocabulary.exclusive:
        raise UsageError(
            "A map has no contacts to explain. Open a tile in `hybrid review` instead."
        )
    if known is not None and domain.vocabulary.exclusive:
        raise UsageError("A map has no contacts to compare with known objects. Leave out --known.")
    objects = [] if known is None else _known_objects(Path(known), out)
    files = list(dict.fromkeys(map(input_of, find_inputs(named, suffixes=SUFFIXES))))
    with Run.open(out, create=True, about={"kind": "scan"}) as run:
        if (earlier := run.about.get("domain", domain.name)) != domain.name:
            raise HybridError(
                f"{out} holds a scan with the {earlier} domain. Choose another folder."
            )
        run.note(domain.origin)
        if domain.vocabulary.exclusive:
            survey = _map_ground(
                Work(domain, _tasks(run, domain, files, hints), cluster, progress), run, out
            )
        else:
            ledger = Ledger(run)
            run.note({"listed_from": domain.detector.settings.listed_from})
            run.note({} if threshold is None else {"threshold": threshold})
            set_report_details(run, project=project, client=client, analyst=analyst)
            if known is not None:
                from hybrid.survey.known.nearness import keep_known

                keep_known(run, objects, Path(known).resolve().name)
            work = Work(domain, _tasks(run, domain, files, hints), cluster, progress)
            survey = _find_contacts(work, ledger, out, (lime or LimeOptions()) if explain else None)
    for summary in survey.summaries:
        for warning in summary.warnings:
            log.warning("%s: %s", summary.name, warning)
    return survey


def _tasks(run: Run, domain: Domain, files: Iterable[Path], hints: Hints) -> dict[Job, ScanTask]:
    settings = f"{domain.fingerprint} {hints}"
    jobs = {run.job(path, settings, sidecars=companions(path)): path for path in files}
    return {job: ScanTask(path, readable(path), hints) for job, path in jobs.items()}


def _find_contacts(work: Work, ledger: Ledger, out: Path, lime: LimeOptions | None) -> Survey:
    run, failures = ledger.run, search_files(work, ledger)
    if lime:
        explain_contacts(run, work.domain, lime, work.progress)
    files = refresh_survey(run, work.domain) | {path.stem: path for path in write_mosaics(run)}
    unread = [FileSummary(str(record.image), record.message) for record in failures]
    return Survey(
        [*(each.record for each in current_contacts(run)), *failures],
        [*ledger.summaries().values(), *unread],
        {kind: out / path.name for kind, path in files.items()},
        dismissed=len(run) - sum(1 for _ in run.current_entries()),
    )


def _known_objects(path: Path, out: Path) -> list["KnownObject"]:
    require_extra("survey", "shapely")
    from hybrid.survey.known.files import read_known

    if path.resolve() in (out.resolve(), out.resolve() / RUN_FILE):
        raise UsageError(f"{path} is this scan's own run. Give --known an earlier survey's.")
    return read_known(path)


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
    if not domain.vocabulary.exclusive and not domain.detector.outlines:
        raise UsageError(
            f'The {domain.name} domain cannot search a survey: its detector draws no "object" '
            "map. Use `hybrid classify`, or another --domain."
        )
    if out.resolve() in [path.resolve() for path in named]:
        raise UsageError(
            f"{out} is being scanned, so the results would be scanned too. Give --out a folder "
            "of its own."
        )
    if hints.crs:
        parse_crs(hints.crs)
