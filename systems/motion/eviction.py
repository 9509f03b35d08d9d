"""Putting boids that are inside an obstacle outside."""

import numpy as np

from ecsflock.engine.compiled import Array, Flags, dot, kernel, power
from ecsflock.engine.navigation.ground import Ground
from ecsflock.engine.spatial.space import Space, shortest
from ecsflock.engine.vectors import random_in_ball

from ..state.bindings import headings_of
from ..state.store import Store
from ..state.tables import BoidTable, Role
from ..survey import Box, Survey, ground_of
from ..system import Phase, System
from .walls import ClearedTable


class EvictionSystem(System):
    phase = Phase.SYNC - 10

    def attach(self, store: Store) -> None:
        store.state(Survey).on_disturbance.append(self._look_again)

    def detach(self) -> None:
        self.store.state(Survey).on_disturbance.remove(self._look_again)

    def _look_again(self, box: Box) -> None:
        store = self.store
        if ClearedTable in store.tables:
            near = box.is_near(store.space, store.boids.position, store.census.largest_radius)
            store.table(ClearedTable).known[near] = False

    def run(self, store: Store) -> None:
        ground = ground_of(store)
        if ground and ground.has_solids:
            suspects = np.zeros(len(store.boids), bool)
            if _find_suspects(store.boids, store.table(ClearedTable), store.space, suspects):
                _put_outside(store, ground, np.flatnonzero(suspects))


@kernel
def _find_suspects(boids: BoidTable, cleared: ClearedTable, space: Space, suspects: Flags) -> int:
    """Boids that are new, or that the game has moved."""
    count = 0
    for row in range(len(boids)):
        jump = shortest(space, boids.position[row] - cleared.position[row])
        moved = not cleared.known[row] or dot(jump, jump) > 1e-8 * boids.radius[row] ** 2
        if moved and boids.role[row] != Role.FIXED:
            suspects[row] = True
            count += 1
    return count


def _put_outside(store: Store, ground: Ground, rows: Array) -> None:
    """Straight out of whatever they touch or, failing that, to the nearest free ground in widening rings."""
    boids = store.boids
    rows = rows[~ground.has_room(boids.position[rows], boids.radius[rows], ground.solid)]
    distances, ways_out = ground.clearances(boids.position[rows], ground.solid)
    radii = boids.radius[rows].astype(float)
    either_side = np.column_stack([1.001 * radii - distances, -1.001 * radii - distances])
    tries = ways_out[:, None] * either_side[..., None]
    around = np.zeros((24, 2)) if store.dims == 2 else random_in_ball(np.random.default_rng(0), 48, 3)
    ways = headings_of(around, np.arange(len(around)))
    for ring in range(100):
        if not len(rows):
            return
        points = boids.position[rows, None] + tries
        room = ground.has_room(points.reshape(-1, store.dims), np.repeat(radii, points.shape[1]), ground.solid)
        room = room.reshape(len(rows), -1)
        freed = room.any(axis=1)
        boids.position[rows[freed]] = store.space.wrapped(points[freed, room[freed].argmax(axis=1)])
        rows = rows[~freed]
        radii = radii[~freed]
        tries = ways * (radii * 0.25 * power(1.15, ring))[:, None, None]
