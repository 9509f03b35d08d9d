"""The boids as state: which there are, all their columns, and their components."""

from dataclasses import dataclass
from typing import Any

import esper
import numpy as np

from ..compiled import Array, Table
from . import esper_tables
from .binder import Binder
from .binding import Binding
from .rows import MOST_BOIDS
from .state import Naming, Record, Records, State, in_memory, require, unhashed
from .table_set import TableCopies


@dataclass
class PopulationRecord(Record):
    births: int
    tables: TableCopies
    entities: np.ndarray = unhashed()
    era: Any = in_memory()  # entities' numbers mean the same for as long as this lasts
    newest_entity: Any = in_memory()

    def column(self, kind: type[Table], name: str) -> Array:
        return self.tables.column(kind, name, len(self.entities))


class Population(State[PopulationRecord]):
    name = "boids"
    record = PopulationRecord

    def __init__(self, binder: Binder) -> None:
        self._binder = binder
        self._rows = binder.rows
        self._is_renewed = False  # `revive` has added rows
        self._era = object()

    def capture(self, name_of: Naming) -> PopulationRecord:
        self._rows.tidy()
        tables = self._rows.tables.capture(name_of)
        entities = self._rows.boids.entity.copy()
        return PopulationRecord(self._binder.births, tables, entities, self._era, esper_tables.newest_entity())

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
            newest = record.newest_entity if record.era is self._era and not anew else 0
            unrecorded = boids.entity[~is_recorded]
            self._binder.discharge(unrecorded[unrecorded <= newest].tolist())
            self._binder.delete(unrecorded[unrecorded > newest].tolist())
            if len(missing := np.flatnonzero(~np.isin(ids, boids.id))):
                self._is_renewed = True
                entities = [self._for_missing_boid(each, newest) for each in record.entities[missing].tolist()]
                self._rows.append(entities, ids[missing])
            self._rows.move(np.argsort(boids.id), np.argsort(ids))
        changed = slice(None) if anew else np.flatnonzero(record.entities != boids.entity)
        return dict(zip(record.entities[changed].tolist(), boids.entity[changed].tolist(), strict=True))

    def _for_missing_boid(self, recorded: int, newest: int) -> int:
        """Its own entity, if that has only stopped being a boid."""
        if recorded > newest or not esper.entity_exists(recorded) or recorded in self._rows.key_of:
            return esper.create_entity()
        self._binder.strip(recorded)
        return recorded

    def forget(self) -> None:
        self._era = object()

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
