"""Cruise: keep a free boid flying."""

import numpy as np

from ecsflock.engine.compiled import LIGHT, Array, Vectors32, dot, parallel, single

from ..behavior import Behavior
from ..boids import Boids
from ..state.tables import BoidTable, Role, top_speed

_CRUISING = np.float32(0.8)  # of max_speed
_STRENGTH = np.float32(0.75)  # of max_accel, for a shortfall of max_speed


class Cruise(Behavior):
    def steer(self, boids: Boids) -> Array | None:
        if not self.store.census.free:
            return None
        _keep_speed(boids.columns, boids.scratch, range(len(boids)))
        return boids.scratch


@parallel(LIGHT)
def _keep_speed(boids: BoidTable, out: Vectors32, rows: range) -> None:
    for row in rows:
        heading = boids.heading[row]
        shortfall = _CRUISING * top_speed(boids, row) - dot(single(boids.velocity[row]), heading)
        push = _STRENGTH * boids.max_accel[row] * shortfall / (boids.max_speed[row] * boids.ground_speed[row])
        out[row] = heading * (push if boids.role[row] == Role.FREE else np.float32(0))
