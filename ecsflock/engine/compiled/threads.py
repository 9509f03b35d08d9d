"""Sharing a kernel's rows among threads.

Python's own threads run kernels that have let go of the GIL. Unlike numba's `parallel=True`, they
survive a fork, sleep while there is no work, and need no second, serial copy of each kernel.
"""

import os
import threading
from collections.abc import Callable
from functools import partial, wraps
from queue import SimpleQueue
from typing import Any, cast

from numba import config

from .kernels import kernel

# How many rows are worth a thread's while, by the work that each takes.
LIGHT = 80_000
MEDIUM = 6000
HEAVY = 1000


class _Helper:
    """A thread, built on what an interrupt cannot leave half done. A pool's own locks would stay held for ever."""

    def __init__(self) -> None:
        self.jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self.busy = threading.Lock()
        threading.Thread(target=self._serve, name="ecsflock", daemon=True).start()

    def _serve(self) -> None:
        while True:
            job = self.jobs.get()
            with self.busy:
                job()
            del job  # or its arrays would be kept


_helpers: list[_Helper] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.clear)


def wait_for_helpers() -> None:
    for helper in _helpers:
        with helper.busy:
            pass


def parallel[F: Callable[..., Any]](share: int, most_dims: int = 3) -> Callable[[F], F]:
    """A kernel whose last argument is a range, which is split among threads, `share` or more rows at a time.

    If it returns a count, the call returns the sum.
    """

    def decorate(function: F) -> F:
        whole = kernel(function, most_dims)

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

    counts: list[int] = []
    errors: list[Exception] = []

    def take_shares(first: int) -> None:
        """Each thread starts on rows of its own, which are in its cache, and then helps the others."""
        try:
            for part in range(first, first + count):
                if (each := untaken.pop(part % count, None)) is not None:
                    counts.append(work(each) or 0)
        except Exception as error:
            errors.append(error)

    threads = min(config.NUMBA_NUM_THREADS, count)
    try:
        for thread in range(1, threads):
            if thread > len(_helpers):
                _helpers.append(_Helper())
            _helpers[thread - 1].jobs.put(partial(take_shares, count * thread // threads))
        take_shares(0)
        wait_for_helpers()  # one that has yet to wake will find nothing left
    except BaseException:
        untaken.clear()
        wait_for_helpers()  # or a kernel would write to arrays that have been freed
        raise
    if errors:
        raise errors[0]
    return sum(counts)


def workers_for(rows: int, share: int = MEDIUM) -> int:
    """How many threads this many rows are worth."""
    return max(min(int(config.NUMBA_NUM_THREADS), rows // share), 1)
