"""Counting each flock's members that have yet to settle on their slots, and those that cannot."""

from ecsflock.engine.compiled import dot, inline, kernel, length
from ecsflock.engine.spatial.space import Space

from ..guidance.errands import Errands, errands_of, to_goal
from ..guidance.progress import Progress, stall_time
from ..state.store import Store
from ..state.tables import Role
from ..system import Phase, System
from .tables import AnchorTable, anchors_of

# In spacings:
_OFF_ITS_SLOT = 0.25
_PARKED_OFF_IT = 1.0  # for one that cannot turn on the spot
_CUT_OFF = 3.0
_OVERDUE = 6.0  # stalls since the flock stopped


class SettlingSystem(System):
    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        if store.census.slots:
            _count(errands_of(store), anchors_of(store), store.space, store.clock.dt)


@kernel
def _count(errands: Errands, anchors: AnchorTable, space: Space, dt: float) -> None:
    boids = errands.boids
    for k in range(len(anchors)):
        anchors.unsettled[k] = anchors.stuck[k] = anchors.cut_off[k] = 0
        anchors.still_for[k] = anchors.still_for[k] + dt if anchors.still[k] else 0.0
    for row in range(len(boids)):
        if boids.role[row] == Role.SLOT:
            _count_if_unsettled(errands, anchors, space, row)


@inline
def _count_if_unsettled(errands: Errands, anchors: AnchorTable, space: Space, row: int) -> None:
    boids = errands.boids
    progress = errands.progress
    k = boids.flock[row]
    if progress.state[row] < Progress.SETTLED:
        # Those that passers-by keep off their slots must not hold the order open.
        is_overdue = progress.has_stood[row] and anchors.still_for[k] > _OVERDUE * stall_time(boids, row)
        anchors.unsettled[k] += not is_overdue
        return
    can_pivot = errands.turning.radius[row] == 0
    off = length(to_goal(errands, space, row)) / anchors.spacing[k]
    if progress.state[row] == Progress.BLOCKED or off > (_OFF_ITS_SLOT if can_pivot else _PARKED_OFF_IT):
        anchors.stuck[k] += 1
        anchors.cut_off[k] += off > _CUT_OFF
    elif can_pivot and boids.speed_scale[row] > 0:
        facing = errands.goals.facing[row]
        anchors.unsettled[k] += dot(facing, facing) != 0 and length(facing - boids.heading[row]) >= (
            1e-4 if boids.is_vehicle[row] else 1e-6
        )
