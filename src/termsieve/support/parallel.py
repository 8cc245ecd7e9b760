"""Threads under one budget, and the progress of long work.

The kernels release the GIL, so plain threads run them in parallel. Results never depend on the
number of threads.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import Context, ContextVar
from functools import cache
from itertools import pairwise
from numbers import Integral
from threading import Semaphore
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

from termsieve.support.errors import InputError
from termsieve.support.machine import cpu_count

if TYPE_CHECKING:  # `termsieve --help` gets here, and has no need of NumPy
    from termsieve.support.arrays import Array

Item = TypeVar("Item")
Result = TypeVar("Result")
Advance: TypeAlias = Callable[[float], None]
Display: TypeAlias = Callable[[str, float | None], AbstractContextManager[Advance]]


class _Budget(NamedTuple):
    threads: int
    idle: Semaphore


_budget: ContextVar[_Budget | None] = ContextVar("budget", default=None)
# Worker threads start with no display, so work nested inside them stays quiet.
_display: ContextVar[Display | None] = ContextVar("display", default=None)


def thread_count(n_jobs: int | None = None) -> int:
    """Return how many threads `n_jobs` allows, within the budget in force.

    None and -1 mean every core that this process may use, -2 all but one, and so on.
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"The number of jobs is {n_jobs!r}; give 1 or more, or -1 for all cores.")
    budget = _budget.get()
    if n_jobs is None:
        return budget.threads if budget else cpu_count()
    wanted = int(n_jobs) if n_jobs > 0 else max(1, cpu_count() + 1 + n_jobs)
    return min(wanted, budget.threads) if budget else wanted


@contextmanager
def thread_limit(n_jobs: int | None) -> Iterator[_Budget]:
    """Keep all the work inside the block, however deeply nested, to this many threads."""
    threads = thread_count(n_jobs)
    budget = _budget.get()
    if budget is None or threads < budget.threads:
        budget = _Budget(threads, Semaphore(threads - 1))
    token = _budget.set(budget)
    try:
        yield budget
    finally:
        _budget.reset(token)


def parallel_map(
    work: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None = None
) -> list[Result]:
    """Apply `work` to each item, in the calling thread and those that the budget has idle."""
    waiting = deque(enumerate(items))
    if len(waiting) == 1 and n_jobs is None:
        return [work(waiting[0][1])]
    results: dict[int, Result] = {}

    def drain() -> None:
        try:
            while True:
                try:
                    place, item = waiting.popleft()
                except IndexError:
                    return
                results[place] = work(item)
        finally:  # after Ctrl-C or an error, nothing more is started
            waiting.clear()

    with thread_limit(n_jobs) as budget:
        helpers = _start_helpers(drain, len(waiting) - 1, budget)
        drain()
        # A helper that has not started has nothing left to do.
        if busy := [helper for helper in helpers if not helper.cancel()]:
            budget.idle.release()  # while this thread waits, their nested work may take its place
            try:
                for helper in busy:
                    helper.result()
            except Exception:
                budget.idle.acquire()
                raise
            budget.idle.acquire()
    return [results[place] for place in range(len(results))]


def side_by_side(first: Callable[[], Item], second: Callable[[], Result]) -> tuple[Item, Result]:
    """Do two jobs, at once if a thread is idle, and return their results."""
    jobs: list[Callable[[], Any]] = [first, second]
    one, other = parallel_map(lambda job: job(), jobs)
    return one, other


def map_with_progress(
    title: str, work: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None = None
) -> list[Result]:
    """Run `parallel_map` as a stage of its own."""
    with stage(title, len(items)) as advance:

        def tracked(item: Item) -> Result:
            result = work(item)
            advance(1)
            return result

        return parallel_map(tracked, items, n_jobs)


def threads_for(size: int, n_jobs: int | None = None, least: int = 1 << 16) -> int:
    """Return how many threads should share work of this size, so that each gets `least`."""
    return max(1, min(thread_count(n_jobs), size // least))


def even_ranges(offsets: "Array", pieces: int) -> list[tuple[int, int]]:
    """Cut the rows that `offsets` bound into at most `pieces` ranges of about equal content."""
    rows = len(offsets) - 1
    if pieces <= 1 or rows <= 1:
        return [(0, rows)]
    first = int(offsets[0])
    size = int(offsets[-1] - offsets[0])
    marks = [first + size * piece // pieces for piece in range(1, pieces)]
    return list(pairwise(sorted({0, rows, *offsets.searchsorted(marks).tolist()})))


def stage(title: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Open a stage of work; call what it yields with each further amount done."""
    display = _display.get()
    return display(title, total) if display else nullcontext(lambda amount: None)


@contextmanager
def shown_by(display: Display | None) -> Iterator[None]:
    """Show the progress of the work inside the block on this display."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def _start_helpers(drain: Callable[[], None], most: int, budget: _Budget) -> list[Future[None]]:
    def under_budget() -> None:
        _budget.set(budget)
        drain()

    helpers: list[Future[None]] = []
    while len(helpers) < most and budget.idle.acquire(blocking=False):
        helpers.append(_pool(os.getpid()).submit(Context().run, under_budget))
        helpers[-1].add_done_callback(lambda helper: budget.idle.release())
    return helpers


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Return this process's pool: threads do not survive a fork. It starts them as needed."""
    return ThreadPoolExecutor(256, "termsieve")
