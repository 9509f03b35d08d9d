"""The base of the behaviors that have a target."""

from typing import Any

from ecsflock.components import Flock
from ecsflock.engine.compiled import Array

from ..boids import Boids, Place
from .steering import BuiltIn, target_parameter


class Aimed(BuiltIn):
    """Does nothing while its target is gone, and never steers the target itself."""

    target = target_parameter()
    """A point in world units, an entity, a flock or its name; or None to do nothing."""

    def __init__(self, target: Place) -> None:
        self.target = target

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


class Hunting(Aimed):
    """One that sends boids at its target."""

    @property
    def hunts(self) -> Any:  # type: ignore[override]
        """Its target."""
        return self.target
