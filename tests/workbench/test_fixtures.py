from dataclasses import replace

import pytest

import hybrid
from hybrid.core.errors import HybridError
from hybrid.core.workspace import BUILT_IN, domains_in
from hybrid.workbench.fixtures import add_fixture, read_file, read_fixtures
from hybrid.workbench.regression import accept, run_fixtures, untested_rules

CASE = '[[case]]\nname = "a"\n'


@pytest.fixture(scope="module", params=domains_in(BUILT_IN))
def built_in(request):
    domain = hybrid.load(request.param, reasoner="pellet")
    return domain, run_fixtures(domain)


@pytest.fixture
def outcomes(sonar, tmp_path):
    def run(text=None):
        if text is not None:
            (tmp_path / "fixtures.toml").write_text(text, encoding="utf-8")
        return run_fixtures(sonar, read_file(tmp_path / "fixtures.toml"))

    return run


def test_the_shipped_fixtures_pass_through_the_detector_and_pellet(built_in):
    _, outcomes = built_in
    assert any(outcome.fixture.image for outcome in outcomes)
    failed = [each for each in outcomes if not each.passed]
    assert [(e.fixture.name, e.record.message, *map(str, e.differences)) for e in failed] == []


def test_every_rule_has_a_case_of_facts_alone(built_in):
    domain, outcomes = built_in
    assert untested_rules(domain, [each for each in outcomes if not each.fixture.image]) == []


def test_every_sonar_class_has_two_images(sonar):
    cases = [each for each in read_fixtures(sonar.files) if each.image and not each.given]
    for label in sonar.vocabulary.classes:
        assert len({each.image for each in cases if each.label == label}) >= 2


def test_each_kind_of_difference_is_named_then_accepted_with_comments_kept(outcomes, tmp_path):
    text = (
        f'# Keep me.\n{CASE}given = {{ object = "two", shape = "hull" }}\n'
        'facts = { object = "zero..one", shape = ["hull", "body"] }\n'
        'rules = ["contact", "aircraft"]\nclass = "Plane"  # Me too.\n'
    )
    (failed,) = outcomes(text)
    facts, rules, label = map(str, failed.differences)
    assert facts == "object: expected zero..one, got two"
    assert "aircraft did not fire" in rules and "wreck also fired" in rules
    assert label == "class: expected Plane, got Ship"
    accept([failed])
    assert outcomes()[0].passed
    updated = (tmp_path / "fixtures.toml").read_text()
    assert "# Keep me." in updated and 'class = "Ship"  # Me too.' in updated


@pytest.mark.parametrize("expectation", ["", 'class = "Ship"', 'status = "decided"'])
def test_a_case_never_passes_by_expecting_nothing_or_getting_nothing(outcomes, expectation):
    (failed,) = outcomes(CASE + expectation)
    assert not failed.passed
    accept([failed])
    assert outcomes()[0].passed and outcomes()[0].fixture.status == "no_rule"


@pytest.mark.parametrize("line", ['image = "gone.png"', 'given = { shadow = "lots" }'])
def test_a_case_that_cannot_run_fails_alone_and_is_never_accepted(outcomes, line):
    broken, other = outcomes(f'{CASE}{line}\n[[case]]\nstatus = "no_rule"\n')
    assert broken.broken and not broken.differences and other.passed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CASE + 'clas = "Ship"', 'Did you mean "class"'),
        (CASE + 'rules = "wreck"', r"write rules as in rules = \["),
        (CASE + "class = Ship", "line 3"),
        (CASE * 2, "two cases are named"),
        ('[case]\nname = "a"', r"\[\[case\]\]"),
        ("format = 2", "format 2"),
        ("a = " + "[" * 100_000, "nested too deeply"),
    ],
    ids=range(7),
)
def test_a_slip_in_the_file_is_named(outcomes, text, message):
    with pytest.raises(HybridError, match=message):
        outcomes(text)


def test_an_added_case_passes_and_takes_a_free_name(sonar, repository, tmp_path):
    files = replace(sonar.files, root=tmp_path)
    case = sonar.examine(
        repository / "data/sonar/ship-1.png", facts={"length": 25}, region="0,0 300,310"
    )
    added = [add_fixture(files, case.record, picture) for picture in (case.picture, None)]
    added.append(add_fixture(files, case.record, case.picture, label="Plane"))
    assert [each.name for each in added] == ["ship-1", "ship-1-2", "ship-1-3"]
    assert [each.passed for each in run_fixtures(sonar, read_fixtures(files))] == [
        True,
        True,
        False,
    ]
