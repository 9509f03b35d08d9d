"""Boids packed in rows, which move. A boid's key stays, and `row_of[key]` is its row.

Sums run in the order of the rows, so that order must not depend on when the game asked a question between its
changes. `tidy` sees to that: whoever is new or has been moved since the last step goes in order of birth.
"""

from collections.abc import Callable
from enum import IntEnum

import numpy as np

from ..compiled import (
    Array,
    Codes,
    Ints,
    Ints32,
    LocalInts,
    LocalInts32,
    Table,
    copy_bytes,
    inline,
    kernel,
    routine,
    wait_for_helpers,
)
from .loans import Loans
from .table_set import TableSet

MOST_BOIDS = 10_000_000


class Since(IntEnum):
    """What has become of a boid's row since the last step."""

    STAYED = 0
    MOVED = 1
    NEW = 2


class RowTable(Table):
    entity: LocalInts  # zero in a row that is not, or is no longer, a boid's
    key: LocalInts32
    id: Ints  # in order of birth
    since: Codes


class Rows:
    """However a change is cut short, the `entity` and `key` columns are true, and `repair` goes by them."""

    def __init__(self, boids: RowTable) -> None:
        self.boids = boids
        self.tables = TableSet(boids)
        self.loans = Loans(self._tell_of_new_buffers)
        self.key_of: dict[int, int] = {}
        self.by_key = np.zeros(16, np.int32)
        self.keys_made = 0
        self.untidy = False
        self.on_new_buffers: list[Callable[[], None]] = []
        self.on_change: list[Callable[[], None]] = []  # of who is in which row
        self._spare_keys: list[int] = []

    def of(self, entities: list[int]) -> Array:
        return self.by_key.take(list(map(self.key_of.__getitem__, entities)))

    def check_room(self, count: int) -> None:
        if (total := len(self.boids) + count) > MOST_BOIDS:
            raise ValueError(f"{total:,} boids are too many; a simulation holds up to {MOST_BOIDS:,}")

    def append(self, entities: list[int], ids: Array | list[int]) -> None:
        """Add blank rows."""
        start = len(self.boids)
        keys = self._take_keys(len(entities))
        self._resize(start + len(entities))
        boids = self.boids
        boids.key[start:] = keys
        boids.id[start:] = ids
        boids.since[start:] = Since.NEW
        boids.entity[start:] = entities
        self.by_key[boids.key[start:]] = np.arange(start, len(boids))
        self.key_of.update(zip(entities, keys, strict=True))

    def _take_keys(self, count: int) -> list[int]:
        reused = self._spare_keys[-count:]
        del self._spare_keys[-count:]
        first = self.keys_made
        if first + count > len(self.by_key):
            self.by_key = np.pad(self.by_key, (0, count + first // 4))
            self._tell_of_new_buffers()
        self.keys_made += count - len(reused)
        return [*reused, *range(first, self.keys_made)]

    def remove(self, entities: list[int], rows: Array) -> None:
        """Delete rows, filling the holes from the end."""
        self.loans.call_in()
        scratch = np.empty(2 * len(rows), np.int32)
        room = self._room_to_move(len(rows))
        _remove(self.boids, self._spans(), self.by_key, rows, scratch, room.ctypes.data)
        self._resize(len(self.boids) - len(rows))
        self._spare_keys += map(self.key_of.pop, entities)

    def move(self, sources: Array, destinations: Array) -> None:
        """The two must hold the same rows."""
        self.loans.call_in()
        sources, destinations = np.ascontiguousarray([sources, destinations], np.int32)
        room = self._room_to_move(len(sources))
        _rearrange(self.boids, self._spans(), self.by_key, sources, destinations, room.ctypes.data)
        self._tell_of_change()

    def _spans(self) -> Array:
        return np.concatenate([table.column_spans for table in self.tables.values() if table.lasting])

    def _room_to_move(self, count: int) -> Array:
        return np.empty(count * self.boids.dims)  # no row of a column is larger than a vector

    def tidy(self) -> Array:
        """Returns the rows of all who are new or have been moved."""
        if not self.untidy:
            return np.empty(0, np.int64)
        since = self.boids.since
        rows = np.flatnonzero(since != Since.STAYED.value)
        old = len(since) - np.count_nonzero(since[rows] == Since.NEW.value)
        np.maximum(since[old:], Since.MOVED.value, out=since[old:])
        rows = np.concatenate([rows[: rows.searchsorted(old)], np.arange(old, len(since))])
        in_order = rows[np.argsort(self.boids.id[rows])]
        if len(misplaced := np.flatnonzero(in_order != rows)):
            self.move(in_order[misplaced], rows[misplaced])
        return rows

    def settle(self) -> int:
        """Take the tidied order for the one to keep. Returns how many are new."""
        if not self.untidy:
            return 0
        rows = self.tidy()
        new = int(np.count_nonzero(self.boids.since[rows] == Since.NEW.value))
        self.boids.since[rows] = Since.STAYED.value
        self.untidy = False
        return new

    def repair(self) -> None:
        wait_for_helpers()
        self._resize(len(np.trim_zeros(self.boids.entity, "b")))
        keys = self.boids.key
        self.by_key[keys] = np.arange(len(keys))
        self.key_of = dict(zip(self.boids.entity.tolist(), keys.tolist(), strict=True))
        self._spare_keys = np.setdiff1d(np.arange(self.keys_made), keys).tolist()
        self._tell_of_new_buffers()

    def mark_changed(self) -> None:
        """The columns have been overwritten."""
        self.untidy = True
        self._tell_of_change()

    def _resize(self, rows: int) -> None:
        self.untidy = True
        self.loans.call_in()
        buffers = self.boids.buffers
        self.tables.resize(rows)
        if self.boids.buffers is not buffers:
            self._tell_of_new_buffers()
        self._tell_of_change()

    def _tell_of_new_buffers(self) -> None:
        for listener in self.on_new_buffers:
            listener()

    def _tell_of_change(self) -> None:
        for listener in self.on_change:
            listener()


# Rows move within one kernel, so that no interrupt finds some columns moved and others not.


@kernel
def _remove(boids: RowTable, spans: Ints, by_key: Ints32, rows: Ints32, scratch: Ints32, room: int) -> None:
    """`scratch` has twice the length of `rows`."""
    remaining = len(boids) - len(rows)
    for index in range(len(rows)):
        boids.entity[rows[index]] = 0
    filler = remaining
    count = 0
    for index in range(len(rows)):
        if rows[index] < remaining:
            while boids.entity[filler] == 0:
                filler += 1
            boids.since[filler] = max(boids.since[filler], Since.MOVED.value)
            scratch[count] = filler
            scratch[len(rows) + count] = rows[index]
            filler += 1
            count += 1
    _copy_rows(boids, spans, by_key, scratch, scratch, len(rows), count, room)
    for row in range(remaining, len(boids)):
        boids.entity[row] = 0


@kernel
def _rearrange(boids: RowTable, spans: Ints, by_key: Ints32, sources: Ints32, destinations: Ints32, room: int) -> None:
    _copy_rows(boids, spans, by_key, sources, destinations, 0, len(sources), room)


@routine
def _copy_rows(
    boids: RowTable,
    spans: Ints,
    by_key: Ints32,
    sources: Ints32,
    destinations: Ints32,
    first: int,
    count: int,
    room: int,
) -> None:
    """To `destinations[first:]`, by way of the memory at `room`."""
    for span in range(0, len(spans), 2):
        column = spans[span]
        size = spans[span + 1]
        if size == 1:  # the same either way: a constant size lets LLVM copy without a call
            _copy_cells(column, 1, sources, destinations, first, count, room)
        elif size == 4:
            _copy_cells(column, 4, sources, destinations, first, count, room)
        elif size == 8:
            _copy_cells(column, 8, sources, destinations, first, count, room)
        elif size == 16:
            _copy_cells(column, 16, sources, destinations, first, count, room)
        else:
            _copy_cells(column, size, sources, destinations, first, count, room)
    for index in range(first, first + count):
        by_key[boids.key[destinations[index]]] = destinations[index]


@inline
def _copy_cells(
    column: int, size: int, sources: Ints32, destinations: Ints32, first: int, count: int, room: int
) -> None:
    for index in range(count):
        copy_bytes(room + index * size, column + sources[index] * size, size)
    for index in range(count):
        copy_bytes(column + destinations[first + index] * size, room + index * size, size)
