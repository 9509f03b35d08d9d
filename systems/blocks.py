"""Frozen boids that stand too close to pass between make a block, which routes go round."""

import numpy as np

from ecsflock.engine.compiled import Array
from ecsflock.engine.ground.footprint import Footprint, is_same
from ecsflock.engine.ground.pieces import Block

from .state.store import Store

_DENSE = 2.5  # diameters
_NEIGHBORS = 6


class Blocks:
    def __init__(self) -> None:
        self.footprints: list[Footprint] = []  # one for each layer that has any
        self._standing: Array | None = None  # those that they were made from
        self._size: tuple[float, ...] = ()

    def put(self, footprints: list[Footprint]) -> None:
        self.footprints = footprints
        self._standing = None

    def renew(self, store: Store) -> None:
        """`footprints` stays the same list unless they have changed."""
        boids = store.boids
        census = store.census
        if not (census.fixed and census.guided and store.dims == 2):
            if self.footprints:
                self.put([])
            return
        rows = np.flatnonzero(store.flocks.frozen[boids.flock] & boids.solid & ~boids.kinematic)
        standing = np.column_stack([boids.position[rows], boids.radius[rows], boids.layer[rows]])
        if self._standing is not None and self._size == store.space.size and np.array_equal(standing, self._standing):
            return
        layers = np.unique(boids.layer[rows]).tolist()
        joined = {layer: _joined(store, rows[boids.layer[rows] == layer]) for layer in layers}
        fresh = [
            Footprint(c, "", 0.0, store.roster.layers[layer], block=Block.FROZEN)
            for layer, c in joined.items()
            if len(c)
        ]
        if len(fresh) != len(self.footprints) or not all(map(is_same, fresh, self.footprints, strict=True)):
            self.footprints = fresh
        self._standing = standing
        self._size = store.space.size


def _joined(store: Store, rows: Array) -> Array:
    """Capsules between those with too little room between them."""
    space = store.space
    points = space.wrapped(store.boids.position[rows])
    radii = store.boids.radius[rows].astype(float)
    distances, others = space.tree(points).nearest(points, _NEIGHBORS)
    i, rank = np.nonzero((distances < _DENSE * 2 * radii[:, None]) & (others != np.arange(len(points))[:, None]))
    i, j = np.unique(np.sort([i, others[i, rank]], axis=0), axis=1)
    return np.unique(np.column_stack([points[i], points[i] + space.shortest(points[j] - points[i]), radii[i]]), axis=0)
