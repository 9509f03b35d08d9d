"""Which boids have some component of the game's own."""

from typing import Any

import numpy as np

from ecsflock.engine.compiled import Array, Flags, Table
from ecsflock.engine.store.esper_tables import Watch, Watchable
from ecsflock.engine.store.row_store import RowStore


class _Marks(Table):
    known: Flags
    present: Flags


class Wearers:
    """It looks only at boids that are new, or whose component has come or gone."""

    def __init__(self, store: RowStore, kind: type) -> None:
        self._store = store
        self._watch = store.watcher.add(Watch(kind, with_subclasses=issubclass(kind, Watchable)))
        self._table: Any = type(kind.__name__, (_Marks,), {})

    def mask(self) -> Array:
        store = self._store
        marks: _Marks = store.table(self._table)
        if changed := self._watch.changed:
            marks.known[store.rows.of([entity for entity in changed if entity in store.rows.key_of])] = False
            changed.clear()
        if not marks.known.all():
            rows = np.flatnonzero(~marks.known)
            marks.present[rows] = [each is not None for each in self._watch.find(store.boids.entity[rows].tolist())]
            marks.known[rows] = True
        return marks.present
