"""Obstacle avoidance: look ahead, and steer past the edge of whatever is there."""

import math

from ecsflock.engine.compiled import HEAVY, Array, Vectors32, cos_sin, dot, filled, left_of, length, parallel, unit
from ecsflock.engine.ground.lines import free_run
from ecsflock.engine.ground.pieces import Ground
from ecsflock.engine.ground.points import clearance

from ..behavior import Behavior
from ..boids import Boids
from ..state.tables import BoidTable, Role, mover_of
from ..survey import ground_of

_WHISKERS = 7
_BETWEEN_WHISKERS = math.radians(22)
_STRENGTH = 4.0  # of max_accel: at close range it must outvote the flock


class ObstacleAvoidance(Behavior):
    name = "obstacles"

    def steer(self, boids: Boids) -> Array | None:
        if not (self.store.census.free and (ground := ground_of(self.store))):
            return None
        _steer_past(boids.columns, ground, boids.scratch, range(len(boids)))
        return boids.scratch


@parallel(HEAVY)
def _steer_past(boids: BoidTable, ground: Ground, out: Vectors32, rows: range) -> None:
    for row in rows:
        here = boids.position[row]
        velocity = boids.velocity[row]
        radius = boids.radius[row]
        out[row] = filled(here, 0.0)
        if boids.role[row] != Role.FREE:  # guided boids have routes
            continue
        mover = mover_of(boids, row)
        heading = unit(velocity)
        speed = length(velocity)
        sight = 3 * speed * speed / boids.max_accel[row] + 4 * radius
        share = free_run(ground, mover, here, heading * sight, 2 * radius)
        if share == 1:
            continue
        normal = clearance(ground, mover, here + heading * (sight * share), 3.0 * radius)[1]
        aside = normal - heading * dot(normal, heading)
        aside = unit(aside if dot(aside, aside) > 1e-6 else left_of(heading))
        way = normal
        for whisker in range(2, 2 * _WHISKERS + 2):  # ever wider, first to the side that the surface slopes to
            angle = _BETWEEN_WHISKERS * (whisker // 2) * (1 - 2 * (whisker % 2))
            cos, sin = cos_sin(angle)
            trial = heading * cos + aside * sin
            if free_run(ground, mover, here, trial * sight, 2 * radius) == 1:
                way = trial
                break
        out[row] = unit(way - heading) * (boids.max_accel[row] * (0.3 + _STRENGTH * (1 - share) ** 2))
