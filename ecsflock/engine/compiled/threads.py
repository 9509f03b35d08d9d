"""Sharing a kernel's rows among threads.

Python's own threads run kernels that have let go of the GIL. Unlike numba's `parallel=True`, they
survive a fork, sleep while there is no work, and need no second, serial copy of each kernel.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, wraps
from typing import Any, cast

from numba import config

from .kernels import F, kernel

# How many rows are worth a thread's while, by the work that each takes.
LIGHT, MEDIUM, HEAVY = 80_000, 6000, 1000


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(config.NUMBA_NUM_THREADS, thread_name_prefix="ecsflock")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def parallel(share: int) -> Callable[[F], F]:
    """A kernel whose last argument is a range, which is split among threads, `share` or more rows at a time.

    If it returns a count, the call returns the sum.
    """

    def decorate(function: F) -> F:
        whole = kernel(function)

        @wraps(function)
        def call(*arguments: Any) -> Any:
            if len(arguments[-1]) < 2 * share:
                return whole(*arguments)
            return in_shares(lambda rows: whole(*arguments[:-1], rows), arguments[-1], share)

        return cast(F, call)

    return decorate


def in_shares(work: Callable[[range], Any], rows: range, share: int) -> int:
    """The shares depend on the rows alone, so the number of threads cannot change a result."""
    # Few, as each costs a turn with the GIL; and an even number, as an odd one would leave a thread waiting.
    count = min(len(rows) // share, 8 + len(rows) // 50_000) // 2 * 2
    if not count:
        return int(work(rows) or 0)
    untaken = {part: rows[len(rows) * part // count : len(rows) * (part + 1) // count] for part in range(count)}

    def take_shares(first: int) -> int:
        """Each thread starts on rows of its own, which are in its cache, and then helps the others."""
        shares = (untaken.pop(part % count, None) for part in range(first, first + count))
        return sum(work(each) or 0 for each in shares if each is not None)

    threads = min(config.NUMBA_NUM_THREADS, count)
    helpers = [_pool().submit(take_shares, count * thread // threads) for thread in range(1, threads)]
    try:
        total = take_shares(0)
    finally:
        counts = [helper.result() for helper in helpers if not helper.cancel()]
    return total + sum(counts)


def workers_for(rows: int, share: int = MEDIUM) -> int:
    """How many threads this many rows are worth."""
    return max(min(int(config.NUMBA_NUM_THREADS), rows // share), 1)
