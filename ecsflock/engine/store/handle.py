"""The base of components that are handles onto a row of the store."""

from itertools import repeat
from typing import Any

from ..attributes import Attribute, HasAttributes
from .esper_tables import Watchable

LOOSE = -1
Values = tuple[Any, ...]


class Handle(HasAttributes, Watchable):
    """Loose, it holds its own values. Bound to a boid, it reads and writes that boid's row."""

    __slots__ = ("_home", "_key")
    _home: Any  # its Values while it is loose, and its Binding while it is bound
    _key: int

    def _loosen(self, *values: Any) -> None:
        self._home = values
        self._key = LOOSE

    def _values(self) -> Values:
        return self._home if self._key == LOOSE else self._home.values_of(self._key)  # type: ignore[no-any-return]

    def _get(self, attribute: Attribute[Any, Any]) -> Any:
        if self._key == LOOSE:
            return self._home[attribute.index]
        return self._home.value_of(self._key, attribute.index)

    def _set(self, attribute: Attribute[Any, Any], value: Any) -> None:
        self._change(attribute.index, value)

    def _change(self, index: int, value: Any) -> None:
        if self._key == LOOSE:
            self._home = replaced(self._home, index, value)
        else:
            self._home.change(self._key, index, value)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is loose. It has whatever a game's subclass keeps besides."""
        state: Any = object.__getstate__(self)
        attributes, slots = state
        return _blank, (type(self),), (attributes, slots | {"_home": self._values(), "_key": LOOSE})

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._values()))})"


# The slots' own setters, which pass by any `__setattr__` of a subclass.
set_home = vars(Handle)["_home"].__set__
set_key = vars(Handle)["_key"].__set__


def replaced(values: Values, index: int, value: Any) -> Values:
    return *values[:index], value, *values[index + 1 :]


def _blank(kind: type[Handle]) -> Handle:
    return object.__new__(kind)


def loose(kind: type[Handle], values: list[Values]) -> list[Handle]:
    """Many at once, from values that have been checked."""
    handles = list(map(object.__new__, repeat(kind, len(values))))
    for handle, each in zip(handles, values, strict=True):
        handle._home = each
        handle._key = LOOSE
    return handles
