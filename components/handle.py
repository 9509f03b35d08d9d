"""The base of components that are handles onto a row of the store."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .store import Store

LOOSE = -1
# How many of each kind are on no boid. If more exist than esper has on other entities, one may have
# replaced a boid's, and only then is it worth looking at every boid.
loose_counts: defaultdict[type, int] = defaultdict(int)


class Handle:
    """Loose, it holds its own values. Bound to a boid, it reads and writes that boid's row."""

    __slots__ = ("_home", "_key")
    _home: Any  # a list of values while loose
    _key: int

    def _loosen(self, values: list[Any]) -> None:
        self._home, self._key = values, LOOSE
        loose_counts[type(self)] += 1

    def __del__(self, counts: dict[type, int] = loose_counts) -> None:  # bound early: globals go first at exit
        if getattr(self, "_key", None) == -1:
            counts[type(self)] -= 1

    def _values(self) -> list[Any]:
        return self._home if self._key == LOOSE else self._read()

    def _row(self) -> int:
        return self._home.row_of[self._key]  # type: ignore[no-any-return]

    def _read(self) -> list[Any]:
        """The values in its row."""
        return []

    @classmethod
    def _read_rows(cls, store: Store, rows: Any) -> list[list[Any]]:
        """`_read` for many at once. The components that every boid has define this."""
        raise NotImplementedError

    def _write(self, store: Store, row: int) -> None:
        """Put its loose values in a row."""

    @classmethod
    def _erase(cls, store: Store, rows: list[int]) -> None:
        """Undo `_write`, for boids that live on without this component."""

    @classmethod
    def _supersede(cls, handles: list[Any], store: Store, rows: list[int]) -> None:
        """Called before `_write`, to forget whatever followed from the old values and does not suit the new."""

    def _check(self, store: Store, entity: int) -> None:
        """Raise if it cannot go into this simulation."""

    @classmethod
    def _home_in(cls, store: Store) -> Any:
        return store

    @classmethod
    def _attach(cls, handles: list[Any], store: Store, keys: list[int]) -> None:
        """Bind loose handles to rows that already hold their values."""
        home = cls._home_in(store)
        for handle, key in zip(handles, keys, strict=True):
            handle._home, handle._key = home, key
        loose_counts[cls] -= len(handles)

    @classmethod
    def _release_all(cls, handles: list[Any], store: Store, rows: Any) -> None:
        for handle, values in zip(handles, cls._read_rows(store, rows), strict=True):
            handle._home, handle._key = values, LOOSE
        loose_counts[cls] += len(handles)

    def _release(self) -> None:
        self._loosen(self._read())

    @classmethod
    def _bound(cls, store: Store, keys: list[int]) -> list[Any]:
        """Handles onto rows that already hold their values."""
        handles = list(map(object.__new__, [cls] * len(keys)))
        loose_counts[cls] += len(handles)
        cls._attach(handles, store, keys)
        return handles

    def _change(self, index: int, value: Any) -> None:
        """Set one value, loose or bound, leaving all as it was if the result is refused."""
        trial = _loose(type(self), self._values())
        trial._home[index] = value
        if self._key == LOOSE:
            self._home = trial._home
        else:
            trial._check(self._home, int(self._home.boids.entity[self._row()]))
            trial._supersede([trial], self._home, [self._row()])
            trial._write(self._home, self._row())

    def __reduce__(self) -> tuple[Any, ...]:
        return _loose, (type(self), self._values())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._values()))})"


def _loose(kind: type[Handle], values: list[Any]) -> Handle:
    handle = object.__new__(kind)
    handle._loosen(list(values))
    return handle


def field(index: int, check: Any, name: str, doc: str | None = None) -> Any:
    """A property for one of a handle's values. With no check it is read-only."""

    def write(self: Handle, value: Any) -> None:
        self._change(index, check(value, name))

    return property(lambda self: self._values()[index], write if check else None, doc=doc)
