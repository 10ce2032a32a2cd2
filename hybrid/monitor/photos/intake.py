"""A folder's photos into a run. Each is known by its content, and is looked at once."""

import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from hybrid.classification.domain import Domain
from hybrid.core.errors import HybridError
from hybrid.core.failures import describe
from hybrid.core.parallel import Report, ordered_map, reported
from hybrid.core.text import read_bytes
from hybrid.images.encode import to_preview
from hybrid.images.exif import Capture
from hybrid.images.find import find_images, not_searched, readable
from hybrid.monitor.arrivals import DRIFT_S, ZONES_S
from hybrid.monitor.folders import PictureFile, unfilled
from hybrid.monitor.journal import timestamp
from hybrid.monitor.kept_pictures import thumbnail
from hybrid.monitor.results import Round
from hybrid.runs import Item, Job, Run

SAVE_EVERY = 32  # photos


@dataclass(frozen=True)
class _Look:
    """What became of a file. It has no `item` if it failed, or is a photo that the run has."""

    file: PictureFile
    digest: str = ""
    item: Item | None = None
    thumbnail: bytes = b""
    taken: float | None = None
    failure: str = ""


def take_in(run: Run, domain: Domain, folder: Path, done: Round, report: Report) -> None:
    """Read what is new, and what another model has read. A photo that has gone stays in the run."""
    files, digests = list(_files(folder, done)), dict(run.query("SELECT * FROM monitor_files"))
    stamps = dict(run.query("SELECT digest, stamp FROM jobs"))
    model = domain.fingerprint
    is_new_model = run.about.get("read_by", model) != model
    current = {digest for digest, stamp in stamps.items() if stamp == model}
    wanted = [file for file in files if digests.get(file.mark) not in current]
    if is_new_model:
        present = {digests.get(file.mark) for file in files}
        wanted += _elsewhere(run, stamps.keys() - current - present)
    looks = ordered_map(lambda file: _look(domain, file, current), wanted)
    looks, unread = reported(looks, len(wanted), report), []
    while group := list(islice(looks, SAVE_EVERY)):
        with run.transaction(durable=False):
            for look in group:
                if look.digest:
                    digests[look.file.mark] = look.digest
                    done.pictures += _store(run, look, model)
                elif look.failure:
                    unread.append(look.failure)
                else:
                    done.waiting += 1
    _follow_names(run, files, digests)
    if is_new_model:
        ((left,),) = run.query("SELECT count(*) FROM jobs WHERE stamp <> ?", [model])
        gone = f"Photos whose files have gone keep what the earlier model saw in them: {left:,}."
        done.warnings += [gone] * (left > 0)
    done.problems += unread
    run.note({"unread": unread, "read_by": model})


def _files(folder: Path, done: Round) -> Iterator[PictureFile]:
    if not folder.is_dir():
        raise HybridError(f"{folder}: there is no such folder. Check the path.")
    others: list[Path] = []
    try:
        paths = find_images([folder], passed_over=others.append)
    except HybridError as error:  # a crew may empty the folder after each round
        paths = []
        done.warnings.append(str(error))
    done.warnings += not_searched(others)
    for path in paths:
        with suppress(FileNotFoundError):
            yield _file(path, readable(path.relative_to(folder).as_posix()))


def _file(path: Path, name: str) -> PictureFile:
    stat = path.stat()
    return PictureFile(str(path), name, stat.st_size, stat.st_mtime_ns)


def _elsewhere(run: Run, digests: set[str]) -> Iterator[PictureFile]:
    """Those of these photos that still lie in a folder of an earlier round."""
    sql = "SELECT id, digest, names FROM records JOIN monitor_photos p ON id = p.record"
    for id, digest, names in run.query(sql):
        if digest in digests and (path := run.original(id)):
            yield _file(path, json.loads(names)[0])


def _look(domain: Domain, file: PictureFile, current: set[str]) -> _Look:
    """A file that changes as it is read gets neither a digest nor a failure."""
    try:
        content = read_bytes(Path(file.path))
        if (digest := hashlib.sha256(content).hexdigest()) in current:
            return _Look(file, digest)
        if unfilled(content):
            raise HybridError("it ends in zeros: only part of it was written. Copy it again.")
        case = domain.examine(content, name=file.name)
        if case.picture is None or case.record.status == "error":
            raise HybridError(case.record.message)
    except HybridError as error:
        cause = readable(describe(error)).removeprefix("The image: ")
        cause = cause.removeprefix(f"{readable(file.path)}: ")
        return _Look(file, failure="" if file.changed() else f"{file.name}: {cause}")
    if file.changed():
        return _Look(file)
    item = Item("", case.record, to_preview(case.picture), Path(file.path))
    return _Look(file, digest, item, thumbnail(item), _believed(case.picture.capture))


def _believed(capture: Capture) -> float | None:
    """A photo that is dated in the future would be its drain's latest for ever."""
    if capture.time is None or capture.time.year > time.gmtime().tm_year + 1:
        return None
    ahead = capture.time.timestamp() - time.time()
    return (
        capture.time.timestamp() if ahead <= (DRIFT_S if capture.time.tzinfo else ZONES_S) else None
    )


def _store(run: Run, look: _Look, stamp: str) -> bool:
    """Whether it was new to the run, or to this model. It keeps the time that it first got."""
    file, source = look.file, f"photo {look.digest}"
    with run.transaction() as db:
        db.execute("INSERT OR REPLACE INTO monitor_files VALUES (?, ?)", (file.mark, look.digest))
        sql = "SELECT stamp, time FROM jobs JOIN records USING (source) JOIN monitor_photos p"
        stored = db.execute(f"{sql} ON id = p.record WHERE source = ?", [source]).fetchone()
        if look.item is None or (stored and stored[0] == stamp):
            return False
        when = stored[1] if stored else look.taken or min(file.time, time.time())
        extra = {**look.item.record.extra, "time": timestamp(when)}
        job = Job(source, stamp, f"{file.size} {file.modified_ns}", look.digest)
        (id,) = run.store(job, [replace(look.item, record=replace(look.item.record, extra=extra))])
        place = (extra.get(key) for key in ("latitude", "longitude", "position_error_m"))
        db.execute(
            "INSERT INTO monitor_photos (record, names, time, dated, latitude, longitude, error_m,"
            " thumbnail) VALUES (?,?,?,?,?,?,?,?) ON CONFLICT DO UPDATE SET how = NULL",
            (id, json.dumps([file.name]), when, bool(look.taken), *place, look.thumbnail),
        )
    return True


def _follow_names(run: Run, files: Sequence[PictureFile], digests: Mapping[bytes, str]) -> None:
    """Note where each photo now lies. A new name may hold an id, so it is matched again."""
    copies: dict[str | None, list[PictureFile]] = defaultdict(list)
    for file in files:
        copies[digests.get(file.mark)].append(file)
    with run.transaction(durable=False) as db:
        sql = (
            "SELECT id, digest, original, names FROM records JOIN monitor_photos p ON id = p.record"
        )
        for id, digest, original, names in db.execute(sql).fetchall():
            if not (own := copies.get(digest)):
                continue
            if (source := run.inputs.source_of(Path(own[0].path))) != original:
                db.execute("UPDATE records SET original = ? WHERE id = ?", (source, id))
            if (now := json.dumps([file.name for file in own])) != names:
                sql = "UPDATE monitor_photos SET names = ?, how = NULL WHERE record = ?"
                db.execute(sql, (now, id))
