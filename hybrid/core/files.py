"""Writes that never leave a half-written file or folder."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hybrid.core.cache import cache_folder, locked

PathLike = str | os.PathLike[str]


def as_paths(paths: Iterable[PathLike] | PathLike) -> list[Path]:
    """One path or several, as text or not."""
    return [Path(each) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.urandom(6).hex()}.part{path.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        with suppress(OSError):  # a private file stays private, where the disk has permissions
            scratch.chmod(path.stat().st_mode & 0o777 | 0o200)
        scratch.replace(path)
    except OSError as error:
        _blame(error, scratch, path)
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()


def write(path: Path, content: str | bytes) -> None:
    """Write atomically. Text is stored as UTF-8, with its line ends as they are."""
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def staged(folder: Path, *, replace: bool = False) -> Iterator[Path]:
    """Yield an empty scratch folder, whose files all join `folder` if the block succeeds.

    Writers to one folder take turns, so check what it holds inside the block. The next writer
    clears what a killed one had begun, and finishes moving in what it had completed. With
    `replace`, all that the folder held goes, except hidden files.
    """
    # The name is the same for all who share the lock, and for no one else.
    token = hashlib.sha256(os.fsencode(cache_folder().resolve())).hexdigest()[:12]
    stage, clearing, whole = (folder / f".{token}.{step}" for step in ("part", "clear", "whole"))

    def move_in() -> None:
        if clearing.exists():
            stage.mkdir(exist_ok=True)
            for old in list(folder.glob("[!.]*")):
                old.replace(stage / old.name)
            clearing.rename(whole)
        if whole.exists():
            _merge(whole, folder)
        shutil.rmtree(stage, ignore_errors=True)

    with locked(folder):
        move_in()
        is_new = not folder.exists()
        stage.mkdir(parents=True)
        try:
            yield stage
        except BaseException as error:
            shutil.rmtree(stage, ignore_errors=True)
            _blame(error, stage, folder)
            if is_new:
                with suppress(OSError):
                    folder.rmdir()
            raise
        stage.rename(clearing if replace else whole)
        move_in()


def _blame(error: BaseException, scratch: Path, path: Path) -> None:
    """Name the user's own path in an error that names the scratch one, or none."""
    if isinstance(error, OSError) and error.strerror:
        named = error.filename2 or error.filename  # a copy's target, not its source
        if named is None or scratch.name in str(named):
            error.filename = str(path)


def _merge(source: Path, target: Path) -> None:
    """In the order of their names, so a workspace gains a domain's `rules` last."""
    for entry in sorted(source.iterdir()):
        if entry.is_dir() and (target / entry.name).is_dir():
            _merge(entry, target / entry.name)
        else:
            entry.replace(target / entry.name)
    source.rmdir()
