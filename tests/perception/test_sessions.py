import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from hybrid.perception.sessions import DIRECT_ML, Session


@pytest.mark.parametrize(
    ("provider", "together"), [(DIRECT_ML, False), ("CPUExecutionProvider", True)]
)
def test_threads_take_turns_only_on_direct_ml(provider, together):
    both = threading.Barrier(2)

    def run(*_):
        try:
            both.wait(timeout=30 if together else 0.2)
        except threading.BrokenBarrierError:
            return [False]
        return [True]

    loaded = SimpleNamespace(
        run=run,
        get_providers=lambda: [provider],
        get_modelmeta=lambda: SimpleNamespace(custom_metadata_map={}),
        get_outputs=list,
    )
    session = Session(loaded)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(session.run, [None] * 2, [{}] * 2)) == [[together]] * 2
