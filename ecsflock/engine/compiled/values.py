"""Two value types for kernels: a vector of 2 or 3 elements, and eight float32 lanes.

Both take the arithmetic operators. A vector's length is part of its type, so a kernel written once
compiles to straight-line code for either. Lanes are one SIMD register: a vector of lanes does the
same sum for eight boids at once. A plain number takes the precision of what it is combined with.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin, lower_cast
from numba.extending import NativeValue, models, register_model, type_callable, unbox

LANES = 8
_INDEX = ir.IntType(32)


class LanesType(types.Type):
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"Lanes{bits}")


class VectorType(types.Type):
    def __init__(self, dims: int, element: Any) -> None:
        self.dims = dims
        self.element = element
        super().__init__(f"Vector{dims}({element})")

    def unify(self, context: Any, other: Any) -> Any:
        return _common(self, other) if isinstance(other, VectorType) else None


_NUMBERS = LanesType(32)
_MASK = LanesType(1)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        element = ir.IntType(1) if kind == _MASK else ir.FloatType()
        super().__init__(manager, kind, ir.VectorType(element, LANES))


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.ArrayType(element, kind.dims))


def _common(*kinds: Any) -> Any:
    """The type that an operation on these gives, or None if it is not ours to do."""
    vectors = [kind for kind in kinds if isinstance(kind, VectorType)]
    wide = any(isinstance(getattr(kind, "element", kind), LanesType) for kind in kinds)
    if not vectors:
        return _NUMBERS if wide else None
    return VectorType(vectors[0].dims, _NUMBERS if wide else max(vector.element for vector in vectors))


def _convert(context: Any, builder: Any, value: Any, kind: Any, to: Any) -> Any:
    if kind == to:
        return value
    if to != _NUMBERS:
        return context.cast(builder, value, kind, to)
    register = context.get_value_type(to)
    if kind == _MASK:
        return builder.select(value, register(1.0), register(0.0))
    first = builder.insert_element(register(0.0), context.cast(builder, value, kind, types.float32), _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(0))


def _parts(context: Any, builder: Any, value: Any, kind: Any, to: Any) -> list[Any]:
    """The value as the elements of a `to`; a single number is repeated."""
    element = getattr(to, "element", to)
    if not isinstance(kind, VectorType):
        return [_convert(context, builder, value, kind, element)] * int(getattr(to, "dims", 1))
    parts = cgutils.unpack_tuple(builder, value, kind.dims)
    return [_convert(context, builder, part, kind.element, element) for part in parts]


def _whole(builder: Any, parts: list[Any], kind: Any) -> Any:
    return cgutils.pack_array(builder, parts) if isinstance(kind, VectorType) else parts[0]


def define(function: Any, arity: int, result: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Teach numba a call: `result` maps argument types to the result's, and `emit` writes its code."""
    typers = {1: lambda a: result(a), 2: lambda a, b: result(a, b), 3: lambda a, b, c: result(a, b, c)}
    type_callable(function)(lambda context: typers[arity])
    lower_builtin(function, *[types.Any] * arity)(emit)


def _each(function: Any, arity: int, operation: Callable[..., Any], result: Any = _common) -> None:
    """Define a function or an operator that works element by element."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = _common(*signature.args)
        if function is operator.mul and signature.args[0] == _MASK:  # a select, so that inf * False is 0
            parts = _parts(context, builder, values[1], signature.args[1], kind)
            return _whole(builder, [builder.select(values[0], p, p.type(0.0)) for p in parts], kind)
        operands = [_parts(context, builder, *pair, kind) for pair in zip(values, signature.args, strict=True)]
        return _whole(builder, [operation(builder, *parts) for parts in zip(*operands, strict=True)], kind)

    typers = {1: lambda a: result(a), 2: lambda a, b: result(a, b)}
    type_callable(function)(lambda context: typers[arity])
    for ours in (VectorType, LanesType):
        others = (VectorType, LanesType, types.Number, types.Boolean)
        pairs = {(ours, other) for other in others} | {(other, ours) for other in others[2:]}
        for kinds in pairs if arity == 2 else [(ours,)]:
            lower_builtin(function, *kinds)(emit)


def _instruction(name: str) -> Callable[..., Any]:
    return lambda builder, *operands: getattr(builder, name)(*operands)  # never fused: not every CPU can


def intrinsic(name: str) -> Callable[..., Any]:
    def call(builder: Any, value: Any) -> Any:
        kind = value.type
        suffix = (
            f"v{kind.count}{kind.element.intrinsic_name}" if isinstance(kind, ir.VectorType) else kind.intrinsic_name
        )
        signature = ir.FunctionType(kind, [kind])
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
        return builder.call(function, [value])

    return call


def _compare(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


def _choose(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), a, b)


def compiled_only(name: str) -> Callable[..., Any]:
    def function(*arguments: Any) -> Any:
        raise TypeError(f"{name} can only be called inside a kernel")

    function.__name__ = function.__qualname__ = name
    return function


lesser = compiled_only("lesser")  # (a, b): the minimum, element by element
greater = compiled_only("greater")
rounded = compiled_only("rounded")
floored = compiled_only("floored")
root = compiled_only("root")
dot = compiled_only("dot")
either = compiled_only("either")  # (condition, a, b): `a if condition else b` with no branch, so a loop can vectorize
anywhere = compiled_only("anywhere")  # (comparison of lanes): whether it holds in any
spread = compiled_only("spread")  # (number or vector): the same in every lane
put = compiled_only("put")  # (lanes, lane, value): a copy with one lane replaced
pick = compiled_only("pick")  # (lanes, lane): one lane's value
filled = compiled_only("filled")  # (vector, number): a vector of that kind, all of one number
vector = compiled_only("vector")  # (like, (x, y, z)): a vector of that kind; z is dropped in 2D
height = compiled_only("height")  # (vector): its z, or 0 in 2D
single = compiled_only("single")  # (vector): in float32

for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _each(getattr(operator, _name), 2, _instruction(_code))
    _each(getattr(operator, "i" + _name), 2, _instruction(_code))
for _name, _code in {"lt": "<", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _each(getattr(operator, _name), 2, _compare(_code), lambda a, b: _MASK if _NUMBERS in (a, b) else None)
_each(operator.neg, 1, _instruction("fneg"))
_each(lesser, 2, _choose("<"))
_each(greater, 2, _choose(">"))
_each(rounded, 1, intrinsic("rint"))
_each(floored, 1, intrinsic("floor"))
_each(root, 1, intrinsic("sqrt"))
_each(abs, 1, intrinsic("fabs"))

type_callable(operator.and_)(lambda context: lambda a, b: _MASK if a == b == _MASK else None)
lower_builtin(operator.and_, LanesType, LanesType)(lambda context, builder, _, masks: builder.and_(*masks))


def _emit_dot(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = _common(*signature.args)
    a, b = (_parts(context, builder, *pair, kind) for pair in zip(values, signature.args, strict=True))
    total = _instruction("fmul")(builder, a[0], b[0])
    for x, y in zip(a[1:], b[1:], strict=True):
        total = _instruction("fadd")(builder, total, _instruction("fmul")(builder, x, y))
    return total


def _emit_last_as_result(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.return_type
    return _whole(builder, _parts(context, builder, values[-1], signature.args[-1], kind), kind)


def _narrow(kind: Any) -> Any:
    return VectorType(kind.dims, types.float32) if isinstance(kind, VectorType) else types.float32


def _emit_put(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.return_type
    registers = _parts(context, builder, values[0], kind, kind)
    numbers = _parts(context, builder, values[2], signature.args[2], _narrow(kind))
    pairs = zip(registers, numbers, strict=True)
    return _whole(builder, [builder.insert_element(*pair, values[1]) for pair in pairs], kind)


def _emit_pick(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    registers = _parts(context, builder, values[0], kind, kind)
    return _whole(builder, [builder.extract_element(register, values[1]) for register in registers], kind)


def _emit_vector(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.return_type
    given = zip(cgutils.unpack_tuple(builder, values[1], 3), signature.args[1], strict=True)
    return _whole(builder, [_convert(context, builder, *pair, kind.element) for pair in given][: kind.dims], kind)


def _emit_height(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_value(values[0], 2) if signature.args[0].dims == 3 else values[0].type.element(0.0)


def _emit_either(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.return_type
    a, b = (_parts(context, builder, *pair, kind) for pair in zip(values[1:], signature.args[1:], strict=True))
    return _whole(builder, [builder.select(values[0], *pair) for pair in zip(a, b, strict=True)], kind)


def _emit_anywhere(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    bits = builder.bitcast(values[0], ir.IntType(LANES))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


define(anywhere, 1, lambda mask: types.boolean, _emit_anywhere)
define(either, 3, lambda condition, a, b: _common(a, b) if condition == types.boolean else None, _emit_either)
define(dot, 2, lambda a, b: _common(a, b).element, _emit_dot)
define(spread, 1, lambda value: _common(value, _NUMBERS), _emit_last_as_result)
define(filled, 2, lambda like, number: like, _emit_last_as_result)
define(single, 1, _narrow, _emit_last_as_result)
define(put, 3, lambda lanes, lane, value: lanes, _emit_put)
define(pick, 2, lambda lanes, lane: _narrow(lanes), _emit_pick)
define(vector, 2, lambda like, numbers: like, _emit_vector)
define(height, 1, lambda value: value.element, _emit_height)


@type_callable(operator.getitem)
def _type_element(context: Any) -> Any:
    return lambda value, axis: value.element if isinstance(value, VectorType) else None


@lower_builtin(operator.getitem, VectorType, types.Integer)
def _element(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    chosen, *rest = cgutils.unpack_tuple(builder, values[0], signature.args[0].dims)
    for axis, part in enumerate(rest, 1):
        chosen = builder.select(builder.icmp_signed("==", values[1], values[1].type(axis)), part, chosen)
    return chosen


type_callable(len)(lambda context: lambda value: types.intp if isinstance(value, VectorType) else None)


@lower_builtin(len, VectorType)
def _dims(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.get_constant(types.intp, signature.args[0].dims)


@lower_cast(VectorType, VectorType)
def _cast(context: Any, builder: Any, kind: VectorType, to: VectorType, value: Any) -> Any:
    return _whole(builder, _parts(context, builder, value, kind, to), to)


@unbox(VectorType)
def _from_tuple(kind: VectorType, value: Any, unboxer: Any) -> NativeValue:
    return unboxer.unbox(types.UniTuple(kind.element, kind.dims), value)
