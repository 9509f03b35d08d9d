"""Evade: run from where a moving threat is going to be."""

from ecsflock.engine import checks
from ecsflock.engine.attributes import Attribute
from ecsflock.engine.compiled import Array

from ..boids import Boids, Place
from .flee import Flee
from .steering import predicted


class Evade(Flee):
    """Run from where a threat will be, while it is within `radius`."""

    _saved_as = "evade"
    lookahead = Attribute[float, float](checks.not_negative)
    """How far ahead it guesses at most, in seconds; 0.5 by default."""

    def __init__(self, target: Place, radius: float | None = None, lookahead: float = 0.5) -> None:
        super().__init__(target, radius)
        self.lookahead = lookahead

    def _feared(self, boids: Boids, offsets: Array, velocity: Array) -> Array:
        return predicted(boids, offsets, velocity, self.lookahead)
