"""Boids with one goal pack round it in a heap: who has a right to stand where, and how the heap is kept round."""

import math
from typing import Any

from ecsflock.engine.compiled import (
    Floats,
    Table,
    Vector,
    Vectors,
    dot,
    filled,
    hashed,
    inline,
    left_of,
    length,
    routine,
    unit,
)
from ecsflock.engine.spatial.space import Space, shortest

from ..state.tables import Role
from .errands import Errands, to_goal
from .goals import TOUCHING
from .progress import Progress, stall_time
from .ways import Detour

HEAPS = 1024
_FILLED = (0.0, 0.0, 0.72, 0.45)  # the share of a heap that is body, by dimensions
_SUNK = 0.2  # radii by which the middle of the outermost may be beyond its edge
_SEARCH = 3.0  # radians round a heap, after which it will stop at the edge of one twice as large
_LEAST_CIRCUIT = 10.0  # radii, added to the heap's own for that
_MET_HEAD_ON = 0.4  # stalls, after which it thinks again about which way round to go
_INWARD = 0.25  # how much it leans on a heap as it goes round


class HeapTable(Table):
    """Found by a hash of the goal. Two seldom share a row, and are then only the less round."""

    bulk: Floats  # the square or the cube of the radius that it would have if it were round
    lean: Vectors  # the sum of the offsets from its middle


@inline
def stands_by_right(errands: Errands, space: Space, row: int, comer: int) -> Any:
    """Whether a standing body is on a comer's goal, or is nearer to it in a heap that covers it."""
    boids = errands.boids
    goals = errands.goals
    touching = TOUCHING * (boids.radius[row] + boids.radius[comer])
    from_theirs = length(shortest(space, goals.point[comer] - boids.position[row]))
    if boids.role[row] < Role.SLOT or errands.progress.state[row] == Progress.BLOCKED:
        return boids.role[row] == Role.FIXED and from_theirs + goals.within[comer] < touching
    from_own = length(to_goal(errands, space, row))
    comers = length(to_goal(errands, space, comer))
    if 0 != goals.obstacle[row] == goals.obstacle[comer]:
        return from_own < comers
    covered = max(from_own - goals.within[row], 0.0) + touching
    apart = length(shortest(space, goals.point[row] - goals.point[comer]))
    return from_theirs < comers and apart < covered and from_theirs - goals.within[comer] < covered


@inline
def _bulk(radius: Any, dims: int) -> Any:
    return radius * radius * (radius if dims == 3 else 1.0)


@inline
def _heap_of(errands: Errands, row: int) -> int:
    goals = errands.goals
    point = goals.middle[row] + filled(goals.point[row], 0.0) if goals.obstacle[row] else goals.point[row]
    cell = point / errands.boids.radius[0]
    return hashed(int(cell[0]), int(cell[1]), int(cell[len(cell) - 1]), HEAPS)


@routine
def weigh_heaps(errands: Errands, heaps: HeapTable, space: Space) -> None:
    boids = errands.boids
    dims = len(space.size)
    for heap in range(len(heaps)):
        heaps.bulk[heap] = 0.0
        heaps.lean[heap] = filled(space.size, 0.0)
    for row in range(len(boids)):
        if boids.role[row] == Role.TARGET and errands.progress.is_standing[row]:
            heap = _heap_of(errands, row)
            heaps.bulk[heap] += _bulk(boids.radius[row], dims) / _FILLED[dims]
            heaps.lean[heap] -= to_goal(errands, space, row)


@inline
def is_outlying(errands: Errands, heaps: HeapTable, space: Space, row: int) -> Any:
    """Whether it is farther out than the edge of a round heap. It gets less choosy as it looks, for walls' sake."""
    boids = errands.boids
    goals = errands.goals
    is_coming = errands.progress.state[row] == Progress.TRAVELLING and errands.detours.status[row] == Detour.NONE
    if boids.role[row] != Role.TARGET or not is_coming:
        return False
    dims = len(space.size)
    radius = boids.radius[row]
    core = max(goals.nearest[row] - radius, 0.0) + goals.girth[row]
    out = length(to_goal(errands, space, row)) + goals.girth[row] - _SUNK * radius
    walked = errands.progress.waited[row] * stall_time(boids, row) * boids.max_speed[row]
    searched = walked / (_SEARCH * (out + _LEAST_CIRCUIT * radius))
    bulk = heaps.bulk[_heap_of(errands, row)] + 2 * _bulk(radius, dims)
    return _bulk(out, dims) > bulk * (1 + searched * searched) + _bulk(core, dims)


@routine
def go_round(errands: Errands, heaps: HeapTable, row: int, toward: Vector) -> None:
    """Along the edge of whatever turns it farthest out, and away from the side on which the heap is deepest."""
    company = errands.company
    aim = errands.course.aim[row]
    if not company.side[row] or errands.progress.stalled[row] > _MET_HEAD_ON:
        company.side[row] = math.copysign(1.0, -dot(heaps.lean[_heap_of(errands, row)], left_of(aim)))
    side = company.side[row]
    tangent = unit(left_of(toward) * side + toward * _INWARD)
    outward = left_of(aim) * (side * _INWARD) - aim
    is_first = dot(company.round_way[row], company.round_way[row]) == 0
    if is_first or dot(tangent, outward) > dot(company.round_way[row], outward):
        company.round_way[row] = tangent
