"""The lines and mosaics of a run: which files they are, and keeping those up to date."""

import hashlib
from contextlib import suppress
from pathlib import Path

from hybrid.runs import Job, Run
from hybrid.survey.imagery.lines import Line, keeping_line, open_line
from hybrid.survey.imagery.mosaic import Mosaic, open_mosaic, sites_of, write_mosaic
from hybrid.survey.reading.formats import open_file
from hybrid.survey.reading.pieces import Hints

FORMAT = 1
SCHEMA = (
    """CREATE TABLE imagery (
        source TEXT PRIMARY KEY REFERENCES jobs ON UPDATE CASCADE ON DELETE CASCADE,
        path TEXT NOT NULL)""",
)


def lines_of(run: Run) -> dict[str, Line]:
    """Each searched file's line, by its source."""
    opened = {source: open_line(path) for source, path in _paths(run).items()}
    return {source: line for source, line in opened.items() if line}


def line_of(run: Run, source: str) -> Line | None:
    """One file's line, without opening the others."""
    run.extend("imagery", FORMAT, SCHEMA)
    rows = run.query("SELECT path FROM imagery WHERE source = ?", (source,))
    return open_line(run.folder / rows[0][0]) if rows else None


def mosaics_of(run: Run) -> list[Mosaic]:
    """One for each site, the largest first."""
    opened = (open_mosaic(run.folder / name) for name in run.about.get("mosaics", ()))
    return [each for each in opened if each]


def line_path(run: Run, job: Job) -> Path:
    """Where a job's line goes. It outlasts a change of the file's name."""
    (folder := _folder(run)).mkdir(exist_ok=True)
    return folder / f"{hashlib.sha256(job.stamp.encode()).hexdigest()[:20]}.tif"


def keep_line(run: Run, job: Job, path: Path, hints: Hints) -> None:
    """Note the line of a file that was searched. If the search did not leave it, make it now."""
    if not open_line(target := line_path(run, job)):
        with keeping_line(open_file(path, hints), target) as file:
            for read in file.pieces:
                read()
    run.extend("imagery", FORMAT, SCHEMA)
    with run.transaction(durable=False) as db:
        row = job.source, target.relative_to(run.folder).as_posix()
        db.execute("INSERT OR REPLACE INTO imagery VALUES (?, ?)", row)


def write_mosaics(run: Run) -> list[Path]:
    """Bring the mosaics up to date with the lines, and delete the lines that no file has now."""
    paths = []
    for number, site in enumerate(sites_of(list(lines_of(run).values()))):
        paths.append(run.folder / f"{run.claim(f'mosaic {number}', 'mosaic', ['.tif'])}.tif")
        write_mosaic(site, paths[-1])
    unused = {each.picture.path for each in mosaics_of(run)} - set(paths)
    run.note({"mosaics": [path.name for path in paths]})
    used = {path.stem for path in _paths(run).values()}
    unused |= {path for path in _folder(run).glob("[!.]*") if path.stem not in used}
    for path in unused:
        with suppress(OSError):  # Windows keeps a file that a viewer has open
            path.unlink()
    return paths


def _paths(run: Run) -> dict[str, Path]:
    run.extend("imagery", FORMAT, SCHEMA)
    rows = run.query("SELECT source, path FROM imagery ORDER BY source")
    return {source: run.folder / path for source, path in rows}


def _folder(run: Run) -> Path:
    return run.folder / run.claim("imagery", "imagery", [""])
