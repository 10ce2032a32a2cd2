from dataclasses import replace

import pytest

from hybrid.core.errors import HybridError
from hybrid.core.facts import LEVELS, UNKNOWN, Variable, Vocabulary
from hybrid.core.workspace import find_domain
from hybrid.ontology.writer import copy_domain, write_domain
from hybrid.reasoning.rulebook import Rulebook
from hybrid.workbench.check import check

ROOFS = Vocabulary(
    "roofs",
    (
        Variable("moss", "cue", LEVELS, (0.00001, 0.3, 0.6), "Green & soft."),
        Variable("loose tile", "cue", LEVELS, (0.05, 0.2, 0.5)),
        Variable("age", "measurement", ("known", UNKNOWN), measure="user", unit="years"),
        Variable("season", "context", ("summer", "winter", UNKNOWN)),
    ),
    ("Mossy", "Damaged", "Sound"),
    background="Sound",
    exclusive=True,
)


def test_a_written_domain_reads_back_and_its_starter_rules_pass_the_check(tmp_path):
    files = write_domain(tmp_path, ROOFS)
    vocabulary = Rulebook.open(files).vocabulary
    declared = tuple(replace(each, read=True) for each in vocabulary.variables if not each.cue)
    assert replace(vocabulary, variables=declared) == ROOFS
    assert vocabulary["moss_count"].cue == "moss"
    report = check(files)
    assert (report.errors, report.warnings, report.rules) == ((), (), 3)


def test_classes_keep_the_spelling_of_their_folders(tmp_path):
    classes = ("cat", "Big dog", "猫", "1st", "Image", "a&b")
    files = write_domain(
        tmp_path, Vocabulary("my pets", (Variable("look", "category", classes),), classes)
    )
    rulebook = Rulebook.open(files)
    verdicts = rulebook.decide_many([{"look": rulebook.fact("look", each)} for each in classes])
    assert tuple(each.label for each in verdicts) == classes


def test_a_copy_has_the_same_vocabulary_and_rules_and_overwrites_nothing(tmp_path):
    original = Rulebook.open(find_domain("drain"))
    copy = Rulebook.open(copy_domain(find_domain("drain"), tmp_path, "gullies"))
    assert (copy.vocabulary, copy.rules) == (
        replace(original.vocabulary, domain="gullies"),
        original.rules,
    )
    assert "../ontology/gullies.owl" in (tmp_path / "rules" / "catalog-v001.xml").read_text()
    with pytest.raises(HybridError, match="exists already"):
        write_domain(tmp_path, replace(ROOFS, domain="gullies"))


@pytest.mark.parametrize("cut", ["5", "0.0", "a tenth"])
def test_cuts_that_are_not_rising_shares_are_refused(tmp_path, cut):
    files = write_domain(tmp_path, ROOFS)
    files.ontology.write_text(
        files.ontology.read_text().replace('decimal">0.3<', f'string">{cut}<')
    )
    with pytest.raises(HybridError, match=r'roofs.owl: the cuts of "moss".*0.05, 0.2 and 0.5'):
        Rulebook.open(files)
