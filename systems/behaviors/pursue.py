"""Pursue: head for where a moving target is going to be."""

from typing import ClassVar

from ecsflock.components import Array, checks

from ..boids import Boids, Place
from .steering import BuiltIn, place, predicted, steer_along


class Pursue(BuiltIn):
    parameters: ClassVar = {"target": place, "lookahead": checks.not_negative}

    def __init__(self, target: Place, lookahead: float = 2.0) -> None:
        self.target, self.lookahead = target, lookahead

    def steer(self, boids: Boids) -> Array | None:
        found = boids.locate(self.target)
        return None if found is None else steer_along(boids, predicted(boids, *found, self.lookahead))
