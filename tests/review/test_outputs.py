"""The files that a command wrote follow the review."""

import logging
import threading

from hybrid.review import outputs
from hybrid.review.outputs import OutputWriter


def test_changes_during_a_write_share_one_more():
    started, resume, calls = threading.Event(), threading.Event(), []

    def write():
        calls.append(1)
        started.set()
        resume.wait(30)

    writer = OutputWriter(write)
    with writer.following():
        assert started.wait(30)
        for _ in range(5):
            writer.request()
        resume.set()
    assert len(calls) == 2


def test_a_file_that_is_held_open_is_named_once_and_written_later(monkeypatch, caplog):
    monkeypatch.setattr(outputs, "RETRY_S", 0)
    refusals, written = [PermissionError(13, "In use", "contacts.csv")] * 3, threading.Event()

    def write():
        if refusals:
            raise refusals.pop()
        written.set()

    with caplog.at_level(logging.WARNING), OutputWriter(write).following():
        assert written.wait(30)
    assert ["contacts.csv" in each for each in caplog.messages] == [True]
