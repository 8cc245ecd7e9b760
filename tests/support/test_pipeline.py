"""Results come in order, from no more threads than allowed, and never far ahead of their use."""

import threading

import pytest

from termsieve.support.parallel import thread_count
from termsieve.support.pipeline import AHEAD, map_in_order


@pytest.mark.parametrize("threads", [1, 2, 3])
@pytest.mark.parametrize("count", [0, 1, 50])
def test_each_item_is_worked_once_and_comes_in_order(threads, count):
    taken, worked = [], []

    def items():
        for item in range(count):
            taken.append(item)
            yield item

    def work(item):
        worked.append((item, threading.get_ident()))
        return -item

    for place, result in enumerate(map_in_order(work, items(), threads)):
        assert result == -place
        assert len(taken) <= place + AHEAD * threads
    assert sorted(item for item, _ in worked) == list(range(count))
    assert len({thread for _, thread in worked}) <= threads


def test_work_that_shares_the_threads_starts_none_of_its_own():
    assert list(map_in_order(lambda item: thread_count(), range(9), 2)) == [1] * 9


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(map_in_order(lambda item: 1 / (item - 7), range(20), 2))
