"""Compiling on all cores. numba compiles under one lock, so each core needs a process.

They are started as plain Python and import only the library. `multiprocessing` would run the game's script again.
"""

import base64
import importlib
import json
import subprocess
import sys
import threading
from collections.abc import Generator
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from numba import config

from .kernels import KERNELS, Kernel
from .sources import size_of

_FEWEST_EACH = 4  # kernels: fewer do not repay the start of a process
_WORTH_OF_KNOWN = 4  # how much a compiled piece counts beside a kernel's length, in choosing the next
_LIBRARY = __name__.partition(".")[0]
_START = f"import gc, sys; gc.disable(); sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_ANSWER = b"kernel "  # tells our lines from whatever else a Python prints as it starts


def compile_elsewhere(kernels: list[Kernel], dims: int) -> Generator[tuple[Kernel, bytes]]:
    """Yields kernels with their machine code. The caller must compile any that are left out, for whatever reason."""
    jobs = _Jobs([kernel for kernel in kernels if kernel.name.startswith(f"{_LIBRARY}.")])
    count = min(config.NUMBA_NUM_THREADS, len(jobs.untaken) // _FEWEST_EACH)
    if count < 2 or not _can_start_python():
        return
    results: SimpleQueue[tuple[Kernel, bytes] | None] = SimpleQueue()
    with ExitStack() as stack:
        for _ in range(count):
            try:
                worker = _start_worker()
            except OSError:
                results.put(None)
                continue
            feeder = threading.Thread(target=_feed, args=(worker, jobs, dims, results))
            stack.callback(worker.communicate)
            stack.callback(feeder.join)
            feeder.start()
            stack.callback(worker.kill)
        for _ in range(count):
            yield from iter(results.get, None)


def _can_start_python() -> bool:
    """In a frozen game, or a program that embeds Python, `sys.executable` would start that program again."""
    return not getattr(sys, "frozen", False) and Path(sys.executable or "").name.lower().startswith("python")


def _start_worker() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-c", _START, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # what fails there is compiled again here, and fails with its traceback
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


class _Jobs:
    """Each process compiles a piece once, so kernels that share pieces should go to the same one."""

    def __init__(self, kernels: list[Kernel]) -> None:
        self.untaken = kernels
        self._lock = threading.Lock()

    def take(self, known: set[Any]) -> Kernel | None:
        """The kernel that gains most from the pieces that a process has compiled; long ones first."""

        def merit(kernel: Kernel) -> int:
            pieces = kernel.sources.pieces
            return size_of(pieces) + _WORTH_OF_KNOWN * size_of(pieces & known)

        with self._lock:
            if not self.untaken:
                return None
            kernel = max(self.untaken, key=merit)
            self.untaken.remove(kernel)
        known |= kernel.sources.pieces
        return kernel


def _feed(worker: Any, jobs: _Jobs, dims: int, results: SimpleQueue[tuple[Kernel, bytes] | None]) -> None:
    """Keep one worker busy until the jobs run out or it ends. Then put None."""
    known: set[Any] = set()
    try:
        with suppress(OSError, StopIteration):
            answers = (line for line in worker.stdout if line.startswith(_ANSWER) and line.endswith(b"\n"))
            while kernel := jobs.take(known):
                worker.stdin.write(f"{json.dumps([kernel.function.__module__, kernel.key(dims), dims])}\n".encode())
                worker.stdin.flush()
                results.put((kernel, base64.b64decode(next(answers).removeprefix(_ANSWER))))
    finally:
        results.put(None)


def serve() -> None:
    """A worker's life. It fails if its source or numba's settings are not the game's, as it then lacks the key."""
    for line in sys.stdin:
        module, key, dims = json.loads(line)
        importlib.import_module(module)
        kernel = next(each for each in KERNELS if each.function.__module__ == module and each.key(dims) == key)
        sys.stdout.buffer.write(b"\n" + _ANSWER + base64.b64encode(kernel.compile(dims)) + b"\n")
        sys.stdout.buffer.flush()
