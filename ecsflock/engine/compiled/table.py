"""A table: named columns of one length, which a kernel takes as a single argument."""

from typing import Any, ClassVar, get_type_hints

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, lower_getattr_generic, models, register_model, type_callable, unbox

from .columns import Array, ColumnType, Layout, make_column

SAVED_TABLES: list[type[Table]] = []  # in order of definition


class Table:
    """Subclasses declare columns as annotations. Each is then an array with a row for each item.

    Kernels find the columns by addresses, so a change of buffers takes effect in one step that no interrupt can split.
    """

    layouts: ClassVar[dict[str, Layout]] = {}
    defaults: ClassVar[dict[str, Any]] = {}  # what a new row holds, where that is not zero
    lasting: ClassVar[bool] = True  # False: filled anew in every step, so its rows need not move
    saved_as: ClassVar[str] = ""  # its name in saves; with none, it is no part of the state
    only_drawn: ClassVar[bool] = False  # it decides nothing, and may differ between machines that agree

    buffers: dict[str, Array]
    address: int
    forwarding: Array  # holds `address`, and never moves
    column_spans: Array  # each column's address, and the bytes in a row of it
    _header: Array  # the row count, then each column's address

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True).items()
        cls.layouts = cls.layouts | {n: h.__metadata__[0] for n, h in hints if hasattr(h, "__metadata__")}
        if vars(cls).get("saved_as"):
            SAVED_TABLES.append(cls)

    def __init__(self, dims: int, rows: int = 0) -> None:
        self.dims = dims
        self._rows = self._capacity = 0
        self.forwarding = np.zeros(1, np.int64)
        self._use({name: layout.zeros(0, dims) for name, layout in self.layouts.items()})
        self.resize(rows)

    def __len__(self) -> int:
        return self._rows

    def columns(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in self.layouts}

    def resize(self, rows: int) -> None:
        """Change the row count. New rows are blank."""
        kept = min(rows, self._rows)
        if not self._capacity // 4 - 64 <= rows <= self._capacity:
            buffers = {name: layout.zeros(rows + rows // 8 + 16, self.dims) for name, layout in self.layouts.items()}
            for name, buffer in buffers.items():
                buffer[:kept] = self.buffers[name][:kept]
            self._use(buffers, kept)
        if rows > kept:
            self.clear(slice(kept, rows))
        vars(self).update({name: buffer[:rows] for name, buffer in self.buffers.items()}, _rows=rows)
        self._header[0] = rows

    def renew(self, name: str) -> None:
        """Go on with a copy of a column, and leave the old one to whoever holds it."""
        self._use(self.buffers | {name: self.buffers[name].copy()}, self._rows)

    def _use(self, buffers: dict[str, Array], rows: int = 0) -> None:
        addresses = [buffer.ctypes.data for buffer in buffers.values()]
        header = np.array([rows, *addresses], np.int64)
        row_bytes = [buffer.itemsize * (self.dims if buffer.ndim == 2 else 1) for buffer in buffers.values()]
        self._incoming = buffers, header  # kept alive, even if this is cut short
        self.forwarding[0] = header.ctypes.data
        vars(self).update(
            {name: buffer[:rows] for name, buffer in buffers.items()},
            buffers=buffers,
            address=header.ctypes.data,
            column_spans=np.array([addresses, row_bytes], np.int64).T.ravel(),
            _header=header,
            _rows=rows,
            _capacity=min(map(len, buffers.values())),
        )

    def clear(self, rows: Array | slice | int) -> None:
        for buffer in self.buffers.values():
            buffer[rows] = 0
        for name, default in self.defaults.items():
            self.buffers[name][rows] = default


class TableType(types.Type):
    def __init__(self, table: type[Table], dims: int) -> None:
        self.columns = {name: layout.numba_type(dims) for name, layout in table.layouts.items()}
        # The columns are in the name so that numba's cache misses when they change.
        super().__init__(f"{table.__name__}{dims}({self.columns})")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self.name.partition("(")[0], ()


@register_model(TableType)
class HeaderModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.IntType(64).as_pointer())


@unbox(TableType)
def from_address(kind: Any, table: Any, unboxer: Any) -> NativeValue:
    address = unboxer.pyapi.object_getattr_string(table, "address")
    native = unboxer.unbox(types.int64, address)
    unboxer.pyapi.decref(address)
    return NativeValue(unboxer.builder.inttoptr(native.value, ir.IntType(64).as_pointer()), native.is_error)


@infer_getattr
class _Columns(AttributeTemplate):
    key = TableType

    def generic_resolve(self, table: TableType, name: str) -> ColumnType | None:
        return table.columns.get(name)


def header_entry(builder: Any, header: Any, index: int) -> Any:
    entry = builder.load(cgutils.gep_inbounds(builder, header, index))
    entry.set_metadata("invariant.load", builder.module.add_metadata([]))  # lets LLVM lift it out of loops
    return entry


@lower_getattr_generic(TableType)
def _column(context: Any, builder: Any, kind: TableType, header: Any, name: str) -> Any:
    data = builder.inttoptr(header_entry(builder, header, 1 + list(kind.columns).index(name)), cgutils.voidptr_t)
    return make_column(context, builder, kind.columns[name], data, header_entry(builder, header, 0))


type_callable(len)(lambda _: lambda table: types.intp if isinstance(table, TableType) else None)
lower_builtin(len, TableType)(lambda context, builder, _, values: header_entry(builder, values[0], 0))
