"""Seek: head for a target at full speed."""

from ecsflock.engine.compiled import Array

from ..boids import Boids
from .aimed import Hunting
from .steering import steer_along


class Seek(Hunting):
    """Head for a target at full speed. Boids overshoot and come round again; to stop there, give them a `Target`."""

    _saved_as = "seek"

    def aim(self, boids: Boids, position: Array, velocity: Array) -> Array:
        return steer_along(boids, boids.offset_to(position))
