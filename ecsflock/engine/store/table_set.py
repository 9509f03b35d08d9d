"""Tables that share their rows, and copies of them."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..compiled import SAVED_TABLES, Array, Table
from .state import Naming, Record, in_memory, require, unhashed


@dataclass
class TableCopy(Record):
    name: str
    rows: int
    columns: dict[str, np.ndarray]  # one that is missing is blank
    origin: str = unhashed(default="")  # tells apart the game's classes of one name
    kind: Any = in_memory()


@dataclass
class TableCopies(Record):
    copies: list[TableCopy]

    def has(self, kind: type[Table]) -> bool:
        return any(copy.kind is kind for copy in self.copies)

    def column(self, kind: type[Table], name: str, rows: int) -> Array:
        """It is blank if the copies lack it."""
        for copy in self.copies:
            if copy.kind is kind and name in copy.columns:
                return copy.columns[name]
        return np.full(rows, kind.defaults.get(name, 0), kind.layouts[name].dtype)


class TableSet(dict[type[Table], Table]):
    """Each is made on first use, so a flock that only flies pays nothing for formations."""

    def __init__(self, first: Table) -> None:
        super().__init__({type(first): first})
        self.first = first

    def __missing__[T: Table](self, kind: type[T]) -> T:
        table = self[kind] = kind(self.first.dims, len(self.first))
        return table

    def resize(self, rows: int) -> None:
        for table in self.values():
            table.resize(rows)

    def clear_rows(self, kind: type[Table], rows: Array | int) -> None:
        if kind in self and np.size(rows):
            self[kind].clear(rows)

    def capture(self, name_of: Naming) -> TableCopies:
        return TableCopies([_copy(table, name_of) for table in self.values() if table.saved_as])

    def check(self, record: TableCopies, rows: int) -> None:
        copies = record.copies
        left = Counter((copy.name, copy.origin) for copy in copies)
        for copy in copies:
            copy.kind = self._kind_of(copy, left[copy.name, copy.origin])
            left[copy.name, copy.origin] -= 1
            require(copy.rows == rows, copy.name)
            copy.columns = {name: column for name, column in copy.columns.items() if name in copy.kind.layouts}
            for name, column in copy.columns.items():
                shape = (rows, self.first.dims) if copy.kind.layouts[name].vector else (rows,)
                require(column.shape == shape and column.dtype.kind in "biuf", f"{copy.name}/{name}")
                # What a game keeps in its own Data is its own affair.
                require(copy.origin or np.isfinite(column).all(), f"{copy.name}/{name}")
        require(len({copy.kind for copy in copies}) == len(copies), "list of tables")

    def _kind_of(self, copy: TableCopy, from_the_end: int) -> type[Table]:
        """Of the game's classes of one name: the one from the same place, else one in use, else the newest."""
        named = [kind for kind in SAVED_TABLES if kind.saved_as == copy.name]
        alike = [kind for kind in named if _origin(kind) == copy.origin] or named
        in_use = [kind for kind in self if kind in alike]
        for kinds in (in_use, alike):
            if len(kinds) >= from_the_end:
                return kinds[-from_the_end]
        raise ValueError(
            f"it holds the component {copy.name.rpartition('/')[2]}; define or import that Data class first"
        )

    def restore(self, record: TableCopies, entity_for: Naming) -> None:
        """The rows must match already. Local columns are left alone."""
        given = {copy.kind: copy.columns for copy in record.copies}
        for kind in [kind for kind in self if kind.saved_as and kind not in given]:
            self[kind].clear(slice(None))
        for kind, columns in given.items():
            table = vars(self[kind])
            for name, layout in kind.layouts.items():
                if layout.names_entities and name in columns:
                    table[name][...] = _renamed(columns[name], entity_for)
                elif not layout.local:
                    table[name][...] = columns[name] if name in columns else kind.defaults.get(name, 0)


def _origin(kind: type[Table]) -> str:
    return getattr(kind, "defined_in", "")


def _copy(table: Table, name_of: Naming) -> TableCopy:
    columns = vars(table)
    copies = {
        name: _renamed(columns[name], name_of) if layout.names_entities else columns[name].copy()
        for name, layout in table.layouts.items()
        if not layout.local
    }
    return TableCopy(table.saved_as, len(table), copies, _origin(type(table)), type(table))


def _renamed(entities: Array, naming: Naming) -> Array:
    if not np.count_nonzero(entities):
        return entities.copy()
    distinct, which = np.unique(entities, return_inverse=True)
    return np.array([entity and naming(entity) for entity in distinct.tolist()], np.int64)[which]
