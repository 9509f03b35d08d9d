"""Avoidance: keep away from other teams."""

import numpy as np

from ecsflock.engine.compiled import LIGHT, Array, Ints32, Vectors32, dot, kernel, limit, parallel, single
from ecsflock.engine.spatial.space import Space, shortest

from ..behavior import Behavior
from ..boids import Boids
from ..guidance.goals import TargetTable
from ..state.tables import BoidTable, Role
from ..steering import Sensed

_STRENGTH = np.float32(1.0)  # of max_accel, for each unit of threat
_MOST = np.float32(3)
_WHEN_GUIDED = np.float32(0.04)  # it gives ground, but carries out its order


class Avoidance(Behavior):
    def steer(self, boids: Boids) -> Array | None:
        store = self.store
        if not store.census.enemies:
            return None
        threat = self.store.table(Sensed).threat
        if store.census.targets:
            threat = threat.copy()
            _spare_targets(boids.columns, store.space, store.table(TargetTable), store.rows.by_key, threat)
        _keep_away(boids.columns, threat, boids.scratch, range(len(boids)))
        return boids.scratch


@parallel(LIGHT)
def _keep_away(boids: BoidTable, threat: Vectors32, out: Vectors32, rows: range) -> None:
    for row in rows:
        share = np.float32(1) if boids.role[row] == Role.FREE else _WHEN_GUIDED
        out[row] = -limit(threat[row] * _STRENGTH, _MOST) * (boids.max_accel[row] * share)


@kernel
def _spare_targets(boids: BoidTable, space: Space, targets: TargetTable, row_of: Ints32, threat: Vectors32) -> None:
    """A boid does not avoid the one that it is chasing."""
    for row in range(len(boids)):
        prey = row_of[targets.key[row]]
        if prey < len(boids) and boids.entity[prey] == targets.entity[row] and boids.team[prey] != boids.team[row]:
            offset = single(shortest(space, boids.position[prey] - boids.position[row]))
            sight = boids.perception_radius[row]
            share = offset * max(sight / (dot(offset, offset) + 1e-10 * sight * sight) - 1 / sight, 0.0)
            if dot(share, threat[row]) > 0:  # otherwise it is out of view, or outweighed
                threat[row] -= share
