"""Cruise: keep a free boid flying."""

import numpy as np

from ecsflock.components import Array, BoidTable, Role, Vectors32, dot, in_stretches, kernel, single

from .behavior import Behavior
from .boids import Boids

_CRUISING = np.float32(0.8)  # of max_speed
_STRENGTH = np.float32(0.75)  # of max_accel, for a shortfall of max_speed


class Cruise(Behavior):
    def steer(self, boids: Boids) -> Array | None:
        if not self.store.census.free:
            return None
        in_stretches(_keep_speed, boids.columns, boids.scratch)
        return boids.scratch


@kernel
def _keep_speed(boids: BoidTable, out: Vectors32) -> None:
    for row in range(len(boids)):
        heading = boids.heading[row]
        shortfall = _CRUISING - dot(single(boids.velocity[row]), heading) / boids.max_speed[row]
        push = _STRENGTH * boids.max_accel[row] * shortfall
        out[row] = heading * (push if boids.role[row] == Role.FREE else np.float32(0))
