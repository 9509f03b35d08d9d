"""Separation: keep apart from teammates."""

import numpy as np

from ecsflock.engine.compiled import LIGHT, Array, Vectors32, limit, parallel

from ..behavior import Behavior
from ..boids import Boids
from ..state.tables import BoidTable, Role
from ..steering import Sensed

_STRENGTH = np.float32(0.6)  # of max_accel, for each unit of crowding
_MOST = np.float32(3)  # enough to outvote every other rule
_WHEN_GUIDED = np.float32(0.05)  # a slot or a Target matters more, and solid bodies keep apart anyway


class Separation(Behavior):
    def steer(self, boids: Boids) -> Array:
        _push_away(boids.columns, self.store.table(Sensed), boids.scratch, range(len(boids)))
        return boids.scratch


@parallel(LIGHT)
def _push_away(boids: BoidTable, sensed: Sensed, out: Vectors32, rows: range) -> None:
    for row in rows:
        share = np.float32(1) if boids.role[row] == Role.FREE else _WHEN_GUIDED
        out[row] = -limit(sensed.crowding[row] * _STRENGTH, _MOST) * (boids.max_accel[row] * share)
