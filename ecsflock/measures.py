"""Numbers that describe a flock."""

from functools import cached_property

import numpy as np

from ecsflock.components import Flock
from ecsflock.engine.vectors import norms
from ecsflock.systems import pairs_within, store_of


class Measures:
    """A flock as it is now. Each figure is worked out when read, and is 0 if it has no meaning."""

    def __init__(self, flock: Flock) -> None:
        if not isinstance(flock, Flock):
            raise TypeError(f"Measures takes a flock, not {flock!r}")
        self._flock = flock
        self._store = store_of(flock)
        self._positions = flock.positions
        self._headings = self._store.boids.heading[self._store.roster.members(flock.index)].astype(float)

    @cached_property
    def polarization(self) -> float:
        """The length of the mean heading: 1 if all face one way, near 0 if they face every way."""
        return float(norms(self._headings.sum(axis=0)) / max(len(self._headings), 1))

    @cached_property
    def milling(self) -> float:
        """The mean angular momentum about the center, of unit vectors: 1 for a flock that circles."""
        if not len(self._positions):
            return 0.0
        space = self._store.space
        arms = space.shortest(self._positions - space.middle(self._positions))
        arms = arms / (norms(arms)[:, None] + 1e-30)
        to_3d = (0, 0), (0, 3 - space.dims)
        moments = np.cross(np.pad(arms, to_3d), np.pad(self._headings, to_3d))
        return float(norms(moments.mean(axis=0)))

    @cached_property
    def nearest_distance(self) -> float:
        """The median distance to the nearest flockmate."""
        if len(self._positions) < 2:
            return 0.0
        points = self._store.space.wrapped(self._positions)
        return float(np.median(self._store.space.tree(points).nearest(points, 2)[0][:, 1]))

    @cached_property
    def groups(self) -> int:
        """How many separate groups it is in, where boids within the perception radius of each other are joined."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import connected_components

        members = self._store.boids.flock == self._flock.index
        if not members.any():
            return 0
        near = pairs_within(self._store, self._flock.perception_radius, "all", members)
        graph = csr_array((np.ones(len(near), bool), near.j, np.r_[0, np.cumsum(near.count)]), (len(members),) * 2)
        return int(connected_components(graph, connection="strong")[0] - (~members).sum())

    @cached_property
    def slot_error(self) -> float:
        """The mean distance of members from their slots."""
        offsets = self._store.space.shortest(self._flock.slot_positions - self._flock.positions)
        return float(norms(offsets).sum() / max(len(offsets), 1))
