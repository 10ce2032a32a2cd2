import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hybrid.core.errors import UsageError
from hybrid.runs.queue import counts, page, positions
from hybrid.runs.reviews import add_review


def images(found):
    return [entry.record.image for entry in found.entries]


def test_those_most_in_need_of_a_person_come_first(run, add):
    add("sure", probability=0.99)
    seen = add("seen", None, "conflict", None)
    add("less sure", probability=0.85)
    add("doubtful", status="uncertain", probability=0.5)
    add("gap", None, "no_rule", None)
    add_review(run, seen, reviewer="first", action="reject")
    assert images(page(run)) == ["gap", "doubtful", "less sure", "sure", "seen"]


def test_pages_hold_each_record_once_even_among_equals(run, add):
    for number in range(25):
        add(str(number), probability=0.9 + number % 2 / 30)
    found, after = [], None
    while (each := page(run, size=4, after=after)).next:
        found, after = found + images(each), each.next
    assert sorted(map(int, found + images(each))) == list(range(25))


def test_filters_and_search_combine(run, add):
    add("Épave 100%", "Ship", shadow="one", latitude=48.0, longitude=-68.0)
    add("b", "Ship", "uncertain")
    id = add("c", "Plane", shadow="one")
    add_review(run, id, reviewer="first", action="comment", comment="Twin tail")
    assert images(page(run, label="Ship", fact="shadow=one")) == ["Épave 100%"]
    assert images(page(run, rule="is_Ship", status="uncertain")) == ["b"]
    assert images(page(run, search="ÉPAVE %")) == ["Épave 100%"]
    assert images(page(run, search="tail", reviewed="no")) == ["c"]
    assert page(run, label="Mine").total == 0 and page(run).total == 3
    assert [(each.latitude, each.label) for each in positions(run)] == [(48.0, "Ship")]


def test_counts_follow_a_new_verdict(run, add):
    add("a", "Ship")
    add("a", "Plane")
    assert counts(run)["label"] == {"Plane": 1}


NAMES = st.text('aÉ-*" 𝄞', min_size=1, max_size=7)


@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(name=NAMES, other=NAMES)
def test_search_finds_what_reading_every_record_would_as_the_run_changes(run, add, name, other):
    add_review(run, add(name), reviewer="first", action="comment", comment=f"{other}.")
    add("replaced", other)
    for search in name, other, name[1:5]:
        rows, words = run.query("SELECT id, words FROM records"), search.casefold().split()
        expected = {id for id, text in rows if all(word in text for word in words)}
        assert {each.id for each in page(run, search=search, size=999).entries} == expected


@pytest.mark.parametrize(
    ("asked", "growth"), [({"label": "Ship", "fact": "shadow=two"}, 1.2), ({"search": "rare"}, 6)]
)
def test_a_page_costs_little_more_in_a_run_20_times_as_long(run, add, asked, growth):
    def steps():
        taken = []
        page(run, **asked)
        with run.transaction() as db:
            db.set_progress_handler(lambda: taken.append(1), 10)
            page(run, size=10, **asked)
            db.set_progress_handler(None, 0)
        return len(taken)

    add("rare")
    for number in range(600):
        add(str(number))
        if number == 30:
            short = steps()
    assert steps() <= growth * short


def test_a_mangled_link_is_a_usage_error(run):
    with pytest.raises(UsageError):
        page(run, after="x")
