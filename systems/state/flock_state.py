"""The flocks as state."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from ecsflock.components import USUAL_LAYER, USUAL_RADIUS, Shape, checked, lay_out, only_given
from ecsflock.engine import checks
from ecsflock.engine.store.population import PopulationRecord
from ecsflock.engine.store.rows import MOST_BOIDS
from ecsflock.engine.store.state import Naming, Record, Records, State, require, unhashed
from ecsflock.engine.store.table_set import TableCopies

from .roster import Roster
from .tables import BodyTable, BoidTable, FlockTable
from .things import Thing, describe_shape, is_own_shape, rebuild_shape

_SIZES = ("radius", "max_speed", "max_accel", "perception_radius", "separation_radius")


@dataclass
class FlockRecord(Record):
    name: str
    index: int
    settings: dict[str, Any]
    formation: Thing | None
    temporary: bool
    entity: int = unhashed()


@dataclass
class RosterRecord(Record):
    flocks: list[FlockRecord]
    teams: list[str | int | None]
    emptied: list[int]
    rows: int
    tables: TableCopies
    layers: list[str]
    terrains: list[dict[str, float]]


class Flocks(State[RosterRecord]):
    name = "flocks"
    record = RosterRecord

    def __init__(self, roster: Roster, boids: BoidTable) -> None:
        self._roster = roster
        self._boids = boids

    def capture(self, name_of: Naming) -> RosterRecord:
        roster = self._roster
        flocks = [
            FlockRecord(f._name, index, f._given, _described(f._formation), f._temporary, f._entity)
            for index, f in roster.by_index.items()
        ]
        tables = roster.tables.capture(name_of)
        numbered: Any = list(roster.layers), list(roster.terrains)
        return RosterRecord(flocks, list(roster.teams), sorted(roster.emptied), len(roster.flocks), tables, *numbered)

    def check(self, record: RosterRecord, records: Records) -> None:
        boids: PopulationRecord = records["boids"]
        indices = {flock.index for flock in record.flocks}
        names = {flock.name for flock in record.flocks}
        require(len(indices) == len(names) == len(record.flocks), "list of flocks")
        require(0 <= record.rows <= MOST_BOIDS and all(0 <= index < record.rows for index in indices), "list of flocks")
        require(indices.issuperset(record.emptied), "list of flocks")
        flock_of = boids.column(BoidTable, "flock")
        require(np.isin(flock_of, list(indices)).all(), "boids' flocks")
        teams = boids.column(BodyTable, "team")
        require(record.teams[:1] == [None] and ((teams >= 0) & (teams < len(record.teams))).all(), "teams")
        require(all((boids.column(BoidTable, size) > 0).all() for size in _SIZES), "boids' sizes")
        self._roster.tables.check(record.tables, record.rows)
        record.terrains = [checks.terrain(each, "terrain") for each in record.terrains]
        require(record.layers[:1] == [USUAL_LAYER] and record.terrains[:1] == [{}], "layers and terrains")
        for name, known in (("layer", len(record.layers)), ("terrain", len(record.terrains))):
            for table in (*boids.tables.copies, *record.tables.copies):
                numbers = table.columns.get(name, np.zeros(0)) if not table.origin else np.zeros(0)
                require(((numbers >= 0) & (numbers < known + (table.kind is BodyTable))).all(), f"{name}s")
        counts = np.bincount(flock_of.astype(int), minlength=record.rows)
        require(np.array_equal(counts, record.tables.column(FlockTable, "count", record.rows)), "flocks' counts")
        for flock in record.flocks:
            flock.settings = only_given(checked(flock.settings))
            if flock.formation:
                flock.formation.live = rebuild_shape(flock.formation)
                radius = flock.settings.get("radius", USUAL_RADIUS)
                lay_out(flock.formation.live, max(int(counts[flock.index]), 1), radius, self._boids.dims)

    def revive(self, record: RosterRecord, anew: bool) -> dict[int, int]:
        """Flocks are matched by name."""
        roster = self._roster
        places = {flock.index: flock.name for flock in record.flocks}
        if anew or list(places.items()) != [(index, flock._name) for index, flock in roster.by_index.items()]:
            known = {**roster.retired, **roster}
            for index, flock in list(roster.by_index.items()):
                if anew or places.get(index) != flock.name:
                    roster.retire(flock, for_good=True)
            for index, name in places.items():
                if index not in roster.by_index:
                    roster.enroll(known.get(name) or roster.new_flock(name, {}), index)
            roster.by_index = {index: roster.by_index[index] for index in places}
            roster.reindex()
        present = roster.by_index
        return {
            f.entity: present[f.index]._entity for f in record.flocks if anew or f.entity != present[f.index]._entity
        }

    def restore(self, record: RosterRecord, entity_for: Naming) -> None:
        roster = self._roster
        for recorded in record.flocks:
            flock = roster.by_index[recorded.index]
            flock._given = recorded.settings
            flock._temporary = recorded.temporary
            flock._formation = _shape_from(recorded.formation)
        roster.emptied = set(record.emptied)
        roster.layers = list(record.layers)
        roster.terrains = list(record.terrains)
        if len(roster.flocks) != record.rows or roster.teams != record.teams:
            roster.teams = list(record.teams)
            roster.tables.resize(record.rows)
            roster.reindex()
        roster.tables.restore(record.tables, entity_for)
        if not roster.flocks.radius[list(roster.by_index)].all():  # a save of format 1 has no such columns
            for flock in roster.by_index.values():
                roster.publish(flock)

    def forget(self) -> None:
        for flock in list(self._roster.by_index.values()):
            self._roster.retire(flock, for_good=False)

    def tidy_up(self) -> None:
        """Drop any flock that was half added or half removed, and count again."""
        roster = self._roster
        roster.by_index = {index: flock for index, flock in roster.by_index.items() if flock.index == index}
        roster.tables.resize(len(roster.flocks))
        roster.reindex()
        for index in roster.rules.tuned.keys() - roster.by_index.keys():
            roster.rules.vacate(index)
        roster.emptied &= roster.by_index.keys()
        flock_of = self._boids.flock
        roster.flocks.count[:] = np.bincount(flock_of[flock_of >= 0], minlength=len(roster.flocks))[
            : len(roster.flocks)
        ]
        roster.forget_members()

    def recover(self) -> None:
        for flock in self._roster.by_index.values():
            self._roster.publish(flock)


def _described(shape: Shape | None) -> Thing | None:
    return None if shape is None else describe_shape(shape)


def _shape_from(thing: Thing | None) -> Any:
    """A game may edit its own shape, and the record must serve again."""
    return thing and (copy.copy(thing.live) if is_own_shape(thing) else thing.live)
