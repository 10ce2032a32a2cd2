"""Whatever a user does between reruns, no decision is lost and no record is doubled.

The detector and the rules are real. The other model is the shipped one, made to look at another
size, so that its maps and boxes differ.
"""

import csv
import hashlib
import shutil
import tempfile
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from PIL import Image

import hybrid
from hybrid.perception.boxes import overlap
from hybrid.runs import Run
from hybrid.runs.reviews import add_review, undo
from hybrid.survey.scan import scan

PICTURES = "human-1", "mine-1", "ship-1"
KINDS = st.sampled_from(["classify", "scan"])
PICKS = st.integers(0, 5)
RULES = "anything: Image(?i) ^ object_at_least(?i, zero) -> Unknown_Contact(?i)"
SAYINGS = [
    {"action": "reject"},
    {"action": "relabel", "label": "Fish"},
    {"action": "accept", "label": "Mine"},
    {"action": "correct", "facts": {"length": "12"}},
]


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Project(RuleBasedStateMachine):
    """A folder of pictures, with a run of `classify` and one of `scan`."""

    def __init__(self, scratch, domains):
        super().__init__()
        self.root = shutil.copytree(scratch / "start", Path(tempfile.mkdtemp(dir=scratch), "a"))
        self.domains, self.numbers = domains, count()
        self.places = {name: Path(name) for name in ("pictures", "classify", "scan")}
        self.model = self.rules = False
        self.reviews = {"classify": {}, "scan": {}}  # those that stand, by record
        self.picture_of = {}  # the digest of each reviewed record's file

    def path(self, name):
        return self.root / self.places[name]

    def files(self):
        return sorted(self.path("pictures").iterdir())

    @initialize(picks=st.tuples(PICKS, PICKS), saying=st.sampled_from(SAYINGS))
    def begin_to_review(self, picks, saying):
        for kind, pick in zip(self.reviews, picks, strict=True):
            self.review(kind=kind, pick=pick, saying=saying)

    @rule(kind=KINDS, pick=PICKS, saying=st.sampled_from(SAYINGS))
    def review(self, kind, pick, saying):
        with Run.open(self.path(kind)) as run:
            live = [each for each in run.entries() if not each.superseded]
            id = live[pick % len(live)].id
            review = add_review(run, id, reviewer="ann", **saying)
            sql = "SELECT jobs.digest FROM records JOIN jobs USING (source) WHERE id = ?"
            self.picture_of.setdefault((kind, id), run.query(sql, (id,))[0][0])
        self.reviews[kind].setdefault(id, []).append(review)

    @precondition(lambda self: all(self.reviews.values()))
    @rule(kind=KINDS)
    def take_back(self, kind):
        id = min(self.reviews[kind])
        with Run.open(self.path(kind)) as run:
            undo(run, self.reviews[kind][id].pop().id)
        if not self.reviews[kind][id]:
            del self.reviews[kind][id]

    @rule(pick=PICKS)
    def rename_a_file(self, pick):
        self.files()[pick % len(PICTURES)].rename(
            self.path("pictures") / f"{next(self.numbers)}.png"
        )

    @rule(pick=PICKS)
    def exchange_two_names(self, pick):
        one, other = (self.files()[(pick + step) % len(PICTURES)] for step in (0, 1))
        held = one.rename(self.root / "held")
        other.rename(one)
        held.rename(other)

    @rule(name=st.sampled_from(["pictures", "classify", "scan"]))
    def move_a_folder(self, name):
        before, self.places[name] = self.path(name), Path(f"{next(self.numbers)}", name)
        self.path(name).parent.mkdir()
        before.rename(self.path(name))

    @rule()
    def copy_the_project(self):
        copy = self.root.with_name(str(next(self.numbers)))
        self.root = shutil.copytree(self.root, copy, copy_function=shutil.copy)  # with new times

    @rule(kind=KINDS)
    def edit_the_rules(self, kind):
        self.rules = not self.rules
        self.rerun(kind=kind)

    @rule(kind=KINDS)
    def change_the_model(self, kind):
        self.model = not self.model
        self.rerun(kind=kind)

    @rule(kind=KINDS)
    def rerun_with_the_disk_unplugged(self, kind):
        files = self.files()
        self.path("pictures").rename(self.root / "unplugged")
        self.command(kind, files)
        (self.root / "unplugged").rename(self.path("pictures"))

    @rule(kind=KINDS)
    def rerun(self, kind):
        printed = self.command(kind, self.files())
        with Run.open(self.path(kind)) as run:
            live = [each for each in run.entries() if not each.superseded]
            assert sorted(map(repr, printed)) == sorted(map(repr, run.records()))
            assert len(run.query("SELECT 1 FROM jobs")) == len(PICTURES)
        for entry in live:
            picture = digest(Path(entry.record.image))
            assert self.picture_of.get((kind, entry.id), picture) == picture
            others = [
                it.record
                for it in live
                if it.record.image == entry.record.image and it is not entry
            ]
            assert not any(self.same_thing(kind, entry.record, other) for other in others)
            if facts := entry.decision and entry.decision["corrections"]:
                assert entry.current.facts["length"].number == float(facts["length"])
        if kind == "classify":
            assert len(live) == len(PICTURES)
        else:
            with (self.path(kind) / "contacts.csv").open(encoding="utf-8-sig") as file:
                listed = [row["label"] or None for row in csv.DictReader(file)]
            assert listed == [each.label for each in printed] and None not in listed

    def same_thing(self, kind, one, other):
        return kind == "classify" or overlap(one.extra["box"], other.extra["box"]) > 0.3

    def command(self, kind, files):
        domain = self.domains[self.model, self.rules]
        if kind == "scan":
            return scan(domain, files, self.path(kind)).records
        return list(domain.classify_many(files, out=self.path(kind)))

    @invariant()
    def every_decision_stands(self):
        for kind, reviewed in self.reviews.items():
            with Run.open(self.path(kind)) as run:
                decided = {it.id: it for it in run.entries() if it.reviewed and not it.superseded}
            assert decided.keys() == reviewed.keys()
            for id, reviews in reviewed.items():
                if words := [each for each in reviews if each.action != "correct"]:
                    assert decided[id].current.label == words[-1].label

    def teardown(self):
        for kind in self.reviews:
            self.rerun(kind=kind)
        self.every_decision_stands()


@pytest.fixture
def domains(sonar, tmp_path):
    """By whether the model, and whether the rules, are other than the shipped ones."""
    size, content = sonar.detector.settings.size, sonar.model.read_bytes()
    changed = content.replace(b'"size": %d' % size, b'"size": %d' % (size - 32))
    assert changed != content
    (model := tmp_path / "other.onnx").write_bytes(changed)
    (rules := tmp_path / "other.swrl").write_text(RULES)
    return {
        (bool(m), bool(r)): hybrid.load("sonar", model=m, rules=r)
        for m in (None, model)
        for r in (None, rules)
    }


def test_no_decision_is_lost_and_no_record_doubles(domains, repository, tmp_path):
    (pictures := tmp_path / "start/pictures").mkdir(parents=True)
    for name in PICTURES:
        with Image.open(repository / f"data/sonar/{name}.png") as image:
            image.convert("L").resize((160, 160)).save(pictures / f"{name}.png")
    list(domains[False, False].classify_many(pictures, out=tmp_path / "start/classify"))
    scan(domains[False, False], pictures, tmp_path / "start/scan")
    quick = settings(
        max_examples=15,
        stateful_step_count=12,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Project(tmp_path, domains), settings=quick)
