"""Array-backed components of a user's own."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING, Any, ClassVar, dataclass_transform

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.compiled import Array, Layout, Table

from .handle import Handle, field, loose_counts

if TYPE_CHECKING:
    from .store import Store


def _integer(value: Any, name: str) -> int:
    return checks.whole(value, name, -(10**12), 10**12)


_FIELD_KINDS = {"float": ("float64", checks.finite), "int": ("int64", _integer), "bool": ("bool", checks.flag)}
_TAKEN = ("dims", "buffers", "address")  # by Table
kinds: dict[str, type[Data]] = {}  # by class name, which is how a save refers to them


class DataTable(Table):
    """The columns of one kind of Data. A boid without the component has `present` false."""

    defaults: ClassVar[dict[str, Any]]
    present: Array

    def __setattr__(self, name: str, value: Any) -> None:
        # So that `boids[Fear].level = x` fills the column and does not just rebind a name.
        if name.startswith("_") or name in _TAKEN:
            super().__setattr__(name, value)
        else:
            getattr(self, checks.one_of(name, self.layouts, f"field of {type(self).__name__}"))[...] = value

    def blank(self, buffer: Array, name: str, rows: Any) -> None:
        buffer[rows] = self.defaults.get(name, 0)


@dataclass_transform(eq_default=False)
class Data(Handle):
    """`class Fear(Data): level: float = 0` is a component whose fields are columns: `boids[Fear].level`.

    Fields are float, int or bool. The values follow their entities through spawns, deletions and saves.
    """

    __slots__ = ()
    _table: ClassVar[type[DataTable]]
    _checks: ClassVar[dict[str, Any]] = {}
    _defaults: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls) -> None:
        layouts = dict(cls._table.layouts) if cls._checks else {"present": Layout("bool")}
        cls._checks, cls._defaults = dict(cls._checks), dict(cls._defaults)
        for name, hint in inspect.get_annotations(cls).items():
            label, kind = f"{cls.__name__}.{name}", getattr(hint, "__name__", hint)
            if kind not in _FIELD_KINDS:
                raise TypeError(f"{label} must be a float, an int or a bool, not {hint}")
            if name.startswith("_") or hasattr(DataTable, name) or name in ("present", *_TAKEN):
                raise TypeError(f"{label}: that name is taken; choose another")
            dtype, cls._checks[name] = _FIELD_KINDS[kind]
            layouts[name] = Layout(dtype)
            cls._defaults[name] = cls._checks[name](vars(cls).get(name, 0), label)
            setattr(cls, name, field(list(cls._checks).index(name), cls._checks[name], label))
        for name, value in vars(cls).items():
            if name[0].islower() and isinstance(value, int | float):
                raise TypeError(f"{cls.__name__}.{name} needs a type to be a field, as in {name}: float = {value}")
        cls._table = type(cls.__name__, (DataTable,), {"defaults": cls._defaults, "layouts": layouts})
        kinds[cls.__name__] = cls

    def __init__(self, *values: Any, **named: Any) -> None:
        owner = type(self).__name__
        if len(values) > len(self._checks):
            raise TypeError(f"{owner} has {len(self._checks)} fields, but {len(values)} values were given")
        given = self._defaults | dict(zip(self._checks, values, strict=False))
        given |= {checks.one_of(name, self._checks, f"field of {owner}"): value for name, value in named.items()}
        self._loosen([check(given[name], f"{owner}.{name}") for name, check in self._checks.items()])

    def __setattr__(self, name: str, value: Any) -> None:
        if not hasattr(type(self), name):  # a slip of the keys would otherwise be kept, and never seen by a behavior
            raise AttributeError(checks.unknown(name, self._checks, f"field of {type(self).__name__}"))
        if name in self._checks and not hasattr(self, "_key"):
            raise TypeError(f"{type(self).__name__} needs the __init__ that Data gives it; leave out @dataclass")
        super().__setattr__(name, value)

    def _read(self) -> list[Any]:
        buffers, row = self._home.table(self._table).buffers, self._row()
        return [buffers[name][row].item() for name in self._checks]

    def _write(self, store: Store, row: int) -> None:
        buffers = store.table(self._table).buffers
        for name, value in zip(["present", *self._checks], [True, *self._home], strict=True):
            buffers[name][row] = value

    @classmethod
    def _erase(cls, store: Store, rows: list[int]) -> None:
        store.table(cls._table).clear(np.array(rows))


def in_use() -> dict[type[Handle], None]:
    """Every kind of Data of which one has been made, in a fixed order. Two may share a name."""
    return dict.fromkeys(kind for kind in loose_counts if issubclass(kind, Data))
