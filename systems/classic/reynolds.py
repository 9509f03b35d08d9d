"""Craig Reynolds's boids, from "Flocks, Herds, and Schools" (1987). The paper gives no weights; these are ours.

The model's flocks blend by priority, so the rules are served in the order in which they are added.
"""

import numpy as np

from ecsflock.engine.compiled import Array

from ..behavior import Behavior
from ..behaviors.steering import lengths
from ..boids import Boids
from ..neighbors import Pairs


class _Rule(Behavior):
    free_only = True


def _sphere(boids: Boids) -> tuple[Pairs, Array]:
    """Each boid's neighbors, weighted by the inverse square of their distance; zero beyond its own range."""
    near = boids.neighbors(float(boids.perception_radius.max()))
    weights = (near.distance <= boids.perception_radius[near.i]) / (near.distance**2 + 1e-12)
    return near, weights


def _among_flockmates(boids: Boids, near: Pairs, weights: Array, values: Array) -> Array:
    weights = weights * (boids.flock[near.i] == boids.flock[near.j])
    return np.asarray(near.sum(values * weights[:, None]) / (near.sum(weights)[:, None] + 1e-300))


class CollisionAvoidance(_Rule):
    name = "separation"

    def steer(self, boids: Boids) -> Array:
        near, weights = _sphere(boids)
        push = np.maximum(weights * boids.separation_radius[near.i] ** 2 - 1, 0) / (near.distance + 1e-12)
        return np.asarray(-0.5 * near.sum(near.offset * push[:, None]) * boids.max_accel[:, None])


class VelocityMatching(_Rule):
    name = "alignment"

    def steer(self, boids: Boids) -> Array:
        near, weights = _sphere(boids)
        difference = _among_flockmates(boids, near, weights, boids.velocity[near.j] - boids.velocity[near.i])
        return np.asarray(difference * (boids.max_accel / boids.max_speed)[:, None])


class FlockCentering(_Rule):
    name = "cohesion"

    def steer(self, boids: Boids) -> Array:
        near, weights = _sphere(boids)
        middle = _among_flockmates(boids, near, weights, near.offset)
        return np.asarray(middle * (0.6 * boids.max_accel / boids.perception_radius)[:, None])


class DampedFlight(_Rule):
    """Steady thrust, against a drag that grows with speed. They balance at four fifths of max_speed."""

    name = "cruise"

    def steer(self, boids: Boids) -> Array:
        drag = lengths(boids.velocity) / boids.max_speed[:, None]
        return np.asarray(boids.heading * (0.8 - drag) * 0.5 * boids.max_accel[:, None])
