"""Alignment: match the velocity of flockmates."""

import numpy as np

from ecsflock.components import Array, BoidTable, Role, Sensed, Vectors32, in_stretches, kernel, single

from .behavior import Behavior
from .boids import Boids

_STRENGTH = np.float32(1.0)  # of max_accel, for a difference of max_speed


class Alignment(Behavior):
    def steer(self, boids: Boids) -> Array | None:
        if not self.store.census.free:
            return None
        in_stretches(_match_velocity, boids.columns, boids.sensed, boids.scratch)
        return boids.scratch


@kernel
def _match_velocity(boids: BoidTable, sensed: Sensed, out: Vectors32) -> None:
    for row in range(len(boids)):
        mates = sensed.count[row]
        difference = sensed.velocity[row] - single(boids.velocity[row]) * mates
        gain = _STRENGTH * boids.max_accel[row] / (boids.max_speed[row] * max(mates, np.float32(1)))
        out[row] = difference * (gain if boids.role[row] == Role.FREE else np.float32(0))
