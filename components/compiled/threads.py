"""Sharing a kernel's rows among threads.

Python's own threads run kernels that have let go of the GIL. Unlike numba's `parallel=True`, they
survive a fork, sleep while there is no work, and need no second, serial copy of each kernel.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
from numba import config

from .table import Table

_MOST_SHARES = 32
_STRETCH = 40_000  # rows


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(config.NUMBA_NUM_THREADS, thread_name_prefix="ecsflock")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def in_shares(kernel: Callable[..., Any], rows: int, *arguments: Any, share: int = 2048) -> None:
    """Call `kernel(*arguments, start, stop)` until all rows are done, `share` or more at a time.

    The shares depend on the row count alone, so the number of threads cannot change a result.
    """
    count = min(rows // share, _MOST_SHARES)
    if count < 4:  # not worth waking a thread for
        kernel(*arguments, 0, rows)
        return
    shares = iter([(rows * share // count, rows * (share + 1) // count) for share in range(count)])

    def work() -> None:
        for start, stop in shares:
            kernel(*arguments, start, stop)

    helpers = [_pool().submit(work) for _ in range(min(config.NUMBA_NUM_THREADS, count) - 1)]
    try:
        work()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()


def in_stretches(kernel: Callable[..., Any], *arguments: Any) -> list[Any]:
    """For a quick kernel that treats each row alone: call it on stretches of all its tables and arrays."""
    if len(arguments[0]) < 4 * _STRETCH:
        return [kernel(*arguments)]
    results = []

    def work(start: int, stop: int) -> None:
        results.append(
            kernel(*(each[start:stop] if isinstance(each, Table | np.ndarray) else each for each in arguments))
        )

    in_shares(work, len(arguments[0]), share=_STRETCH)
    return results


def workers_for(rows: int) -> int:
    """How many threads a library call over this many rows should use."""
    return int(config.NUMBA_NUM_THREADS) if rows >= 8192 else 1
