"""Simulated recordings, and the means to save them again as other recorders would."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
import pyxtf

from hybrid.simulation.sonar.recording import SimulatedLine, record_line
from hybrid.survey.reading.formats import open_file
from hybrid.survey.reading.pieces import Hints


@pytest.fixture(scope="session")
def line(tmp_path_factory):
    """A turning line with one wreck to port, and the truth about that wreck."""
    path = tmp_path_factory.mktemp("line") / "line.xtf"
    short = SimulatedLine(length_m=50, range_m=32, altitude_m=5, samples=512, kinds=("hull",))
    (truth,) = record_line(np.random.default_rng(0), path, short)
    return path, truth


@pytest.fixture(scope="session")
def strip(line):
    """The port side of the line, with the wreck, in pixels of 7 cm."""
    return open_file(line[0], Hints()).pieces[0]().pixels[:, 20:430]


@pytest.fixture
def rewritten(line, tmp_path) -> Callable[..., Path]:
    """Save the line again after `change(header, pings)`, which may return other pings."""

    def rewrite(change, name="changed.xtf"):
        header, packets = pyxtf.xtf_read(str(line[0]))
        pings = packets[pyxtf.XTFHeaderType.sonar]
        pings = change(header, pings) or pings
        for ping in pings:
            ping.NumChansToFollow = len(ping.data)
            ping.NumBytesThisRecord = len(ping.to_bytes())
        (tmp_path / name).write_bytes(bytes(header) + b"".join(ping.to_bytes() for ping in pings))
        return tmp_path / name

    return rewrite
