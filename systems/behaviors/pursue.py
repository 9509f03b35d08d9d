"""Pursue: head for where a moving target is going to be."""

from ecsflock.engine import checks
from ecsflock.engine.attributes import Attribute
from ecsflock.engine.compiled import Array

from ..boids import Boids, Place
from .aimed import Hunting
from .steering import predicted, steer_along


class Pursue(Hunting):
    """Head for where a target will be."""

    _saved_as = "pursue"
    lookahead = Attribute[float, float](checks.not_negative)
    """How far ahead it guesses at most, in seconds; 2 by default."""

    def __init__(self, target: Place, lookahead: float = 2.0) -> None:
        self.target = target
        self.lookahead = lookahead

    def aim(self, boids: Boids, position: Array, velocity: Array) -> Array:
        return steer_along(boids, predicted(boids, boids.offset_to(position), velocity, self.lookahead))
