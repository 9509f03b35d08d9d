"""The boids as state: which there are, all their columns, and their components."""

from dataclasses import dataclass

import esper
import numpy as np

from ..compiled import Array, Table
from .binder import Binder
from .binding import Binding
from .rows import MOST_BOIDS
from .state import Naming, Record, Records, State, require, unhashed
from .table_set import TableCopies


@dataclass
class PopulationRecord(Record):
    births: int
    tables: TableCopies
    entities: np.ndarray = unhashed()

    def column(self, kind: type[Table], name: str) -> Array:
        return self.tables.column(kind, name, len(self.entities))


class Population(State[PopulationRecord]):
    name = "boids"
    record = PopulationRecord

    def __init__(self, binder: Binder) -> None:
        self._binder = binder
        self._rows = binder.rows
        self._is_renewed = False  # `revive` has added rows

    def capture(self, name_of: Naming) -> PopulationRecord:
        self._rows.tidy()
        return PopulationRecord(self._binder.births, self._rows.tables.capture(name_of), self._rows.boids.entity.copy())

    def check(self, record: PopulationRecord, records: Records) -> None:
        entities = record.entities
        require(entities.ndim == 1 and entities.dtype.kind == "i" and len(entities) <= MOST_BOIDS, "number of boids")
        self._rows.tables.check(record.tables, len(entities))
        ids = self._ids(record)
        require(len(np.unique(entities)) == len(np.unique(ids)) == len(entities), "entities")
        require(ids.dtype.kind == "i" and ((ids >= 0) & (ids < record.births)).all() and record.births < 2**62, "ids")

    def _ids(self, record: PopulationRecord) -> Array:
        return record.column(type(self._rows.boids), "id")

    def revive(self, record: PopulationRecord, anew: bool) -> dict[int, int]:
        """Afterwards each boid is in its recorded row."""
        boids = self._rows.boids
        ids = self._ids(record)
        if anew or not np.array_equal(boids.id, ids):
            is_recorded = np.zeros(len(boids), bool) if anew else np.isin(boids.id, ids)
            self._binder.delete(boids.entity[~is_recorded].tolist())
            if len(missing := np.setdiff1d(ids, boids.id)):
                self._is_renewed = True
                self._rows.append([esper.create_entity() for _ in range(len(missing))], missing)
            self._rows.move(np.argsort(boids.id), np.argsort(ids))
        changed = slice(None) if anew else np.flatnonzero(record.entities != boids.entity)
        return dict(zip(record.entities[changed].tolist(), boids.entity[changed].tolist(), strict=True))

    def restore(self, record: PopulationRecord, entity_for: Naming) -> None:
        rows = self._rows
        rows.loans.call_in()
        bindings = self._binder.bindings.values()
        lacking = {binding: self._take_from_those_without(binding, record) for binding in bindings}
        rows.tables.restore(record.tables, entity_for)
        rows.mark_changed()
        for binding, bare in lacking.items():
            if bare is not None:
                binding.give(bare)
        self._is_renewed = False
        self._binder.births = record.births
        self._binder.renumber_waiting()

    def _take_from_those_without(self, binding: Binding, record: PopulationRecord) -> Array | None:
        """This comes first, so that a component keeps its last values. Returns the rows that will need one."""
        if binding.marked_in is None:
            return np.arange(len(record.entities)) if self._is_renewed else None
        if binding.marked_in[0] not in self._rows.tables and not record.tables.has(binding.marked_in[0]):
            return None
        has_it = binding.bound_keys().take(self._rows.boids.key)
        differing = np.flatnonzero(has_it != record.column(*binding.marked_in))
        if not len(differing):
            return None
        binding.take(differing[has_it[differing]])
        return np.asarray(differing[~has_it[differing]])
