"""Paths as they are written into a workspace's files."""

import os
from pathlib import Path


def route(path: Path, start: Path) -> str:
    """From the folder `start`, so that both can move. On Windows, no route leaves a drive."""
    path, start = path.parent.resolve() / path.name, start.resolve()
    return Path(os.path.relpath(path, start) if path.anchor == start.anchor else path).as_posix()
