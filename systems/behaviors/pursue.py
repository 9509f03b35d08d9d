"""Pursue: head for where a moving target is going to be."""

from typing import ClassVar

from ecsflock.engine import checks
from ecsflock.engine.compiled import Array

from ..boids import Boids, Place
from .aimed import Aimed
from .steering import place, predicted, steer_along


class Pursue(Aimed):
    parameters: ClassVar = {"target": place, "lookahead": checks.not_negative}

    def __init__(self, target: Place, lookahead: float = 2.0) -> None:
        self.target, self.lookahead = target, lookahead

    def aim(self, boids: Boids, position: Array, velocity: Array) -> Array:
        return steer_along(boids, predicted(boids, boids.offset_to(position), velocity, self.lookahead))
