import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx2

from hybrid.runs import Run
from hybrid.runs.reviews import reviews_of


def test_two_tabs_writing_and_a_kill_lose_no_acknowledged_decision(folder, ids, start_server):
    acknowledged, id = [], ids["ship-1"]

    def tab(name, link, enough, wanted):
        with httpx2.Client(trust_env=False, timeout=60) as client, suppress(httpx2.TransportError):
            for number in count():
                decision = {"action": "reject", "reviewer": name, "comment": f"{name} {number}"}
                client.post(
                    link.replace("/?", f"/case/{id}/reviews?"), json=decision
                ).raise_for_status()
                acknowledged.append(decision["comment"])
                if len(acknowledged) >= wanted:
                    enough.set()

    for life in (1, 2):
        (server, link), enough = start_server(), threading.Event()
        assert link.startswith("http://127.0.0.1:")
        with ThreadPoolExecutor(2) as pool:
            tabs = [pool.submit(tab, f"{side}-{life}", link, enough, 25 * life) for side in "ab"]
            enough.wait(60)
            server.kill()
        for each in tabs:
            each.result()
        with Run.open(folder) as run:
            assert run.query("PRAGMA integrity_check") == [("ok",)]
            assert {each.comment for each in reviews_of(run, id)} >= set(acknowledged)
        assert len(acknowledged) >= 25 * life
