"""Lending columns to the game. An array that it keeps goes on showing what it showed, and never a later step."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import checks
from ..compiled import Array, Table


class Loans:
    """Nothing is copied unless a lent array is still held when the column is about to change."""

    def __init__(self, renewed: Callable[[], None]) -> None:
        self.out: dict[tuple[Table, str], weakref.ref[Array]] = {}
        self._renewed = renewed

    def lend(self, table: Table, name: str, writable: bool = False) -> Array:
        earlier = self.out.get((table, name))
        if earlier is not None and (lent := earlier()) is not None:
            return lent
        # By way of a memoryview, every slice of the array holds the array itself, and not our buffer.
        memory = getattr(table, name).data
        lent = np.asarray(memory if writable else memory.toreadonly())
        self.out[table, name] = weakref.ref(lent)
        return lent

    def call_in(self) -> None:
        for (table, name), loan in list(self.out.items()):
            if (kept := loan()) is not None:
                kept.flags.writeable = False  # a write would be lost
                table.renew(name)
                self._renewed()
        self.out.clear()


class LentTable:
    """A table's columns, as attributes. If it is writable, assigning to one fills it."""

    __slots__ = ("_loans", "_table", "_writable")
    _loans: Loans
    _table: Table
    _writable: bool

    def __init__(self, loans: Loans, table: Table, writable: bool) -> None:
        for name, value in zip(LentTable.__slots__, (loans, table, writable), strict=True):
            object.__setattr__(self, name, value)

    def __len__(self) -> int:
        return len(self._table)

    def __dir__(self) -> list[str]:
        return list(self._table.layouts)

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._table.layouts:
            raise AttributeError(checks.unknown(name, self._table.layouts, f"field of {type(self._table).__name__}"))
        return self._loans.lend(self._table, name, self._writable)

    def __setattr__(self, name: str, value: Any) -> None:
        getattr(self, checks.one_of(name, self._table.layouts, f"field of {type(self._table).__name__}"))[...] = value
