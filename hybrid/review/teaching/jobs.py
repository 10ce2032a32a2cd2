"""Training and learning, which take too long for a request to wait on."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from hybrid.core.errors import UsageError
from hybrid.core.failures import describe
from hybrid.core.parallel import Report
from hybrid.training.trained import Progress


class BackgroundJob:
    """One piece of work at a time. Its result, or why it failed, stays until the next."""

    def __init__(self) -> None:
        self.stage, self.share, self.failure = "", 0.0, ""
        self.result: Any = None
        self._running = threading.Lock()

    @property
    def running(self) -> bool:
        """Whether the work has started and not ended."""
        return self._running.locked()

    def start(self, work: Callable[[Progress], object]) -> None:
        """Returns at once. If the app is stopped meanwhile, the old model stays."""
        if not self._running.acquire(blocking=False):
            raise UsageError("The model is being taught already. Wait for that to end.")
        self.stage, self.share, self.failure, self.result = "Starting", 0.0, "", None
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Callable[[Progress], object]) -> None:
        try:
            self.result = work(self._progress)
        except Exception as error:  # whatever it is, the page must say that the work has ended
            self.failure = describe(error)
        finally:
            self._running.release()

    @contextmanager
    def _progress(self, stage: str) -> Iterator[Report]:
        def report(done: float, total: float | None) -> None:
            self.share = done / total if total else 0.0

        self.stage, self.share = stage, 0.0
        yield report
