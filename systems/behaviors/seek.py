"""Seek: head for a target at full speed."""

from typing import ClassVar

from ecsflock.components import Array

from ..boids import Boids, Place
from .steering import BuiltIn, place, steer_along


class Seek(BuiltIn):
    """Boids overshoot and come round again; to stop there, give them a `Target`."""

    parameters: ClassVar = {"target": place}

    def __init__(self, target: Place) -> None:
        self.target = target

    def steer(self, boids: Boids) -> Array | None:
        found = boids.locate(self.target)
        return None if found is None else steer_along(boids, boids.offset_to(found[0]))
