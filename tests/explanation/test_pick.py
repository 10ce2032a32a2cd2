from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hybrid.explanation.pick import submodular_pick

IMAGES = st.lists(st.dictionaries(st.sampled_from("abcdefg"), st.floats(0.2, 1)), max_size=7)


def test_a_rare_reason_is_picked_before_a_repeat_of_a_common_one():
    wreck, plane = {"rule wreck": 1, "shape hull": 0.8}, {"rule plane": 1}
    picks = submodular_pick([wreck] * 20 + [plane], 5)
    assert [pick.index for pick in picks] == [0, 20]
    assert picks[1].adds == ("rule plane",)
    assert picks[1].coverage == 1


@given(IMAGES, st.integers(1, 3))
def test_the_pick_is_within_the_greedy_bound_of_the_best(images, count):
    def worth(chosen):
        return sum(
            sum(each.get(name, 0) for each in images) ** 0.5 for name in set().union(*chosen)
        )

    picks = submodular_pick(images, count)
    found = worth(images[pick.index] for pick in picks)
    best = max(map(worth, combinations(images, min(count, len(images)))))
    assert found >= 0.632 * best
    if picks:
        assert picks[-1].coverage == pytest.approx(found / worth(images))
