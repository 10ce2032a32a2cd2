from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hybrid.core.record import Record
from hybrid.survey import geodesy
from hybrid.survey.searching.merging import is_contact, merge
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
    return Record(source, "sonar", "Mine", status, chance, extra=extra)


def counts(*sightings):
    return [
        each.extra["sightings"]
        for each in merge(dict(zip("abcdef", sightings, strict=False))).values()
    ]


def test_overlapping_lines_give_one_contact_from_the_best_sighting():
    (contact,) = merge({"a": seen("1", 0, chance=0.8), "b": seen("2", 3, chance=0.99)}).values()
    assert contact.extra["source"] == "2"
    assert [each["source"] for each in contact.extra["also_seen"]] == ["1"]


def test_neighbours_in_one_pass_stay_apart_and_pair_off_with_the_next_line():
    assert counts(seen("1", 0), seen("1", 3)) == [1, 1]
    assert counts(seen("1", 0), seen("1", 3), seen("2", 0.5), seen("2", 3.5)) == [2, 2]


def test_a_second_pass_and_a_tile_border_in_one_file_are_repeats():
    assert counts(seen("1", 0), seen("1", 3, along=900)) == [2]
    assert counts(seen("1", 0, box=[0, 0, 20, 20]), seen("1", 0.1, box=[2, 1, 21, 20])) == [2]


def test_a_mine_beside_a_wreck_is_not_the_wreck():
    assert counts(seen("1", 0, length=30), seen("2", 8)) == [1, 1]


def test_a_reviewed_sighting_stays_the_contact():
    both = {"a": seen("1", 0, chance=0.6), "b": seen("2", 1)}
    assert list(merge(both, preferred={"a"})) == ["a"]


def test_a_file_that_failed_takes_no_rank():
    found = seen("2", 90, status="unusable", chance=0)
    failed = replace(found, extra=dict.fromkeys(found.extra) | {"source": "1"})
    ranked = merge({"a": failed, "b": found})
    assert {key: each.extra["rank"] for key, each in ranked.items()} == {"a": None, "b": 1}


def test_decided_contacts_rank_first():
    ranked = merge({"a": seen("1", 0, status="uncertain"), "b": seen("1", 90, chance=0.85)})
    assert [(key, each.extra["rank"]) for key, each in ranked.items()] == [("b", 1), ("a", 2)]


def test_doubtful_seafloor_stays_on_the_list():
    assert is_contact(Record("a", "sonar", "Seafloor", "uncertain", 0.4), "Seafloor")
    assert not is_contact(Record("a", "sonar", "Seafloor", "decided", 0.97), "Seafloor")


@given(st.lists(st.tuples(st.sampled_from("123"), st.integers(0, 400)), max_size=12))
def test_no_sighting_is_lost_and_their_order_does_not_matter(places):
    sightings = {str(number): seen(*place) for number, place in enumerate(places)}
    contacts = merge(sightings)
    assert sum(each.extra["sightings"] for each in contacts.values()) == len(places)
    assert merge(dict(reversed(sightings.items()))) == contacts
