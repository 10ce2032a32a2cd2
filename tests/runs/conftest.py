import pytest

from hybrid.core.facts import Fact
from hybrid.core.record import Record
from hybrid.core.verdict import Step
from hybrid.runs import Item, Job, Run


@pytest.fixture
def run(tmp_path):
    with Run.open(tmp_path / "run", create=True, about={"kind": "classify"}) as opened:
        yield opened


@pytest.fixture(scope="session")
def make_record():
    def make(image, label="Ship", status="decided", probability=0.9, shadow="two", **extra):
        return Record(
            image,
            "sonar",
            label,
            status,
            probability,
            facts={"shadow": Fact(shadow, {shadow: 1.0}, coverage=0.3)},
            trace=(Step(f"is_{label}", "...", "A sentence.", {"shadow": shadow}, str(label)),),
            provenance={"rules": "old"},
            extra=extra,
        )

    return make


@pytest.fixture
def add(run, make_record):
    def store(image, *args, **options):
        (id,) = run.store(Job(image, "1"), [Item(image, make_record(image, *args, **options))])
        return id

    return store
