"""Keeps the files of a run under review up to date, without holding up the reviewer."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hybrid.classification.domain import Domain
from hybrid.core.errors import HybridError
from hybrid.core.failures import describe
from hybrid.runs import Run

REST = 2  # between two writes, in times what the last one took
RETRY_S = 10.0

log = logging.getLogger(__name__)


def write_run_files(run: Run, domain: Domain) -> None:
    """Write again, from the run's current state, the files that its command wrote."""
    kind = run.about.get("kind")
    if kind == "monitor":
        from hybrid.monitor import refresh_work_list

        refresh_work_list(run, domain)
    elif kind == "scan" and domain.vocabulary.exclusive:
        from hybrid.survey.seabed.survey_maps import refresh_totals

        refresh_totals(run)
    elif kind == "scan":
        from hybrid.survey.contact_scan import refresh_survey

        refresh_survey(run, domain)


class OutputWriter:
    """Calls `write` after changes. Those that come during a write share the next one."""

    def __init__(self, write: Callable[[], None]) -> None:
        self._write, self._writing = write, threading.Lock()
        self._wanted, self._closing = threading.Event(), threading.Event()
        self._stale, self._fault = True, ""  # a killed app may have left the files behind

    def request(self) -> None:
        """Something has changed. Returns at once."""
        self._stale = True
        self._wanted.set()

    def flush(self) -> None:
        """Return when the files hold every change so far. Raises if one cannot be written."""
        with self._writing:
            if self._stale:
                self._stale = False
                try:
                    self._write()
                except BaseException:
                    self._stale = True
                    raise

    @contextmanager
    def following(self) -> Iterator[None]:
        """Write in a thread of its own during the block, and what is still due at its end."""
        self._closing.clear()
        self._wanted.set()
        (thread := threading.Thread(target=self._follow, daemon=True)).start()
        try:
            yield
        finally:
            self._closing.set()
            self._wanted.set()
            thread.join()
            self._try()

    def _follow(self) -> None:
        while self._wanted.wait() and not self._closing.is_set():
            self._wanted.clear()
            started = time.monotonic()
            written = self._try()
            if self._closing.wait(REST * (time.monotonic() - started) if written else RETRY_S):
                return
            if not written:
                self._wanted.set()

    def _try(self) -> bool:
        """A table that a spreadsheet holds open fails until it is closed, so it is said once."""
        earlier, self._fault = self._fault, ""
        try:
            self.flush()
        except (HybridError, OSError) as error:
            self._fault = describe(error)
        if self._fault not in ("", earlier):
            log.warning("The run's files are behind the review. %s", self._fault)
        return not self._fault
