"""Work on a stream in threads, with the results in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from termsieve.support.parallel import thread_limit

Item = TypeVar("Item")
Result = TypeVar("Result")

AHEAD = 2  # items for each thread


def map_in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Yield the result of each item, while other threads work on the next few.

    The caller is one of the threads: it makes the items, uses the results, and works in between.
    """
    items = iter(items)
    first = list(islice(items, min(threads, 2)))
    if len(first) < 2:  # the work itself may then use the threads
        yield from map(work, chain(first, items))
        return

    def alone(item: Item) -> Result:
        with thread_limit(1):
            return work(item)

    waiting: deque[tuple[Item, Future[Result]]] = deque()

    def oldest() -> Result:
        for at in range(len(waiting)):
            item, future = waiting[at]
            if waiting[0][1].done():
                break
            if future.cancel():  # no helper has started it
                waiting[at] = item, (own := Future[Result]())
                own.set_result(alone(item))
        return waiting.popleft()[1].result()

    pool = ThreadPoolExecutor(threads - 1, "termsieve")
    try:
        for item in chain(first, items):
            waiting.append((item, pool.submit(alone, item)))
            if len(waiting) >= AHEAD * threads:
                yield oldest()
        while waiting:
            yield oldest()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
