"""Noting what each guided boid is up against: a heap at its goal, a body that will not move, or a queue."""

from typing import Any

from ecsflock.engine.compiled import Vector, dot, filled, inline, kernel, length, routine
from ecsflock.engine.ground.lines import free_run
from ecsflock.engine.ground.pieces import Ground

from ..state.store import Store
from ..state.tables import Role, mover_of
from ..survey import landscape_of
from ..system import Phase, System
from ..touching import Touches, is_near, touches_of
from .errands import Errands, between, errands_of, have_one_goal, to_goal
from .heaps import HEAPS, HeapTable, go_round, is_outlying, stands_by_right, weigh_heaps
from .progress import Progress, holds_against
from .refuges import room_along
from .ways import Detour

# Cosines of the angle from its way:
_ABREAST = -0.2  # beyond which a body is behind it
_AHEAD = 0.1
_SNUG = 0.08  # of the sum of the radii
# In radii:
_THERE = 0.01
_AT_HAND = 2.0
_A_STEP_IN = 0.25
_WALLED = 0.5
_MANY = 255


class CompanySystem(System):
    phase = Phase.MOVE

    def attach(self, store: Store) -> None:
        self._heaps = HeapTable(store.dims, HEAPS)

    def run(self, store: Store) -> None:
        if store.census.guided:
            _look_round(errands_of(store), self._heaps, landscape_of(store).ground, touches_of(store))


@kernel
def _look_round(errands: Errands, heaps: HeapTable, ground: Ground, touches: Touches) -> None:
    company = errands.company
    for row in range(len(company)):
        if company.count[row]:  # or all is blank already
            company.count[row] = 0
            company.is_packed[row] = company.is_snug[row] = company.is_outlying[row] = False
            company.is_crowded[row] = company.is_held[row] = company.is_queued[row] = company.has_rival[row] = False
            company.round_way[row] = filled(ground.space.size, 0.0)
    if len(touches.first):
        weigh_heaps(errands, heaps, ground.space)
    for pair in range(len(touches.first)):
        if is_near(errands.boids, touches, pair):
            first = touches.first[pair]
            second = touches.second[pair]
            _meet(errands, heaps, ground, first, second, touches.normal[pair], touches.gap[pair])
            _meet(errands, heaps, ground, second, first, -touches.normal[pair], touches.gap[pair])
    for row in range(len(company)):
        if company.side[row]:
            _keep_to_a_side(errands, ground, row)


@inline
def _meet(errands: Errands, heaps: HeapTable, ground: Ground, row: int, other: int, toward: Vector, gap: float) -> None:
    boids = errands.boids
    company = errands.company
    course = errands.course
    company.count[row] += company.count[row] < _MANY
    is_on_its_way = (
        errands.progress.state[other] < Progress.SETTLED and errands.detours.status[other] != Detour.HOPELESS
    )
    is_passing = is_on_its_way and not (errands.progress.is_standing[other] or company.side[other])
    if is_passing and boids.role[other] != Role.FIXED and course.gap[row] >= _AT_HAND * boids.radius[row]:
        return
    if min(boids.role[row], boids.role[other]) >= Role.SLOT and course.gap[row] < _AT_HAND * boids.radius[row]:
        company.has_rival[row] |= have_one_goal(errands, ground.space, row, other)
    if boids.role[row] < Role.SLOT or dot(course.aim[row], toward) < _ABREAST or errands.goals.quarry[row] == other + 1:
        return
    is_stopped = errands.detours.status[other] == Detour.HOPELESS or errands.progress.state[other] == Progress.BLOCKED
    company.is_queued[row] |= is_stopped and boids.role[other] >= Role.SLOT and dot(course.aim[row], toward) > _AHEAD
    if errands.progress.is_standing[other] or boids.role[other] == Role.FIXED:
        _meet_standing(errands, heaps, ground, row, other, toward, gap)
    elif company.side[other] and course.gap[other] < course.gap[row]:  # it follows one that is going round
        is_coming = errands.detours.status[row] == Detour.NONE and errands.progress.state[row] == Progress.TRAVELLING
        if is_coming and boids.role[other] == Role.TARGET and have_one_goal(errands, ground.space, row, other):
            go_round(errands, heaps, row, course.aim[row] + filled(toward, 0.0))


@routine
def _meet_standing(
    errands: Errands, heaps: HeapTable, ground: Ground, row: int, other: int, toward: Vector, gap: float
) -> None:
    boids = errands.boids
    company = errands.company
    if not _is_of_its_heap(errands, ground, row, other, toward):
        company.is_held[row] |= holds_against(boids, errands.progress, other, row)
    elif errands.course.gap[row] == 0:
        return
    elif _can_go_farther_in(errands, ground, other):
        company.is_crowded[other] = True
    else:
        company.is_packed[row] = True
        company.is_snug[row] |= gap < _SNUG * (boids.radius[row] + boids.radius[other])
        company.is_outlying[row] = is_outlying(errands, heaps, ground.space, row)
        if company.is_outlying[row]:
            go_round(errands, heaps, row, toward)


@inline
def _is_of_its_heap(errands: Errands, ground: Ground, row: int, other: int, toward: Vector) -> Any:
    """A heap may reach round a corner, but not through a wall."""
    boids = errands.boids
    space = ground.space
    is_by_right = stands_by_right(errands, space, other, row)
    if errands.detours.status[row] == Detour.NONE:
        return is_by_right
    if not is_by_right:
        has_arrived = boids.role[other] >= Role.SLOT and errands.progress.state[other] == Progress.SETTLED
        is_as_near = errands.goals.within[other] <= errands.goals.within[row] + boids.radius[row]
        is_ahead = dot(errands.course.aim[row], toward) > _AHEAD
        if not (has_arrived and is_as_near and is_ahead and have_one_goal(errands, space, row, other)):
            return False
    return free_run(ground, mover_of(boids, row), boids.position[row], between(errands, space, row, other), 0.0) == 1


@inline
def _can_go_farther_in(errands: Errands, ground: Ground, row: int) -> Any:
    radius = errands.boids.radius[row]
    if errands.boids.role[row] != Role.TARGET or errands.progress.slack[row] > 0 or errands.boids.is_vehicle[row]:
        return False
    room = length(to_goal(errands, ground.space, row)) - errands.goals.nearest[row]
    return errands.course.gap[row] < _THERE * radius and room > _A_STEP_IN * radius


@inline
def _keep_to_a_side(errands: Errands, ground: Ground, row: int) -> None:
    """It goes on round a heap the same way until it stops, or meets a wall."""
    boids = errands.boids
    company = errands.company
    way = company.round_way[row] + filled(ground.space.size, 0.0)
    if dot(way, way) == 0 or (company.is_packed[row] and not company.is_outlying[row]):
        company.side[row] = 0.0
    elif (
        room_along(ground, mover_of(boids, row), boids.position[row], way, boids.radius[row])
        < _WALLED * boids.radius[row]
    ):
        company.side[row] = -company.side[row]
