"""Where to draw a boid between two steps."""

import numpy as np

from ecsflock.components import BoidTable, Store, TrailTable
from ecsflock.engine.compiled import LIGHT, Array, Vectors, parallel
from ecsflock.engine.spatial.space import Space, shortest, wrapped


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
