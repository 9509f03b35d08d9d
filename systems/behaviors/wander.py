"""Wander: drift off course smoothly and at random."""

import math

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.attributes import Attribute
from ecsflock.engine.compiled import Array, Table, Vectors32, exp
from ecsflock.engine.vectors import dots

from ..boids import Boids
from .steering import BuiltIn

_STRENGTH = 0.2  # of max_accel


class WanderTable(Table):
    saved_as = "wander"

    whim: Vectors32


class Wander(BuiltIn):
    """Each boid has a whim, a random sideways push that takes about `persistence` seconds to change."""

    _saved_as = "wander"
    persistence = Attribute[float, float](checks.positive)
    """How long a whim lasts, in seconds; 1 by default."""

    def __init__(self, persistence: float = 1.0) -> None:
        self.persistence = persistence

    def steer(self, boids: Boids) -> Array:
        whim = self.store.table(WanderTable).whim
        kept = exp(-boids.dt / self.persistence)
        whim *= kept
        # Uniform numbers vary by a twelfth, so this keeps each whim's variance at 1.
        whim += math.sqrt(12 * (1 - kept * kept)) * (boids.rng.random(whim.shape, np.float32) - 0.5)
        sideways = whim - boids.heading * dots(whim, boids.heading)[:, None]
        return np.asarray(sideways * (_STRENGTH * boids.max_accel[:, None]))
