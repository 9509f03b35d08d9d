"""Where to draw a boid between two steps."""

import numpy as np

from ecsflock.engine.compiled import LIGHT, Array, Flags, Table, Vectors, parallel
from ecsflock.engine.spatial.space import Space, shortest, wrapped

from ..state.store import Store
from ..state.tables import BoidTable
from ..system import Phase, System


class TrailTable(Table):
    """What drawing needs beyond the present state."""

    saved_as = "trail"
    only_drawn = True

    known: Flags
    previous: Vectors  # the position before the last step


class TrailSystem(System):
    """Notes where boids are before they move, once `advance` has asked for that."""

    phase = Phase.SYNC - 20

    def run(self, store: Store) -> None:
        if TrailTable in store.tables:
            trail = store.table(TrailTable)
            trail.previous[:] = store.boids.position
            trail.known[:] = True


def drawn_positions(store: Store) -> Array:
    """For every row. Only `advance` leaves time over between steps."""
    if store.clock.between >= 1 or TrailTable not in store.tables:
        return store.boids.position
    positions = np.empty_like(store.boids.position)
    _interpolate(
        store.boids, store.table(TrailTable), store.space, store.clock.between, positions, range(len(positions))
    )
    return positions


@parallel(LIGHT)
def _interpolate(boids: BoidTable, trail: TrailTable, space: Space, between: float, out: Vectors, rows: range) -> None:
    for row in rows:
        step = shortest(space, boids.position[row] - trail.previous[row])
        out[row] = wrapped(space, boids.position[row] - step * (1 - between if trail.known[row] else 0.0))
