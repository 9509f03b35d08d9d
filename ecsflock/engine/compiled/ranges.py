"""A Python `range` as a kernel's argument. Its step is taken to be 1, which lets LLVM vectorize a loop over it."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin
from numba.extending import NativeValue, make_attribute_wrapper, models, register_model, unbox

_ENDS = ("start", "stop")


class RangeType(types.SimpleIterableType):
    def __init__(self) -> None:
        super().__init__("Range", types.range_iter64_type)


@register_model(RangeType)
class _RangeModel(models.StructModel):
    def __init__(self, manager: Any, kind: RangeType) -> None:
        super().__init__(manager, kind, [(end, types.int64) for end in _ENDS])


for _end in _ENDS:
    make_attribute_wrapper(RangeType, _end, _end)


@unbox(RangeType)
def _from_range(kind: RangeType, value: Any, unboxer: Any) -> NativeValue:
    native = cgutils.create_struct_proxy(kind)(unboxer.context, unboxer.builder)
    for end in _ENDS:
        number = unboxer.pyapi.object_getattr_string(value, end)
        setattr(native, end, unboxer.unbox(types.int64, number).value)
        unboxer.pyapi.decref(number)
    return NativeValue(native._getvalue(), is_error=unboxer.pyapi.c_api_error())


@lower_builtin("getiter", RangeType)
def _iterate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    state = types.range_state64_type
    ends = cgutils.unpack_tuple(builder, values[0], 2)
    numbas = context.get_function(range, state(types.int64, types.int64))(builder, ends)
    return context.get_function("getiter", signature.return_type(state))(builder, [numbas])
