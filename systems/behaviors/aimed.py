"""The base of the behaviors that have a target."""

from typing import ClassVar

import numpy as np

from ecsflock.components import Flock
from ecsflock.engine.compiled import Array

from ..boids import Boids, Place
from .steering import BuiltIn, target_parameter


class Aimed(BuiltIn):
    """Does nothing while its target is gone, and never steers the target itself."""

    target = target_parameter()
    """A point in world units, an entity, a flock or its name; or None to do nothing."""
    _hunts: ClassVar[bool] = False  # it sends boids at its target

    def __init__(self, target: Place) -> None:
        self.target = target

    @property
    def _quarrys_team(self) -> int | None:
        """If it sends boids after a boid or a flock."""
        store = self.store
        target = store.roster.get(self.target) if isinstance(self.target, str) else self.target
        if self._hunts and isinstance(target, Flock) and target.index >= 0:
            return int(store.flocks.team[target.index])
        if self._hunts and isinstance(target, int) and target in store.rows.key_of:
            return int(store.boids.team[store.rows.of([target])[0]])
        return None

    @property
    def _rows_steered(self) -> Array:
        mask = self._mask(self.store)
        return np.flatnonzero((self.weights > 0)[self.store.boids.flock] & (mask if len(mask) else True))

    def aim(self, boids: Boids, position: Array, velocity: Array) -> Array:
        """A new array of accelerations, given where the target is and how it moves."""
        raise NotImplementedError

    def steer(self, boids: Boids) -> Array | None:
        found = boids.locate(self.target)
        if found is None:
            return None
        steering = self.aim(boids, *found)
        if isinstance(self.target, int):
            steering[boids.entity == self.target] = 0
        elif isinstance(self.target, Flock | str):
            steering[boids.of(self.target)] = 0
        return steering
