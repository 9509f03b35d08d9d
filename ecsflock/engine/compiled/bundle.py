"""A bundle: many values that kernels pass about as one pointer. A long named tuple is slow to pass, and to compile."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, dataclass_transform

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_getattr_generic, register_model, unbox

from .table import HeaderModel, Table, TableType, from_address, header_entry
from .values import VectorType


@dataclass_transform(frozen_default=True, eq_default=False)
class Bundle:
    """Subclasses declare fields as annotations: numbers, vectors, tables, bundles and named tuples of those."""

    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True, eq=False)

    def __post_init__(self) -> None:
        own = [getattr(self, each.name) for each in fields(self)]  # type: ignore[arg-type]
        words = np.array(list(_words_of(own)), np.int64)
        vars(self).update(_words=words, address=words.ctypes.data)


def _words_of(values: Any) -> Iterator[Any]:
    for value in values:
        if isinstance(value, tuple):
            yield from _words_of(value)
        elif isinstance(value, Table):
            yield value.forwarding.ctypes.data
        elif isinstance(value, Bundle):
            yield vars(value)["address"]
        else:
            yield np.float64(value).view(np.int64) if isinstance(value, float) else value


class BundleType(types.Type):
    def __init__(self, name: str, fields: dict[str, Any], described: str) -> None:
        self.fields = fields
        super().__init__(f"{name}({described})")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self.name.partition("(")[0], ()


register_model(BundleType)(HeaderModel)
unbox(BundleType)(from_address)


@infer_getattr
class _Fields(AttributeTemplate):
    key = BundleType

    def generic_resolve(self, bundle: BundleType, name: str) -> Any:
        return bundle.fields.get(name)


def _parts_of(kind: Any) -> list[Any]:
    return [kind.element] * kind.dims if isinstance(kind, VectorType) else list(getattr(kind, "types", ()))


def _words_in(kind: Any) -> int:
    return sum(map(_words_in, _parts_of(kind))) or 1


def _loaded(context: Any, builder: Any, kind: Any, words: Any, first: int) -> Any:
    wanted = context.get_value_type(kind)
    if parts := _parts_of(kind):
        value = cgutils.get_null_value(wanted)
        for place, part in enumerate(parts):
            value = builder.insert_value(value, _loaded(context, builder, part, words, first), place)
            first += _words_in(part)
        return value
    word = header_entry(builder, words, first)
    if isinstance(kind, TableType):
        word = header_entry(builder, builder.inttoptr(word, wanted), 0)
    if isinstance(wanted, ir.PointerType):
        return builder.inttoptr(word, wanted)
    return builder.trunc(word, wanted) if kind == types.boolean else builder.bitcast(word, wanted)


@lower_getattr_generic(BundleType)
def _field(context: Any, builder: Any, kind: BundleType, words: Any, name: str) -> Any:
    before = list(kind.fields.values())[: list(kind.fields).index(name)]
    return _loaded(context, builder, kind.fields[name], words, sum(map(_words_in, before)))
