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
LIGHT, MEDIUM, HEAVY = 80_000, 4000, 1000
_MOST_SHARES = 16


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
    count = max(min(len(rows) // share, _MOST_SHARES) // 2 * 2, 1)  # an odd one would leave a thread waiting
    shares = iter([rows[len(rows) * part // count : len(rows) * (part + 1) // count] for part in range(count)])

    def take_shares() -> int:
        return sum(work(each) or 0 for each in shares)

    helpers = [_pool().submit(take_shares) for _ in range(min(config.NUMBA_NUM_THREADS, count) - 1)]
    try:
        total = take_shares()
    finally:
        counts = [helper.result() for helper in helpers if not helper.cancel()]
    return total + sum(counts)


def workers_for(rows: int) -> int:
    """How many threads a library call over this many rows should use."""
    return int(config.NUMBA_NUM_THREADS) if rows >= 2 * MEDIUM else 1
