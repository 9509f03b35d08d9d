"""Avoidance: keep away from other teams."""

import numpy as np

from ecsflock.engine.compiled import HEAVY, LIGHT, Array, Ints, Vectors32, dot, filled, limit, parallel, single
from ecsflock.engine.spatial.grid import Grid, build_grid
from ecsflock.engine.spatial.space import shortest, wrapped
from ecsflock.engine.spatial.walk import new_walk, walk_some

from ..behavior import Behavior
from ..boids import Boids
from ..guidance.ways import CourseTable
from ..lineup import Lineup
from ..state.store import Store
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
        threat = store.table(Sensed).threat
        for entry in store.state(Lineup).pipeline.entries():
            if isinstance(entry.system, Behavior) and entry.system.hunts is not None:
                threat = _sparing_quarry(store, entry.system, threat)
        aims = store.table(CourseTable).aim if store.census.guided else threat  # which is then not used
        _keep_away(boids.columns, threat, aims, boids.scratch, range(len(boids)))
        return boids.scratch


@parallel(LIGHT)
def _keep_away(boids: BoidTable, threat: Vectors32, aims: Vectors32, out: Vectors32, rows: range) -> None:
    for row in rows:
        # A guided boid swerves from enemies, but they never hold it back.
        ahead = max(dot(threat[row], aims[row]), np.float32(0)) if boids.role[row] >= Role.SLOT else np.float32(0)
        share = np.float32(1) if boids.role[row] == Role.FREE else _WHEN_GUIDED
        out[row] = -limit((threat[row] - aims[row] * ahead) * _STRENGTH, _MOST) * (boids.max_accel[row] * share)


def _sparing_quarry(store: Store, hunt: Behavior, threat: Array) -> Array:
    """Those that a behavior sends after a boid or a flock fear only other teams than that."""
    boids = store.boids
    if (team := hunt._hunted_team) is not None and len(hunters := hunt._rows_steered):
        hunters = hunters[boids.team[hunters] != team]
        grid = build_grid(store.space, boids.position, store.census.typical_perception, boids.team != team)
        threat = threat.copy()
        _sense_again(boids, grid, hunters, threat, range(len(hunters)))
    return threat


@parallel(HEAVY)
def _sense_again(boids: BoidTable, grid: Grid, hunters: Ints, threat: Vectors32, places: range) -> None:
    near = new_walk(grid)
    space = grid.cells.space
    for place in places:
        row = hunters[place]
        here = wrapped(space, boids.position[row])
        sight = boids.perception_radius[row]
        total = filled(here, 0.0)
        for index in range(walk_some(grid, here, sight, near, 0, 1, place)):
            if boids.team[grid.rows[near.places[index]]] != boids.team[row]:
                offset = shortest(space, grid.points[near.places[index]] - here)
                total += offset * (sight / (dot(offset, offset) + 1e-10 * sight * sight) - 1 / sight)
        threat[row] = single(total)
