"""The decorators that make kernels, and their pieces."""

import zlib
from collections.abc import Callable
from functools import cached_property, wraps
from types import FunctionType
from typing import Any, cast, get_type_hints

from numba import njit, types

from . import cache, machine_code
from .bundle import Bundle, BundleType
from .columns import Layout
from .pieces import OPTIONS
from .ranges import RangeType
from .sources import Sources, sources_of
from .table import Table, TableType
from .values import VectorType

_PLAIN = {float: types.float64, int: types.int64, bool: types.boolean, range: RangeType()}


class Kernel:
    """One function's machine code, for each number of dimensions."""

    def __init__(self, function: Any, most_dims: int) -> None:
        self.function = function
        self.most_dims = most_dims
        self.name = f"{function.__module__}.{function.__name__}"
        hints = get_type_hints(function, include_extras=True)
        self.hints = [hint for name, hint in hints.items() if name != "return"]
        # Calling an entry point skips numba's typing of the arguments, which would cost more than a small step.
        self.entry_points: dict[int, Callable[..., Any]] = {}

    @cached_property
    def sources(self) -> Sources:
        return sources_of(self.function)

    def key(self, dims: int) -> str:
        """Changes with whatever would change the machine code."""
        makings = self.name, self.sources.checksum, machine_code.target(), *map(_described, self._signature(dims))
        return f"{self.function.__name__}_{dims}d_{zlib.crc32(repr(makings).encode()):08x}"

    def _signature(self, dims: int) -> tuple[Any, ...]:
        return tuple(_numba_type(hint, dims) for hint in self.hints)

    def compile(self, dims: int) -> bytes:
        """Returns the machine code, for any process to `install`."""
        copy = FunctionType(self.function.__code__, self.function.__globals__)
        copy.__qualname__ = self.key(dims)
        kinds = self._signature(dims)
        compiled = njit(kinds, nogil=True, **OPTIONS)(copy).overloads[kinds]
        self.entry_points[dims] = compiled.entry_point
        return machine_code.pack(compiled)

    def install(self, dims: int, code: bytes | None) -> bool:
        """Returns whether there was code, and it was whole."""
        entry_point = code and machine_code.unpack(code)
        if entry_point:
            self.entry_points[dims] = entry_point
        return bool(entry_point)

    def load(self, dims: int) -> bool:
        """From a frozen game's own files or from the cache. Returns whether it is now ready."""
        return (
            dims in self.entry_points
            or self.install(dims, cache.read_shipped(self.name, dims))
            or any(self.install(dims, code) for code in cache.read(self.key(dims)))
        )

    def ready(self, dims: int) -> Callable[..., Any]:
        if not self.load(dims):
            cache.write(self.key(dims), self.compile(dims))
        return self.entry_points[dims]


KERNELS: list[Kernel] = []


def kernels_for(dims: int) -> list[Kernel]:
    return [each for each in KERNELS if dims <= each.most_dims]


def kernel[F: Callable[..., Any]](function: F, most_dims: int = 3) -> F:
    """A compiled function that Python calls. Its annotations are its signature, in 2D and in 3D.

    The first argument says which: it is an array of vectors, or has `dims`.
    """
    compiled = Kernel(function, most_dims)
    KERNELS.append(compiled)
    entry_points = compiled.entry_points
    starts_with_array = hasattr(compiled.hints[0], "__metadata__")

    @wraps(function)
    def call(*arguments: Any) -> Any:
        dims = arguments[0].shape[1] if starts_with_array else arguments[0].dims
        return (entry_points.get(dims) or compiled.ready(dims))(*arguments)

    return cast(F, call)


def plane_kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel that a 3D simulation has no use for."""
    return kernel(function, most_dims=2)


def _numba_type(hint: Any, dims: int) -> Any:
    if hint in _PLAIN:
        return _PLAIN[hint]
    if hasattr(hint, "__metadata__"):
        layout = hint.__metadata__[0]
        return layout.numba_type(dims) if isinstance(layout, Layout) else VectorType(dims, types.float64)
    if issubclass(hint, Table):
        return TableType(hint, dims)
    fields = {name: _numba_type(field, dims) for name, field in get_type_hints(hint, include_extras=True).items()}
    if issubclass(hint, Bundle):
        return BundleType(f"{hint.__name__}{dims}", fields, str({name: _described(f) for name, f in fields.items()}))
    return types.BaseTuple.from_types(list(fields.values()), hint)


def _described(kind: Any) -> str:
    """numba's name for a named tuple leaves out the names of its fields."""
    if isinstance(kind, types.BaseNamedTuple):
        return str(list(zip(kind.fields, map(_described, kind.types), strict=True)))
    return str(kind)
