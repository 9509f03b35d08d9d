"""Seek: head for a target at full speed."""

from ecsflock.engine.compiled import Array

from ..boids import Boids
from .aimed import Aimed
from .steering import steer_along


class Seek(Aimed):
    """Head for a target at full speed. Boids overshoot and come round again; to stop there, give them a `Target`."""

    _saved_as = "seek"
    _hunts = True

    def aim(self, boids: Boids, position: Array, velocity: Array) -> Array:
        return steer_along(boids, boids.offset_to(position))
