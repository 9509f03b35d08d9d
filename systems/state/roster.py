"""The flocks of one simulation, and who is in each."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol
from weakref import WeakKeyDictionary, WeakValueDictionary

import esper
import numpy as np

from ecsflock.components import USUAL_LAYER, Command, Flock, only_given
from ecsflock.engine import checks
from ecsflock.engine.compiled import Array, cos_sin
from ecsflock.engine.store import esper_tables
from ecsflock.engine.store.esper_tables import Watch, in_world
from ecsflock.engine.store.row_store import RowStore
from ecsflock.engine.store.table_set import TableSet

from .rule_book import RuleBook
from .tables import BodyTable, BoidTable, FlockTable, Solidity, TurningTable, packed
from .traits import work_out_traits


class Commander(Command, Protocol):
    """The systems that carry out orders, which must hear of each change to a flock."""

    def flock_added(self, flock: Flock) -> None: ...
    def flock_retired(self, index: int) -> None: ...
    def flock_configured(self, flock: Flock) -> None: ...
    def unsettle(self, index: int) -> None: ...
    def members_moved(self, rows: Array) -> None: ...


def number_in(known: list[Any], value: Any) -> int:
    """It is added if it is new."""
    if value not in known:
        known.append(value)
    return known.index(value)


class Roster(Mapping[str, Flock]):
    """Flocks by name. `by_index` is the truth, and `recover` works the rest out from it."""

    commander: Commander

    def __init__(self, store: RowStore, boids: BoidTable, rules: RuleBook, traits_changed: Callable[[], None]) -> None:
        self._store = store
        self._boids = boids
        self._traits_changed = traits_changed
        self.rules = rules
        self.flocks = FlockTable(store.dims)
        self.tables = TableSet(self.flocks)
        self.by_index: dict[int, Flock] = {}
        self.teams: list[str | int | None] = [None]
        self.layers = [USUAL_LAYER]
        self.terrains: list[Mapping[str, float]] = [checks.Terrain()]
        self.emptied: set[int] = set()  # since the last step
        self.retired: WeakValueDictionary[str, Flock] = WeakValueDictionary()  # a restore brings these back
        self.watch = store.watcher.add(Watch(Flock, with_subclasses=False))
        self._rules_kept: WeakKeyDictionary[Flock, Any] = WeakKeyDictionary()  # through `clear_database`
        self._no_bodies = BodyTable(store.dims)
        self._no_turning = TurningTable(store.dims)
        self._members: dict[int, Array] = {}
        store.rows.on_change.append(self._members.clear)
        self.reindex()

    def reindex(self) -> None:
        self._by_name = {flock.name: flock for flock in self.by_index.values()}
        self._by_entity = {flock.entity: flock for flock in self.by_index.values()}
        self._vacant = set(range(len(self.flocks))) - self.by_index.keys()
        self._team_numbers = {team: number for number, team in enumerate(self.teams)}

    def __getitem__(self, name: str) -> Flock:
        if name not in self._by_name:
            raise KeyError(checks.unknown(name, self._by_name, "flock"))
        return self._by_name[name]

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._by_name))

    def __len__(self) -> int:
        return len(self._by_name)

    def __repr__(self) -> str:
        return repr(self._by_name)

    # Flocks

    def new_flock(self, name: str, given: dict[str, Any]) -> Flock:
        """It is enrolled when it is first used."""
        return Flock(name, only_given(given), self._store, self, self.commander)

    def check_name(self, flock: Flock) -> None:
        if self._by_name.get(flock.name, flock) is not flock:
            raise ValueError(f"there is already a flock named {flock.name!r}; choose another name")

    def enroll(self, flock: Flock, index: int | None = None) -> None:
        self.check_name(flock)
        index = min(self._vacant, default=len(self.flocks)) if index is None else index
        with self._store.changing, in_world(self._store.world):
            self._vacant.discard(index)
            self.tables.resize(max(len(self.flocks), index + 1))
            for table in self.tables.values():
                table.clear(index)
            self.rules.enroll(index, self._rules_kept.pop(flock, {}))
            flock._entity = esper.create_entity(flock)
            flock._removed = False
            self.by_index[index] = flock
            flock._index = index
            self._by_name[flock.name] = self._by_entity[flock.entity] = flock
            self.publish(flock)
            self.commander.flock_added(flock)

    def remove(self, flock: Flock) -> None:
        """With its members and its entity."""
        with self._store.changing, in_world(self._store.world):
            self._store.binder.delete(self._boids.entity[self.members(flock.index)].tolist())
            self.retire(flock, for_good=True)

    def retire(self, flock: Flock, for_good: bool) -> None:
        """Forget a flock that has no members left. Unless that is for good, it comes back when it is used."""
        index = flock.index
        flock._removed = for_good
        flock._index = -1
        del self.by_index[index], self._by_name[flock.name], self._by_entity[flock.entity]
        self._rules_kept[flock] = self.rules.vacate(index)
        self.retired[flock.name] = flock
        self.emptied.discard(index)
        self.commander.flock_retired(index)
        for table in self.tables.values():
            table.clear(index)
        self._vacant.add(index)
        if esper.try_component(flock.entity, Flock) is flock:
            esper_tables.delete_now(flock.entity)

    def remove_orphans(self) -> None:
        """Flocks whose own entity the game has deleted."""
        touched = [entity for entity in (*self.watch.changed, *self._store.watcher.doomed) if entity in self._by_entity]
        for flock in sorted({self._by_entity[entity] for entity in touched}, key=lambda flock: flock.index):
            if not esper.entity_exists(flock.entity) or esper.try_component(flock.entity, Flock) is not flock:
                self.remove(flock)
        self.watch.changed.clear()

    def configure(self, flock: Flock, given: dict[str, Any]) -> None:
        with self._store.changing:
            measures = self._measures(flock.index)
            flock._given = given
            self.publish(flock)
            if measures != self._measures(flock.index):
                self.commander.unsettle(flock.index)

    def _measures(self, index: int) -> list[float]:
        """The settings that slots and paces are worked out from."""
        table = self.flocks
        sizes = table.radius, table.max_speed, table.max_accel, table.turn_rate, table.turn_radius
        return [column[index] for column in (*sizes, table.frozen, table.keep_shape, table.layer, table.terrain)]

    def publish(self, flock: Flock) -> None:
        """Copy a flock's settings to its row, and from there to its members'."""
        index = flock.index
        table = self.flocks
        table.radius[index] = flock.radius
        table.max_speed[index] = flock.max_speed
        for name in ("max_accel", "perception_radius", "separation_radius", "mass", "turn_radius"):
            getattr(table, name)[index] = flock._given.get(name, 0.0)
        table.turn_rate[index] = 0.0 if flock.turn_rate == np.inf else flock.turn_rate
        table.color[index] = packed(flock.color)
        table.team[index] = self.team_number(flock.team)
        table.layer[index] = number_in(self.layers, flock.layer)
        table.terrain[index] = number_in(self.terrains, flock.terrain)
        table.view_cosine[index] = cos_sin(flock.view_angle / 2)[0]
        table.frozen[index] = flock.frozen
        table.by_priority[index] = flock.blend == "priority"
        table.keep_shape[index] = flock.keep_shape
        table.solid[index] = {None: Solidity.WHILE_GUIDED, False: Solidity.NEVER, True: Solidity.ALWAYS}[flock.solid]
        self.commander.flock_configured(flock)
        self.refit(self.members(index))

    def guide(self, index: int, guided: bool) -> None:
        """Note whether it has a formation or an order."""
        if self.flocks.guided[index] != guided:
            self.flocks.guided[index] = guided
            self.refit(self.members(index))

    def team_number(self, team: str | int | None) -> int:
        if team not in self._team_numbers:
            self.teams.append(team)
            self._team_numbers[team] = len(self.teams) - 1
        return self._team_numbers[team]

    # Members

    def members(self, index: int) -> Array:
        """A flock's rows, oldest first."""
        if index not in self._members:
            rows = np.flatnonzero(self._boids.flock == index) if self.count(index) else np.empty(0, np.intp)
            self._members[index] = rows[np.argsort(self._boids.id[rows])]
        return self._members[index]

    def forget_members(self) -> None:
        self._members.clear()

    def count(self, index: int) -> int:
        return int(self.flocks.count[index]) if index >= 0 else 0

    def enlist(self, rows: Array, indices: Array, ranks: Array) -> None:
        """Put boids in flocks, taking them out of any others."""
        boids = self._boids
        before = boids.flock[rows]
        moves = before != indices
        changes = moves | (boids.rank[rows] != ranks)
        if len(leavers := rows[moves & (before >= 0)]):
            self.discharge(leavers)
            self.commander.members_moved(leavers)
        boids.flock[rows] = indices
        boids.rank[rows] = ranks
        self.flocks.count += np.bincount(indices[moves], minlength=len(self.flocks))
        self._members.clear()
        self._unsettle(indices[changes])
        self.refit(rows)

    def discharge(self, rows: Array) -> None:
        """Count these out of their flocks."""
        flocks = self._boids.flock[rows]
        leaving = np.bincount(flocks[flocks >= 0], minlength=len(self.flocks))  # -1 if its admission was cut short
        self.flocks.count -= leaving
        for index in leaving.nonzero()[0].tolist():
            self.commander.unsettle(index)
            if not self.flocks.count[index]:
                self.emptied.add(index)

    def refit(self, rows: Array, affects_formation: bool = False) -> None:
        """These boids' components, or their flock's settings, have changed."""
        self._traits_changed()
        self._store.loans.call_in()
        tables = self._store.tables
        bodies: Any = tables.get(BodyTable, self._no_bodies)
        may_turn = len(bodies) or np.count_nonzero(self.flocks.turn_rate) or np.count_nonzero(self.flocks.turn_radius)
        turning: Any = tables[TurningTable] if may_turn else tables.get(TurningTable, self._no_turning)
        work_out_traits(self._boids, self.flocks, bodies, turning, rows.astype(np.int64, copy=False))
        if affects_formation:
            self._unsettle(self._boids.flock[rows])

    def _unsettle(self, indices: Array) -> None:
        for index in set(indices.tolist()):
            self.commander.unsettle(index)
