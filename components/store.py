"""The column store: everything one simulation knows, as tables of NumPy columns."""

from __future__ import annotations

from collections import deque
from functools import cached_property
from typing import Any, TypeVar

import esper
import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.compiled import Array, Table, in_shares, workers_for
from ecsflock.engine.spatial.space import Space
from ecsflock.engine.store import esper_tables
from ecsflock.engine.store.clock import Clock

from .binder import Binder
from .census import Census, take_census
from .flock import Flock
from .mirror import Mirror
from .motion import Position, Velocity
from .roster import Roster
from .rules import RuleBook
from .settings import ACCEL_PER_SPEED, PERCEPTION_PER_RADIUS, SEPARATION_PER_RADIUS
from .tables import AnchorTable, BodyTable, BoidTable, FlockTable, GoalTable, Role, SlotTable, TargetTable

T = TypeVar("T", bound=Table)
MOST_BOIDS = 10_000_000


class ColumnView:
    """One vector column as memoryviews, which index faster than arrays and give Python floats."""

    __slots__ = ("array", "row_of", "x", "y")

    def look_at(self, array: Array, row_of: memoryview) -> None:
        self.array, self.row_of = array, row_of
        self.x, self.y = array[:, 0].data, array[:, 1].data


class Store:
    """Boids are packed in rows, which move. A boid's key stays, and `row_of[key]` is its row."""

    def __init__(self, space: Space, world: str, seed: int) -> None:
        self.space, self.dims, self.world = space, space.dims, world
        self.seed, self.rng = seed, np.random.default_rng(seed)
        self.clock = Clock()
        self.boids = BoidTable(self.dims)
        self.tables: dict[type[Table], Table] = {BoidTable: self.boids}
        self.flocks, self.anchors = FlockTable(self.dims), AnchorTable(self.dims)
        self.rules, self.roster = RuleBook(), Roster(self)
        self.key_of: dict[int, int] = {}
        self.rows_by_key = np.zeros(16, np.int32)
        self._spare_keys: list[int] = []
        self.cells = {"position": ColumnView(), "velocity": ColumnView()}
        self.events: deque[tuple[str, Any]] = deque()
        self.mirrors: dict[type, Mirror] = {}
        self.waypoints: dict[int, Array] = {}  # by entity, for boids on a detour
        self.asked: dict[Any, Any] = {}  # this step's neighbor queries
        self.timings: dict[str, float] = {}
        self.watched_entity: int | None = None
        self.forces: dict[str, tuple[float, ...]] = {}  # on the watched entity, by rule
        self.shared: dict[Any, Any] = {}  # what one system leaves for others, by its class
        self.closed = False
        self.stepping = False  # rows must stay where they are
        self.layout = 0  # counts the changes to which boid is in which row
        self._members: dict[int, Array] = {}
        self._to_dress: list[int] = []
        self._resize(0)
        self.binder = Binder(self)

    def table(self, kind: type[T]) -> T:
        if kind not in self.tables:
            self.tables[kind] = kind(self.dims, len(self.boids))
        return self.tables[kind]  # type: ignore[return-value]

    @property
    def watched(self) -> int | None:
        """The row of the entity whose forces are being recorded."""
        return self.row_of[self.key_of[self.watched_entity]] if self.watched_entity in self.key_of else None

    def sync(self) -> None:
        """Match the rows to esper's entities, unless a step is under way."""
        if self.stepping or self.closed:
            return
        if esper.current_world == self.world:
            self.binder.sync()
        elif self.world in esper.list_worlds():
            with esper_tables.in_world(self.world):
                self.binder.sync()
        self.dress_pending()

    # Rows

    def append(self, count: int) -> tuple[Array, list[int]]:
        """Add blank rows, in no flock yet. Returns them and their keys."""
        start = len(self.boids)
        if start + count > MOST_BOIDS:
            raise ValueError(f"{start + count:,} boids are too many; a simulation holds up to {MOST_BOIDS:,}")
        reused = min(count, len(self._spare_keys))
        unused = start + len(self._spare_keys)
        keys = [self._spare_keys.pop() for _ in range(reused)] + list(range(unused, unused + count - reused))
        if unused + count > len(self.rows_by_key):
            self.rows_by_key = np.pad(self.rows_by_key, (0, count + unused // 4))
        self._resize(start + count)
        self.clock.strays += count
        rows = np.arange(start, start + count)
        self.boids.key[start:], self.boids.flock[start:] = keys, -1
        self.rows_by_key[self.boids.key[start:]] = rows
        return rows, keys

    def remove(self, keys: list[int]) -> None:
        """Delete rows, filling the holes from the end."""
        self.dress_pending()
        rows = np.sort(self.rows_by_key[keys])
        self._leave_flocks(rows)
        remaining = len(self.boids) - len(rows)
        holes = rows[rows < remaining]
        fillers = remaining + np.delete(np.arange(len(rows)), rows[len(holes) :] - remaining)
        self._move(fillers, holes)
        self._spare_keys += keys
        self._resize(remaining)

    def rows_of_keys(self, keys: Array) -> Array:
        """Less any keys that are not in use."""
        rows = self.rows_by_key[keys]
        return rows[(rows < len(self.boids)) & (self.boids.buffers["key"].take(rows, mode="clip") == keys)]  # type: ignore[no-any-return]

    def reorder(self, order: Array) -> None:
        self._move(order, slice(len(order)))
        self._rows_changed()

    def _move(self, sources: Array, destinations: Array | slice) -> None:
        columns = [column for table in self.tables.values() if table.lasting for column in table.buffers.values()]

        def move(which: range) -> None:
            for column in columns[which.start : which.stop]:
                column[destinations] = column.take(sources, axis=0, mode="clip")  # which skips the bounds check

        in_shares(move, range(len(columns)), 1 if workers_for(len(sources)) > 1 else len(columns))
        rows = np.arange(len(sources)) if isinstance(destinations, slice) else destinations
        self.rows_by_key[self.boids.key[destinations]] = rows

    def _resize(self, rows: int) -> None:
        for table in self.tables.values():
            table.resize(rows)
        self.row_of = self.rows_by_key.data
        for name, cells in self.cells.items():
            cells.look_at(self.boids.buffers[name], self.row_of)
        self._rows_changed()

    def _rows_changed(self) -> None:
        self.layout += 1
        self._members.clear()
        vars(self).pop("census", None)

    # Flocks

    def members(self, flock: int) -> Array:
        """A flock's rows, oldest entity first."""
        if flock not in self._members:
            rows = np.flatnonzero(self.boids.flock == flock) if flock >= 0 else np.empty(0, np.intp)
            self._members[flock] = rows[np.argsort(self.boids.entity[rows], kind="stable")]
        return self._members[flock]

    def enlist(self, rows: Array, flock: Flock, ranks: Array | int) -> None:
        """Put boids in a flock, taking them out of any other."""
        if flock.index < 0:
            self.roster.enroll(flock)
        movers = rows[self.boids.flock[rows] != flock.index]
        if not len(movers) and (self.boids.rank[rows] == ranks).all():
            return
        self._leave_flocks(movers)
        self.binder.take_slots(self.boids.entity[movers])
        for kind in (SlotTable, GoalTable):
            if kind in self.tables:
                self.tables[kind].clear(movers)
        self.boids.flock[rows], self.boids.rank[rows] = flock.index, ranks
        self.flocks.count[flock.index] += len(movers)
        self.roster.unsettle(flock.index)
        self._rows_changed()
        self.dress(rows)

    def _leave_flocks(self, rows: Array) -> None:
        leaving = np.bincount(self.boids.flock[rows] + 1)[1:]  # a new row's flock is -1
        for index in np.flatnonzero(leaving).tolist():
            self.flocks.count[index] -= leaving[index]
            self.roster.unsettle(index)
            if not self.flocks.count[index]:
                self.roster.emptied.add(index)

    def refit(self, rows: list[int], affects_formation: bool = True) -> None:
        """Note that these boids' Body, Target or Kinematic has changed."""
        self._to_dress += rows
        for row in rows if affects_formation else ():
            self.roster.unsettle(int(self.boids.flock[row]))

    def dress_pending(self) -> None:
        if self._to_dress:
            self.dress(np.array(self._to_dress))
            self._to_dress.clear()

    def dress(self, rows: Array) -> None:
        """Work out the columns that follow from each boid's flock and its other components."""
        boids, flocks = self.boids, self.flocks
        flock = boids.flock[rows]
        if len(rows) > 64 and (flock == flock[0]).all():
            flock = flock[:1]  # broadcast, as in a large spawn

        def own(name: str) -> Array:
            value: Array = getattr(flocks, name)[flock]
            if BodyTable not in self.tables:
                return value
            bodies = self.table(BodyTable)
            override = getattr(bodies, name)[rows]
            return np.where(bodies.has_color[rows] if name == "color" else override, override, value)

        def otherwise(given: Array, derived: Array) -> Array:
            return np.where(given, given, derived)

        radius, max_speed = own("radius"), own("max_speed")
        boids.radius[rows], boids.color[rows], boids.team[rows] = radius, own("color"), own("team")
        boids.max_speed[rows] = _rounded_down(max_speed)
        boids.max_accel[rows] = _rounded_down(otherwise(own("max_accel"), ACCEL_PER_SPEED * max_speed))
        boids.perception_radius[rows] = otherwise(flocks.perception_radius[flock], PERCEPTION_PER_RADIUS * radius)
        boids.separation_radius[rows] = otherwise(flocks.separation_radius[flock], SEPARATION_PER_RADIUS * radius)
        kinematic, frozen = boids.kinematic[rows], flocks.frozen[flock]
        targeted = TargetTable in self.tables and self.table(TargetTable).active[rows]
        role = np.where(targeted, Role.TARGET, np.where(flocks.guided[flock], Role.SLOT, Role.FREE))
        boids.role[rows] = role = np.where(kinematic | frozen, Role.FIXED, role)
        boids.solid[rows] = np.where(flocks.solid[flock], flocks.solid[flock] == 2, role != Role.FREE)
        boids.velocity[rows[frozen & ~kinematic]] = 0
        vars(self).pop("census", None)

    @cached_property
    def census(self) -> Census:
        return take_census(self.boids, self.flocks)

    # Look-ups

    def slot_positions(self, rows: Array) -> Array:
        positions = self.boids.position[rows]
        if SlotTable not in self.tables or not len(rows):
            return positions
        slots, flock = self.table(SlotTable), self.roster.by_index[self.boids.flock[rows[0]]]
        placed = slots.placed[rows] & (flock.formation is not None)
        return np.where(placed[:, None], self.space.wrapped(slots.position[rows]), positions)

    def locate(self, entity: int) -> tuple[Array, Array] | None:
        """The position and velocity of any entity that has a position, boid or not."""
        if entity in self.key_of:
            row = self.row_of[self.key_of[entity]]
            return self.boids.position[row].copy(), self.boids.velocity[row].copy()
        with esper_tables.in_world(self.world):
            for kind in (*self.mirrors, Position):
                found: Any = esper.entity_exists(entity) and esper.try_component(entity, kind)
                if isinstance(found, kind):
                    velocity, axes = esper.try_component(entity, Velocity), "xyz"[: self.dims]
                    position = checks.point(
                        [getattr(found, axis, 0.0) for axis in axes], f"the position of entity {entity}"
                    )
                    return np.array(position), np.array([getattr(velocity, axis, 0.0) for axis in axes])
        return None


def _rounded_down(limits: Array) -> Array:
    """As float32, but never above what was asked."""
    narrow = limits.astype(np.float32)
    return np.where(narrow > limits, np.nextafter(narrow, np.float32(0)), narrow)
