"""Steven Woodcock's flocking, from Game Programming Gems: most rules heed only the nearest boid.

Its figures are in units a step, and a step is 1/60 s.
"""

import numpy as np

from ecsflock.engine.compiled import Array, power

from ..behavior import Behavior
from ..behaviors.steering import lengths, units
from ..boids import Boids
from ..state.store import Store
from ..state.tables import Role
from ..system import Phase, System

STEPS = 60.0  # a second
RANGE = 8.0
DISTANCE = 3.0
FEAR = 6.0
GENTLE = 0.05
URGENT = 0.1
CRUISING = 0.5


class _Rule(Behavior):
    free_only = True


class KeepDistance(_Rule):
    name = "separation"

    def steer(self, boids: Boids) -> Array:
        mate = boids.neighbors(RANGE, k=1, among="flockmates")
        distance = mate.distance[:, None]
        strength = np.clip(distance / DISTANCE, GENTLE, URGENT) * np.sign(distance - DISTANCE)
        return mate.sum(units(mate.offset) * strength) * STEPS**2


class MatchHeading(_Rule):
    name = "alignment"

    def steer(self, boids: Boids) -> Array:
        mate = boids.neighbors(RANGE, k=1, among="flockmates")
        return mate.sum(units(boids.velocity[mate.j])) * GENTLE * STEPS**2


class SteerToCenter(_Rule):
    name = "cohesion"

    def steer(self, boids: Boids) -> Array:
        mates = boids.neighbors(RANGE, among="flockmates")
        return units(mates.sum(mates.offset)) * GENTLE * STEPS**2


class FleeEnemies(_Rule):
    name = "avoidance"

    def steer(self, boids: Boids) -> Array:
        enemy = boids.neighbors(FEAR, k=1, among="enemies")
        return -enemy.sum(enemy.offset) * STEPS**2  # at full length, so that it drowns the other rules


class KeepCruising(_Rule):
    name = "cruise"

    def steer(self, boids: Boids) -> Array:
        shortfall = CRUISING - lengths(boids.velocity) / STEPS
        urge = np.clip(np.abs(shortfall), GENTLE, URGENT) * np.sign(shortfall.round(5))
        return np.asarray(np.where(lengths(boids.velocity) > 0, units(boids.velocity), boids.heading) * urge * STEPS**2)


class Jitter(_Rule):
    def steer(self, boids: Boids) -> Array:
        return (boids.rng.random(boids.position.shape) * 2 - 1) * 0.4 * GENTLE * STEPS**2


class LevelFlightSystem(System):
    """Takes nine tenths off the vertical speed in each of the model's steps."""

    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        store.boids.velocity[store.boids.role == Role.FREE, 2:] *= power(0.1, store.clock.dt * STEPS)
