"""Array-backed components of a game's own."""

import inspect
from typing import TYPE_CHECKING, Any, ClassVar, dataclass_transform

from ecsflock.engine import checks
from ecsflock.engine.attributes import Attribute
from ecsflock.engine.compiled import Array, Layout, Table
from ecsflock.engine.store.handle import LOOSE, Handle, set_home, set_key


def _integer(value: Any, name: str) -> int:
    return checks.whole(value, name, -(10**12), 10**12)


_FIELD_KINDS = {"float": ("float64", checks.finite), "int": ("int64", _integer), "bool": ("bool", checks.flag)}
_TAKEN = {"present", "dims", "defined_in", *dir(Table), *Table.__annotations__}


@dataclass_transform(eq_default=False)
class _Fields(Handle):
    __slots__ = ()
    if TYPE_CHECKING:

        @property
        def present(self) -> Array:
            """On `boids[...]` alone: which boids have the component."""


class Data(_Fields):
    """`class Fear(Data): level: float = 0` is a component whose fields are columns: `boids[Fear].level`.

    Fields are float, int or bool, and 0 by default. Values follow their entities through deletions and saves.
    """

    __slots__ = ()
    _table: ClassVar[type[Table]]

    def __init_subclass__(cls) -> None:
        layouts = dict(cls._table.layouts) if cls._attributes else {"present": Layout("bool")}
        defaults = dict(cls._table.defaults) if cls._attributes else {}
        for name, hint in inspect.get_annotations(cls).items():
            kind = getattr(hint, "__name__", hint)
            if kind not in _FIELD_KINDS:
                raise TypeError(f"{cls._label(name)} must be a float, an int or a bool, not {hint}")
            if name.startswith("_") or name in _TAKEN:
                raise TypeError(f"{cls._label(name)}: that name is taken; choose another")
            dtype, check = _FIELD_KINDS[kind]
            field = Attribute[Any, Any](check)
            field.__set_name__(cls, name)
            layouts[name] = Layout(dtype)
            defaults[name] = field.checked(vars(cls).get(name, 0))
            setattr(cls, name, field)
        for name, value in vars(cls).items():
            if name[0].islower() and isinstance(value, int | float):
                raise TypeError(f"{cls._label(name)} needs a type to be a field, as in {name}: float = {value}")
        names = {"saved_as": f"data/{cls.__name__}", "defined_in": f"{cls.__module__}.{cls.__qualname__}"}
        cls._table = type(cls.__name__, (Table,), {"defaults": defaults, "layouts": layouts, **names})
        super().__init_subclass__()

    def __init__(self, *values: Any, **named: Any) -> None:
        fields = self._attributes
        if len(values) > len(fields):
            raise TypeError(f"{type(self).__name__} has {len(fields)} fields, but {len(values)} values were given")
        given = self._table.defaults | dict(zip(fields, values, strict=False)) | named
        for name in named if len(given) > len(fields) else ():
            checks.one_of(name, fields, f"field of {type(self).__name__}")
        set_home(self, tuple([field.checked(given[name]) for name, field in fields.items()]))
        set_key(self, LOOSE)

    if not TYPE_CHECKING:  # or a type checker would allow any name

        def __setattr__(self, name: str, value: Any) -> None:
            if not hasattr(type(self), name):  # a slip of the keys would be kept, and never seen by a behavior
                raise AttributeError(checks.unknown(name, self._attributes, f"field of {type(self).__name__}"))
            if name in self._attributes and not hasattr(self, "_key"):
                raise TypeError(f"{type(self).__name__} needs the __init__ that Data gives it; leave out @dataclass")
            object.__setattr__(self, name, value)
