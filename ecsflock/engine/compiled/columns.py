"""Annotations that tell mypy "NumPy array" and tell a kernel "column of numbers or of vectors".

Inside a kernel a column is a bare pointer and a length: no reference counts and no negative indices,
both of which stop LLVM from vectorizing. NUMBA_BOUNDSCHECK=1 checks every index.
"""

import operator
from typing import Annotated, Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import config, from_dtype, types
from numba.core import cgutils
from numba.core.imputils import lower_builtin
from numba.extending import NativeValue, models, register_model, type_callable, unbox
from numpy.typing import NDArray

from .values import LANES, VectorType, compiled_only, define, intrinsic


class Layout(NamedTuple):
    """What one row of a column holds."""

    dtype: str
    vector: bool = False
    names_entities: bool = False  # its numbers are esper's, which differ between machines and change in a restore
    local: bool = False  # it means nothing outside this process, and is not saved

    def zeros(self, rows: int, dims: int) -> NDArray[Any]:
        return np.zeros((rows, dims) if self.vector else rows, self.dtype)

    def numba_type(self, dims: int) -> ColumnType:
        number = from_dtype(np.dtype(self.dtype))
        return ColumnType(VectorType(dims, number) if self.vector else number)


Array = NDArray[Any]
Vectors = Annotated[Array, Layout("float64", vector=True)]
Vectors32 = Annotated[Array, Layout("float32", vector=True)]
Floats = Annotated[Array, Layout("float64")]
Floats32 = Annotated[Array, Layout("float32")]
Ints = Annotated[Array, Layout("int64")]
Ints32 = Annotated[Array, Layout("int32")]
Entities = Annotated[Array, Layout("int64", names_entities=True)]
LocalInts = Annotated[Array, Layout("int64", local=True)]
LocalInts32 = Annotated[Array, Layout("int32", local=True)]
Shorts = Annotated[Array, Layout("int16")]
Codes = Annotated[Array, Layout("uint8")]
Colors = Annotated[Array, Layout("uint32")]  # four bytes: red, green, blue, alpha
Flags = Annotated[Array, Layout("bool")]
Vector = Annotated[Any, VectorType]  # a tuple of floats outside a kernel


class ColumnType(types.Type):
    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"Column({item})")


@register_model(ColumnType)
class _ColumnModel(models.StructModel):
    def __init__(self, manager: Any, kind: ColumnType) -> None:
        super().__init__(manager, kind, [("data", types.CPointer(kind.item)), ("rows", types.intp)])


def make_column(context: Any, builder: Any, kind: ColumnType, data: Any, rows: Any) -> Any:
    column = cgutils.create_struct_proxy(kind)(context, builder)
    column.data = builder.bitcast(data, column.data.type)
    column.rows = rows
    return column._getvalue()


@unbox(ColumnType)
def _from_array(kind: ColumnType, value: Any, unboxer: Any) -> NativeValue:
    context = unboxer.context
    builder = unboxer.builder
    wide = isinstance(kind.item, VectorType)
    array_type = types.Array(kind.item.element if wide else kind.item, 1 + wide, "C")
    native = unboxer.unbox(array_type, value)
    array = context.make_array(array_type)(context, builder, native.value)
    context.nrt.decref(builder, array_type, native.value)  # the caller holds the array through the call
    rows = builder.extract_value(array.shape, 0)
    stride = builder.extract_value(array.strides, 0)
    row_bytes = context.get_abi_sizeof(context.get_data_type(kind.item))
    gaps = builder.icmp_signed("!=", stride, stride.type(row_bytes))
    gaps = builder.and_(gaps, builder.icmp_signed(">", rows, rows.type(1)))
    with builder.if_then(gaps, likely=False):
        unboxer.pyapi.err_set_string("PyExc_TypeError", f"a kernel needs a contiguous array for {kind}")
    column = make_column(context, builder, kind, array.data, rows)
    return NativeValue(column, is_error=builder.or_(native.is_error, gaps))


def _address(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    row = context.cast(builder, values[1], kinds[1], types.intp)
    if config.BOUNDSCHECK:
        cgutils.do_boundscheck(context, builder, row, builder.extract_value(values[0], 1))
    return builder.gep(builder.extract_value(values[0], 0), [row], inbounds=True)


type_callable(operator.getitem)(lambda _: lambda column, row: column.item if _is_column(column) else None)
type_callable(operator.setitem)(lambda _: lambda column, row, value: types.none if _is_column(column) else None)
type_callable(len)(lambda _: lambda column: types.intp if _is_column(column) else None)


def _is_column(kind: Any) -> bool:
    return isinstance(kind, ColumnType)


@lower_builtin(operator.getitem, ColumnType, types.Integer)
def _read(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    item = signature.args[0].item
    address = _address(context, builder, signature.args, values)
    if not isinstance(item, VectorType):
        return context.unpack_value(builder, item, address)
    # Element by element: LLVM does not vectorize a loop that loads whole aggregates.
    parts = [builder.load(cgutils.gep_inbounds(builder, address, 0, axis)) for axis in range(item.dims)]
    return cgutils.pack_array(builder, parts)


@lower_builtin(operator.setitem, ColumnType, types.Integer, types.Any)
def _write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    item = signature.args[0].item
    address = _address(context, builder, signature.args, values)
    value = context.cast(builder, values[2], signature.args[2], item)
    if isinstance(item, VectorType):
        for axis, part in enumerate(cgutils.unpack_tuple(builder, value, item.dims)):
            builder.store(part, cgutils.gep_inbounds(builder, address, 0, axis))
    else:
        context.pack_value(builder, item, value, address)
    return context.get_dummy_value()


@lower_builtin(len, ColumnType)
def _rows(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_value(values[0], 1)


STACK_ROWS = 1024
on_stack = compiled_only("on_stack")  # (example): a column of STACK_ROWS such values, gone when the kernel returns


def _emit_on_stack(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = cgutils.alloca_once(builder, context.get_data_type(signature.args[0]), STACK_ROWS)
    return make_column(context, builder, signature.return_type, data, context.get_constant(types.intp, STACK_ROWS))


define(on_stack, 1, ColumnType, _emit_on_stack)


column_at = compiled_only("column_at")  # (address, rows, example): such values, in memory that the caller keeps alive
address_of = compiled_only("address_of")  # (column)


def _emit_column_at(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address, rows = (context.cast(builder, values[n], signature.args[n], types.intp) for n in (0, 1))
    return make_column(context, builder, signature.return_type, builder.inttoptr(address, cgutils.voidptr_t), rows)


def _emit_address_of(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.ptrtoint(builder.extract_value(values[0], 0), cgutils.intp_t)


define(column_at, 3, lambda address, rows, example: ColumnType(types.unliteral(example)), _emit_column_at)
define(address_of, 1, lambda column: types.intp, _emit_address_of)


# (out, index, column, row, origin, wrap): `out[index] = column[row] - origin` and the same for the next seven, from
# float64 to float32. `wrap` is None, or a period and its inverse, to take the offsets the short way. The same as
# writing that out, but with whole registers, which LLVM does not find by itself.
copy_offsets = compiled_only("copy_offsets")
type_callable(copy_offsets)(lambda _: lambda out, index, column, row, origin, wrap: types.none)


@lower_builtin(copy_offsets, ColumnType, types.Integer, ColumnType, types.Integer, VectorType, types.Any)
def _copy_offsets(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    dims = signature.args[4].dims
    wide, narrow = (ir.VectorType(number, LANES * dims) for number in (ir.DoubleType(), ir.FloatType()))

    def repeated(vector: Any) -> Any:
        register = wide(None)
        for place, part in enumerate(cgutils.unpack_tuple(builder, vector, dims) * LANES):
            register = builder.insert_element(register, part, ir.IntType(32)(place))
        return register

    def address(column: int, kind: Any) -> Any:
        row = context.cast(builder, values[column + 1], signature.args[column + 1], types.intp)
        kinds = signature.args[column], types.intp
        _address(context, builder, kinds, (values[column], builder.add(row, row.type(LANES - 1))))  # a bounds check
        return builder.bitcast(_address(context, builder, kinds, (values[column], row)), kind.as_pointer())

    offsets = builder.fsub(builder.load(address(2, wide), align=8), repeated(values[4]))
    if signature.args[5] != types.none:
        period, per_period = map(repeated, cgutils.unpack_tuple(builder, values[5], 2))
        turns = intrinsic("rint")(builder, builder.fmul(offsets, per_period))
        offsets = builder.fsub(offsets, builder.fmul(turns, period))
    builder.store(builder.fptrunc(offsets, narrow), address(0, narrow), align=4)
    return context.get_dummy_value()


prefetch = compiled_only("prefetch")  # (column, row): start fetching a row that will be written soon


def _emit_prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = builder.bitcast(_address(context, builder, signature.args, values), cgutils.voidptr_t)
    number = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
    builder.call(
        cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *map(number, (1, 3, 1))]
    )
    return context.get_dummy_value()


define(prefetch, 2, lambda column, row: types.none, _emit_prefetch)


copy_bytes = compiled_only("copy_bytes")  # (to, source, count), by address; quick if the count is a constant


def _emit_copy_bytes(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    to, source = (builder.inttoptr(address, cgutils.voidptr_t) for address in values[:2])
    cgutils.raw_memcpy(builder, to, source, context.cast(builder, values[2], signature.args[2], types.intp), 1)
    return context.get_dummy_value()


define(copy_bytes, 3, lambda to, source, count: types.none, _emit_copy_bytes)
