"""The user's cache folder, and the locks in it. It is safe to delete when nothing is running."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def cache_folder() -> Path:
    from platformdirs import user_cache_dir

    return Path(os.environ.get("HYBRID_CACHE") or user_cache_dir("hybrid"))


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Take turns with other threads and processes at reading, changing and writing `path`.

    The lock lives in the cache, so that nothing is left beside the user's file.
    """
    from filelock import FileLock

    name = hashlib.sha256(os.fsencode(os.path.normcase(path.resolve()))).hexdigest()[:32]
    folder = cache_folder() / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / name):
        yield
