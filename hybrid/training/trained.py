"""What every kind of training shares: its progress, its claim on a folder and its result."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import filelock

from hybrid.core.errors import HybridError
from hybrid.core.parallel import Report
from hybrid.training.calibration import HeldOutScore

Progress = Callable[[str], AbstractContextManager[Report]]


@dataclass(frozen=True)
class Trained:
    model: Path
    card: Path
    steps: int
    held_out: Mapping[str, HeldOutScore]
    unlearning: Mapping[float, float | None]  # the held-out loss with each lambda that was tried


@contextmanager
def workshop(folder: Path) -> Iterator[Path]:
    """Claim the folder, and yield an empty one in it. What a killed run left there is cleared."""
    scratch = folder / "scratch"
    try:
        with filelock.FileLock(folder / "lock", timeout=0):
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except filelock.Timeout:
        raise HybridError(
            f"{folder.parent}: another training is writing here. Wait for it, or give --out."
        ) from None
