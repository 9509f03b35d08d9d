"""The decorators that compile kernels, and the one call that compiles them all before play."""

import sys
import time
import zlib
from collections.abc import Callable
from enum import EnumType
from functools import cache, wraps
from numbers import Number
from pathlib import Path
from pickle import UnpicklingError
from types import FunctionType
from typing import Any, TypeVar, cast, get_type_hints

from numba import config, njit, types
from numba.extending import is_jitted

from .columns import Layout
from .ranges import RangeType
from .table import Table, TableType
from .values import VectorType

F = TypeVar("F", bound=Callable[..., Any])
_PLAIN = {float: types.float64, int: types.int64, bool: types.boolean, range: RangeType()}
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_CACHE_FAULTS = (RuntimeError, OSError, EOFError, UnpicklingError)  # no folder, a full disk, a file cut short
_PATIENCE = 1.0  # seconds of compiling before we say why play has not begun
_loaders: list[Callable[[int], Any]] = []


def inline(function: F) -> F:
    """A piece of a kernel, compiled into whichever kernel calls it."""
    return cast(F, njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def routine(function: F) -> F:
    """A piece of a kernel that is too long to be worth inlining."""
    return cast(F, njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def kernel(function: F) -> F:
    """A compiled function that Python calls. Its annotations are its signature, in 2D and in 3D.

    The first argument says which: it is an array of vectors, or has `dims`.
    """
    hints = [hint for name, hint in get_type_hints(function, include_extras=True).items() if name != "return"]

    @cache
    def load(dims: int) -> Any:
        copy = FunctionType(function.__code__, function.__globals__)
        copy.__qualname__ = f"{function.__name__}_{dims}d_{_stamp(function):08x}"
        signature = tuple(_numba_type(hint, dims) for hint in hints)
        try:
            dispatcher = njit(signature, cache=True, nogil=True, **_OPTIONS)(copy)
        except _CACHE_FAULTS:
            dispatcher = njit(signature, nogil=True, **_OPTIONS)(copy)
        # Calling the entry point skips numba's typing of the arguments, which would cost more than a small step.
        return dispatcher, dispatcher.get_overload(signature)

    @wraps(function)
    def call_on_array(*arguments: Any) -> Any:
        return load(arguments[0].shape[1])[1](*arguments)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return load(arguments[0].dims)[1](*arguments)

    _loaders.append(load)
    return cast(F, call_on_array if hasattr(hints[0], "__metadata__") else call)


@cache
def compile_kernels(dims: int) -> None:
    """Compile every kernel, or load it from the cache, so that no frame waits for the compiler."""
    if config.DISABLE_JIT:
        raise RuntimeError("ecsflock's kernels run only when compiled; unset NUMBA_DISABLE_JIT")
    start, told = time.perf_counter(), False
    for done, load in enumerate(_loaders, 1):
        compiled = load(dims)[0].stats.cache_misses
        if compiled and not told and time.perf_counter() - start > _PATIENCE:
            print(f"ecsflock: compiling for {dims}D; this happens once ", end="", file=sys.stderr)
            told = True
        if told:
            print(".", end="\n" if done == len(_loaders) else "", file=sys.stderr, flush=True)


def _numba_type(hint: Any, dims: int) -> Any:
    if hint in _PLAIN:
        return _PLAIN[hint]
    if hasattr(hint, "__metadata__"):
        layout = hint.__metadata__[0]
        return layout.numba_type(dims) if isinstance(layout, Layout) else VectorType(dims, types.float64)
    if issubclass(hint, Table):
        return TableType(hint, dims)
    fields = get_type_hints(hint, include_extras=True).values()
    return types.BaseTuple.from_types([_numba_type(field, dims) for field in fields], hint)


def _stamp(function: Any) -> int:
    """Changes with the files and constants that a kernel draws on; numba's cache watches only the kernel's own file."""
    files = set(Path(__file__).parent.glob("*.py"))
    constants = {"bounds": config.BOUNDSCHECK}
    pending = [function]
    while pending:
        piece = pending.pop()
        files.add(Path(piece.__code__.co_filename))
        for name in piece.__code__.co_names:
            used = piece.__globals__.get(name)
            if is_jitted(used):
                pending.append(used.py_func)
            elif isinstance(used, Number | EnumType):
                constants[name] = used if isinstance(used, Number) else list(used)
    return zlib.crc32(repr((constants, sorted(map(_checksum, files)))).encode())


@cache
def _checksum(file: Path) -> int:
    return zlib.crc32(file.read_bytes()) if file.is_file() else 0  # a frozen game has no source
