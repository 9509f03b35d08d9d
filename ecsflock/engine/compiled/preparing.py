"""Getting every kernel ready before play, so that no frame waits for the compiler."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from numba import config

from . import cache
from .kernels import Kernel, kernels_for
from .sources import size_of
from .workers import compile_elsewhere

Progress = Callable[[int, int], None]  # told how much of the work is done, and of how much
_PATIENCE = 1.0  # seconds of compiling before we say why play has not begun
_BETWEEN_LOOKS = 0.2  # seconds, while another process compiles
_LONGEST_STALL = 30.0  # seconds without a new kernel, after which that process is taken to be suspended


def compile_kernels(dims: int, progress: Progress | None = None) -> None:
    """Load every kernel, and compile those that are missing. Progress is told only if some are."""
    if config.DISABLE_JIT:
        raise RuntimeError("ecsflock's kernels run only when compiled; unset NUMBA_DISABLE_JIT")
    if not _missing(dims):
        return
    progress = progress or _dots(dims)

    def report() -> None:
        ready = [kernel for kernel in kernels_for(dims) if dims in kernel.entry_points]
        progress(_work_in(ready), _work_in(kernels_for(dims)))

    with _turn_to_compile(dims, report), closing(compile_elsewhere(_missing(dims), dims)) as compiled:
        for kernel, code in compiled:
            cache.write(kernel.key(dims), code)
            kernel.install(dims, code)
            report()
        for kernel in _missing(dims):
            kernel.ready(dims)
            report()
    report()


def _work_in(kernels: list[Kernel]) -> int:
    return sum(size_of(kernel.sources.pieces) for kernel in kernels)


def _missing(dims: int) -> list[Kernel]:
    return [kernel for kernel in kernels_for(dims) if not kernel.load(dims)]


@contextmanager
def _turn_to_compile(dims: int, report: Callable[[], None]) -> Iterator[None]:
    """Of several processes that start at once, one compiles, and the others load what it writes."""
    from filelock import FileLock, Timeout

    folder = cache.writable_folder()
    if folder is None:
        yield
        return
    lock = FileLock(folder / "compiling.lock")
    written = 0
    stalled_since = time.monotonic()
    with suppress(NotImplementedError, PermissionError):  # with no lock each compiles for itself, which is only slow
        while not lock.is_locked and _missing(dims) and time.monotonic() - stalled_since < _LONGEST_STALL:
            with suppress(Timeout):
                lock.acquire(timeout=_BETWEEN_LOOKS)
            if written != (written := folder.stat().st_mtime_ns):
                stalled_since = time.monotonic()
            report()
    try:
        yield
    finally:
        lock.release()


def _dots(dims: int) -> Progress:
    start = time.perf_counter()
    shown = 0

    def show(done: int, total: int) -> None:
        nonlocal shown
        if done == shown or (not shown and time.perf_counter() - start < _PATIENCE):
            return
        opening = "" if shown else f"ecsflock: compiling for {dims}D; this happens once "
        print(f"{opening}.", end="\n" if done == total else "", file=sys.stderr, flush=True)
        shown = done

    return show
