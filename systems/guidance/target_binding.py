"""How a Target is kept in columns."""

from itertools import repeat

import numpy as np

from ecsflock.components import Target
from ecsflock.engine.compiled import Array, Flags, Floats, Ints, Ints32, Vectors, dot, kernel
from ecsflock.engine.store.handle import Values
from ecsflock.engine.store.rows import Since

from ..state.bindings import StoreBinding, as_vectors
from ..state.tables import BoidTable
from .errands import forget_errands
from .goals import Outcome, TargetTable
from .ways import Detour, DetourTable


class TargetBinding(StoreBinding):
    kind = Target
    marked_in = (BoidTable, "targeted")

    def read(self, rows: Array) -> list[Values]:
        targets = self.store.table(TargetTable)
        points = zip(*targets.point.take(rows, axis=0).T.tolist(), strict=True)
        aims = [entity or point for entity, point in zip(targets.entity[rows].tolist(), points, strict=True)]
        return list(zip(aims, targets.stop_within[rows].tolist(), strict=True))

    def check(self, entities: list[int], values: list[Values]) -> None:
        dims = self.boids.dims
        for entity, (aim, _) in zip(entities, values, strict=True):
            if type(aim) is not int and len(aim) != dims:
                raise ValueError(f"the Target of entity {entity} must be {dims} numbers, not {aim!r}")

    def write(self, rows: Array, values: list[Values]) -> None:
        aims, stops = zip(*values, strict=True)
        entities = [aim if type(aim) is int else 0 for aim in aims]
        nowhere = (0.0,) * self.boids.dims
        points = as_vectors([nowhere if type(aim) is int else aim for aim in aims], self.boids.dims)
        keys = np.fromiter(map(self.rows.key_of.get, entities, repeat(0)), np.int32, len(entities))
        self._aim(rows, np.array(entities, np.int64), keys, points, np.array(stops, float))
        self.store.roster.refit(rows)

    def _aim(self, rows: Array, entities: Array, keys: Array, points: Array, stops: Array) -> None:
        """Many games give a Target again in every frame. A boid keeps its route, until it sees that it is no use."""
        store = self.store
        is_fresh = np.empty(len(rows), bool)
        tables = store.table(TargetTable), store.table(DetourTable)
        _aim(self.boids, *tables, rows, entities, keys, points, stops, is_fresh)
        forget_errands(store, rows[is_fresh])

    def erase(self, rows: Array) -> None:
        self.boids.targeted[rows] = False
        self.store.tables.clear_rows(TargetTable, rows)
        forget_errands(self.store, rows)
        self.store.roster.refit(rows)


@kernel
def _aim(
    boids: BoidTable,
    targets: TargetTable,
    detours: DetourTable,
    rows: Ints32,
    entities: Ints,
    keys: Ints32,
    points: Vectors,
    stops: Floats,
    is_fresh: Flags,
) -> None:
    """Also marks the boids that start afresh: they had no Target, or had given up on another."""
    for index in range(len(rows)):
        row = rows[index]
        entity = entities[index]
        shift = points[index] - targets.point[row]
        is_same = entity == targets.entity[row] and (entity != 0 or dot(shift, shift) == 0)
        is_same = is_same and boids.targeted[row] and stops[index] == targets.stop_within[row]
        has_changed = not is_same and boids.since[row] != Since.NEW  # a new boid has made no progress
        is_fresh[index] = has_changed and (not boids.targeted[row] or detours.status[row] == Detour.HOPELESS)
        boids.targeted[row] = True
        targets.entity[row] = entity
        targets.key[row] = keys[index]
        targets.point[row] = boids.position[row] if entity else points[index]
        targets.stop_within[row] = stops[index]
        targets.announced[row] = Outcome.NONE
