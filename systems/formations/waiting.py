"""Members whose slots others are standing on wait where they are, and do not jostle for ever."""

import numpy as np

from ecsflock.engine.compiled import Ints, kernel, length
from ecsflock.engine.spatial.grid import Grid, build_grid
from ecsflock.engine.spatial.space import shortest
from ecsflock.engine.spatial.walk import new_walk, walk

from ..guidance.goals import GoalTable
from ..state.store import Store
from ..state.tables import BoidTable, Role
from ..system import Phase, System
from .tables import AnchorTable, anchors_of

_BETWEEN_LOOKS = 0.2  # seconds
_TAKEN = 1.5  # of the sum of the radii: a stranger this near a slot has taken it
_NEAR = 2.0  # spacings from its slot
_PATIENCE_NEAR, _PATIENCE_FAR = 0.4, 1.5  # stalls


class WaitingSystem(System):
    phase = Phase.PLAN

    def run(self, store: Store) -> None:
        clock = store.clock
        if not store.census.slots or clock.steps % max(1, round(_BETWEEN_LOOKS / clock.dt)):
            return
        boids = store.boids
        goals = store.table(GoalTable)
        largest = store.census.largest_radius
        held_up = goals.waiting | (goals.stalled > _PATIENCE_NEAR)
        if len(rows := np.flatnonzero(held_up & (boids.role == Role.SLOT))):
            grid = build_grid(store.space, boids.position, 2 * _TAKEN * largest, boids.solid)
            _wait_or_go(boids, goals, anchors_of(store), grid, largest, rows)


@kernel
def _wait_or_go(
    boids: BoidTable, goals: GoalTable, anchors: AnchorTable, grid: Grid, largest: float, rows: Ints
) -> None:
    near = new_walk(grid)
    for index in range(len(rows)):
        row = rows[index]
        slot = goals.point[row]
        flock = boids.flock[row]
        taken = False
        for listed in range(walk(grid, slot, _TAKEN * (boids.radius[row] + largest), near)):
            other = grid.rows[near.places[listed]]
            meet = boids.solid[row] and boids.layer[other] == boids.layer[row]
            if meet and (boids.flock[other] != flock or boids.role[other] != Role.SLOT):
                apart = length(shortest(grid.cells.space, grid.points[near.places[listed]] - slot))
                taken |= apart < _TAKEN * (boids.radius[row] + boids.radius[other])
        if goals.waiting[row] and not taken:
            goals.waiting[row] = goals.resting[row] = goals.at_home[row] = False
        elif taken and (goals.remaining[row] < _NEAR * anchors.spacing[flock] or goals.stalled[row] > _PATIENCE_FAR):
            goals.waiting[row] = True
