"""Counting each flock's members that have yet to settle on their slots, and those that cannot."""

from ecsflock.engine.compiled import dot, inline, kernel, length
from ecsflock.engine.spatial.space import Space

from ..guidance.arrival import STUCK, stall_time, to_goal
from ..guidance.goals import Detour, DetourTable, GoalTable
from ..state.store import Store
from ..state.tables import BoidTable, Role
from ..system import Phase, System
from .tables import AnchorTable, anchors_of


class SettlingSystem(System):
    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        if store.census.slots:
            tables = store.table(GoalTable), store.table(DetourTable), anchors_of(store)
            _count(store.boids, *tables, store.space, store.clock.dt)


@kernel
def _count(
    boids: BoidTable, goals: GoalTable, detours: DetourTable, anchors: AnchorTable, space: Space, dt: float
) -> None:
    for k in range(len(anchors)):
        anchors.unsettled[k] = anchors.stuck[k] = anchors.cut_off[k] = 0
        anchors.still_for[k] = anchors.still_for[k] + dt if anchors.still[k] else 0.0
    for row in range(len(boids)):
        if boids.role[row] == Role.SLOT:
            hopeless = detours.status[row] == Detour.HOPELESS or goals.waiting[row]
            _count_if_unsettled(boids, goals, anchors, space, row, hopeless)


@inline
def _count_if_unsettled(
    boids: BoidTable, goals: GoalTable, anchors: AnchorTable, space: Space, row: int, hopeless: bool
) -> None:
    k = boids.flock[row]
    if hopeless or goals.stalled[row] > 2 * STUCK:
        anchors.stuck[k] += 1
        anchors.cut_off[k] += length(to_goal(boids, goals, space, row)) > 3 * anchors.spacing[k]
    elif goals.resting[row]:
        facing = goals.facing[row]
        anchors.unsettled[k] += dot(facing, facing) != 0 and length(facing - boids.heading[row]) >= 1e-6
    else:  # those that keep being nudged off their slots must not hold the order open
        nudged = goals.stalled[row] > 0.3 or goals.at_home[row]
        overdue = nudged and anchors.still_for[k] > 6 * stall_time(boids, row)
        anchors.unsettled[k] += not (overdue and length(to_goal(boids, goals, space, row)) < 2 * anchors.spacing[k])
