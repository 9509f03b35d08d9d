"""Alignment: match the velocity of flockmates."""

import numpy as np

from ecsflock.engine.compiled import LIGHT, Array, Vectors32, parallel, single

from ..behavior import Behavior
from ..boids import Boids
from ..state.tables import BoidTable, Role
from ..steering import Sensed

_STRENGTH = np.float32(1.0)  # of max_accel, for a difference of max_speed


class Alignment(Behavior):
    def steer(self, boids: Boids) -> Array | None:
        if not self.store.census.free:
            return None
        _match_velocity(boids.columns, self.store.table(Sensed), boids.scratch, range(len(boids)))
        return boids.scratch


@parallel(LIGHT)
def _match_velocity(boids: BoidTable, sensed: Sensed, out: Vectors32, rows: range) -> None:
    for row in rows:
        mates = sensed.count[row]
        difference = sensed.velocity[row] - single(boids.velocity[row]) * mates
        gain = _STRENGTH * boids.max_accel[row] / (boids.max_speed[row] * max(mates, np.float32(1)))
        out[row] = difference * (gain if boids.role[row] == Role.FREE else np.float32(0))
