"""The NumPy boids of UCL's research software engineering course: three rules, one after another, with no limits.

Its figures are in units a step, and a step is 1/60 s.
"""

import numpy as np

from ecsflock.engine.compiled import Array

from ..behavior import Behavior
from ..boids import Boids

STEPS = 60.0  # a second


class _Rule(Behavior):
    immediate = True  # each rule sees the velocities that the one before left
    free_only = True


def _flock_sizes(boids: Boids) -> Array:
    return np.bincount(boids.flock)[boids.flock, None]


class FlyToTheMiddle(_Rule):
    name = "cohesion"

    def steer(self, boids: Boids) -> Array:
        totals = np.column_stack([np.bincount(boids.flock, axis) for axis in boids.position.T])
        return np.asarray(0.01 * (totals[boids.flock] / _flock_sizes(boids) - boids.position) * STEPS**2)


class AvoidCollisions(_Rule):
    name = "separation"

    def steer(self, boids: Boids) -> Array:
        near = boids.neighbors(10, among="flockmates")
        return -near.sum(near.offset) * STEPS**2


class MatchSpeed(_Rule):
    name = "alignment"

    def steer(self, boids: Boids) -> Array:
        near = boids.neighbors(100, among="flockmates")
        differences = near.sum(boids.velocity[near.j]) - near.count[:, None] * boids.velocity
        return np.asarray(0.125 / _flock_sizes(boids) * differences * STEPS)
