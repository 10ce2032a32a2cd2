"""A training's state on disk, so that it resumes after an interruption."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hybrid.core.files import replacing

EVERY_S = 30


class Checkpoint:
    """The values of some variables, with named notes on how far the training is."""

    def __init__(self, path: Path, variables: Sequence[Any]) -> None:
        self._path, self._variables = path, variables
        self._saved_at = time.monotonic()

    def restore(self) -> dict[str, Any]:
        """Assign the saved values and return the notes. There are none before the first save."""
        if not self._path.exists():
            return {}
        with np.load(self._path, allow_pickle=False) as file:
            saved = dict(file)
        for number, variable in enumerate(self._variables):
            variable.assign(saved.pop(f"arr_{number}"))
        return saved

    def save(self, *, now: bool = False, **notes: Any) -> None:
        """Write, if it is asked for `now` or the last save is old."""
        if now or time.monotonic() - self._saved_at > EVERY_S:
            with replacing(self._path) as path:
                np.savez(path, *map(np.asarray, self._variables), **notes)
            self._saved_at = time.monotonic()
