from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hybrid.core import geodesy
from hybrid.core.record import Record
from hybrid.runs import Entry
from hybrid.survey.searching.merging import ListedSighting, Repeats, is_contact, merge, rank_key
from hybrid.survey.searching.sightings import CONTACT_KEYS


def seen(source, east, *, length=1.5, along=0.0, chance=0.9, status="decided", box=None):
    longitude, latitude = geodesy.shifted(np.array([10.0, 60.0]), np.array([east, 0.0]))
    extra = dict.fromkeys(CONTACT_KEYS) | {
        "source": source,
        "box": box or [east * 14, 0, east * 14 + 14, 14],
        "longitude": longitude,
        "latitude": latitude,
        "uncertainty_m": 2.0,
        "length_m": length,
        "along_track_m": along,
    }
    return ListedSighting(source, Record(source, "sonar", "Mine", status, chance, extra=extra))


def decided(sighting, label):
    record = sighting.record
    return replace(
        sighting, entry=Entry(1, "1", record, False, record, {"decision": {"label": label}})
    )


def counts(*sightings):
    return [1 + len(each.passes) for each in merge(dict(enumerate(sightings))).values()]


def test_overlapping_lines_give_one_contact_from_the_best_sighting():
    assert merge({1: seen("1", 0, chance=0.8), 2: seen("2", 3, chance=0.99)}) == {
        2: Repeats([1], [1])
    }


def test_neighbours_in_one_pass_stay_apart_and_pair_off_with_the_next_line():
    assert counts(seen("1", 0), seen("1", 3)) == [1, 1]
    assert counts(seen("1", 0), seen("1", 3), seen("2", 0.5), seen("2", 3.5)) == [2, 2]


def test_a_second_pass_is_another_sighting_and_a_tile_border_is_not():
    assert counts(seen("1", 0), seen("1", 3, along=900)) == [2]
    assert counts(seen("1", 0, box=[0, 0, 20, 20]), seen("1", 0.1, box=[2, 1, 21, 20])) == [1]


def test_a_mine_beside_a_wreck_is_not_the_wreck():
    assert counts(seen("1", 0, length=30), seen("2", 8)) == [1, 1]


def test_a_reviewed_sighting_stays_the_contact():
    assert list(merge({1: decided(seen("1", 0, chance=0.6), "Mine"), 2: seen("2", 1)})) == [1]


def test_contacts_that_people_told_apart_stay_apart():
    assert counts(decided(seen("1", 0), "Mine"), decided(seen("2", 1), "Mine")) == [2]
    assert counts(decided(seen("1", 0), "Mine"), decided(seen("2", 1), None)) == [1, 1]


def test_decided_contacts_rank_first():
    doubtful, sure = seen("1", 0, status="uncertain"), seen("1", 90, chance=0.85)
    assert rank_key(sure.record) < rank_key(doubtful.record)


def test_doubtful_seafloor_stays_on_the_list():
    assert is_contact(Record("a", "sonar", "Seafloor", "uncertain", 0.4), "Seafloor")
    assert not is_contact(Record("a", "sonar", "Seafloor", "decided", 0.97), "Seafloor")


@given(st.lists(st.tuples(st.sampled_from("123"), st.integers(0, 400)), max_size=12))
def test_no_sighting_is_lost_and_their_order_does_not_matter(places):
    sightings = {number: seen(*place) for number, place in enumerate(dict.fromkeys(places))}
    contacts = merge(sightings)
    assert sum(1 + len(each.all) for each in contacts.values()) == len(sightings)
    assert merge(dict(reversed(sightings.items()))) == contacts
