"""A compiled kernel as bytes, and back. This is all that we use of numba's private interface to its cache."""

import pickle
import sys
import zlib
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite
import numba
from numba import config
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys


@cache
def target() -> tuple[Any, ...]:
    """The compiler, its options and the CPU that it compiles for."""
    options = config.BOUNDSCHECK, int(config.OPT), config.LOOP_VECTORIZE, config.SLP_VECTORIZE
    cpu = cpu_target.target_context.codegen().magic_tuple()
    return numba.__version__, llvmlite.__version__, sys.implementation.cache_tag, options, cpu


def cpu_features() -> set[str]:
    """As LLVM names them."""
    _, _, features = cpu_target.target_context.codegen().magic_tuple()
    return {feature[1:] for feature in features.split(",") if feature.startswith("+")}


def pack(compiled: Any) -> bytes:
    return zlib.compress(serialize.dumps(compiled._reduce()), level=1)  # which also gives it a checksum


def unpack(code: bytes) -> Callable[..., Any] | None:
    """Its entry point, or None if the bytes are damaged or name a class that has moved."""
    try:
        parts = pickle.loads(zlib.decompress(code))
    except zlib.error, ImportError, AttributeError:
        return None
    with global_compiler_lock:
        context = cpu_target.target_context
        rtsys.initialize(context)
        entry_point: Callable[..., Any] = CompileResult._rebuild(context, *parts).entry_point
    return entry_point
