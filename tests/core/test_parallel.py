import time
from itertools import count, islice

import pytest

from hybrid.core.parallel import AHEAD, ordered_map


def test_results_keep_the_order_of_the_items():
    def slow_first(number):
        time.sleep(0.02 * (number == 0))
        return number

    assert list(ordered_map(slow_first, range(30), threads=4)) == list(range(30))


def test_an_endless_input_is_read_only_a_little_ahead():
    numbers = count()
    assert list(islice(ordered_map(abs, numbers, threads=2), 5)) == [0, 1, 2, 3, 4]
    assert next(numbers) <= 5 + 2 * AHEAD


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(ordered_map(lambda number: 1 / number, [1, 0, 2]))
