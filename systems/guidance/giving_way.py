"""Who gives way to whom.

Each boid has one number, its right of way: from its mass, its headway, and how long others have been yielding to it.
Of two that stand in each other's way, the lesser yields. As it does, it borrows the other's right to clear its own
path, as in the PIBT method of Okumura and others; so the greatest always gets on.
"""

from typing import Any

import numpy as np

from ecsflock.engine.compiled import (
    MEDIUM,
    Codes,
    Flags,
    Floats32,
    Ints32,
    Table,
    Vector,
    dot,
    inline,
    kernel,
    length,
    parallel,
    routine,
    unit,
)
from ecsflock.engine.ground.pieces import Ground
from ecsflock.engine.spatial.space import Space

from ..state.store import Store
from ..state.tables import Role, mover_of
from ..survey import landscape_of
from ..system import Phase, System
from ..touching import Touches, is_near, touches_of
from .errands import Errands, between, errands_of, have_one_goal
from .heaps import stands_by_right
from .manners import choose_manner, go_on_leaving, lane_of, width_in_its_crowd, width_needed
from .progress import Manner, Progress, holds_against, stall_time
from .refuges import find_room, is_open, is_wide, room_along
from .ways import Detour

# In stalls:
_HELD_UP = 0.13  # after which it presses
_KEPT_FROM_HOME = 0.4  # the same for one that has only been pushed off its place
_LOCKED = 1.0  # after which two will not slide past each other
_LONG_LOCKED = 4.0
_LINGER = 0.2  # for which it yields after it was last pressed
_FORGETTING = 0.7  # for a claim to fade
_BORROWED_FOR = 4.0  # for a borrowed right to fade while it yields
_FRUITLESS = 3.0  # without moving, after which a claim is given up
# What each is worth as merit, beside 1 for being on its way and 1 for each stall of its claim:
_FULL_HEADWAY = 4.0  # so a stream that is flowing keeps the gap
_A_STALL_WAITED = 1 / 3000
_GIVEN_UP = -2.0
_LEAST_MERIT = 0.01
_LENT_AHEAD = 0.4  # of its right, to one that is ahead of it in a queue
# Cosines:
_PRESSING = 0.3
_OPPOSED = -0.55
_MERGING = 0.5
_GOING_ON = 0.2
# In radii:
_NEAR_HOME = 4.0
_A_PASSAGE = 4.0  # longer than a door


class _Pressure(Table):
    lasting = False

    presser: Ints32  # the row of the one with the greatest right, of those that it may have to yield to; or -1
    right: Floats32  # that one's
    manner: Codes  # and how that one is yielding in its turn
    lent: Floats32  # by those behind it
    is_in_question: Flags  # it is held up, yielding or at home; two that are none of those just slide past
    is_claiming: Flags  # another is yielding to it


class GivingWaySystem(System):
    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        if store.census.guided:
            errands = errands_of(store)
            pressure = store.table(_Pressure)
            _find_pressers(errands, pressure, store.space, touches_of(store))
            _respond(errands, pressure, landscape_of(store).ground, store.clock.dt, range(len(store.boids)))


@kernel
def _find_pressers(errands: Errands, pressure: _Pressure, space: Space, touches: Touches) -> None:
    boids = errands.boids
    for row in range(len(boids)):
        if _is_concerned(errands, row):
            pressure.presser[row] = -1
            pressure.right[row] = errands.yields.right[row]
            pressure.lent[row] = 0.0
            pressure.is_claiming[row] = False
            is_held_up = errands.progress.stalled[row] > _HELD_UP
            pressure.is_in_question[row] = is_held_up | (errands.yields.manner[row] != 0) | _is_at_home(errands, row)
    for pair in range(len(touches.first)):
        first = touches.first[pair]
        second = touches.second[pair]
        if not (pressure.is_in_question[first] | pressure.is_in_question[second]):
            continue
        if min(boids.role[first], boids.role[second]) >= Role.SLOT and is_near(boids, touches, pair):
            if _is_in_the_way(errands, space, second, first, touches.normal[pair]):
                _press(errands, pressure, second, first, touches.normal[pair])
            if _is_in_the_way(errands, space, first, second, -touches.normal[pair]):
                _press(errands, pressure, first, second, -touches.normal[pair])


@inline
def _is_concerned(errands: Errands, row: int) -> Any:
    return (errands.company.count[row] > 0) | (errands.yields.manner[row] != 0) | (errands.yields.claim[row] != 0)


@inline
def _is_in_the_way(errands: Errands, space: Space, row: int, presser: int, away: Vector) -> Any:
    """Whether one boid bars another's way, and would give it up to a greater right."""
    boids = errands.boids
    goals = errands.goals
    progress = errands.progress
    way = errands.course.way[presser]
    if dot(way, away) < _PRESSING or holds_against(boids, progress, row, presser):
        return False
    is_on_errand = errands.yields.manner[presser] == Manner.NONE
    if is_on_errand:
        if have_one_goal(errands, space, row, presser) and progress.state[row] != Progress.BLOCKED:
            return False
        if errands.detours.status[row] == Detour.HOPELESS and _has_no_way(errands, presser):
            return False
        if goals.quarry[presser] == row + 1 or goals.quarry[row] == presser + 1:
            return False
        if _is_at_home(errands, presser) and progress.stalled[presser] < _KEPT_FROM_HOME:
            return False  # or a ripple would run to and fro through close ranks
        if progress.is_standing[row] and stands_by_right(errands, space, row, presser):
            return False
    offset = between(errands, space, presser, row)
    reach = np.inf if goals.moving[presser] and is_on_errand else length(errands.course.stop[presser])
    return length(offset - way * min(dot(offset, way), reach)) <= boids.radius[row] + boids.radius[presser]


@inline
def _has_no_way(errands: Errands, row: int) -> Any:
    return errands.detours.status[row] == Detour.FOLLOWING and errands.detours.dead_end[row]


@inline
def _is_at_home(errands: Errands, row: int) -> Any:
    is_near_home = errands.course.gap[row] < _NEAR_HOME * errands.boids.radius[row]
    return errands.progress.is_standing[row] or (errands.progress.has_stood[row] and is_near_home)


@inline
def _is_opposed(errands: Errands, row: int, presser: int, theirs: int) -> Any:
    """Two that come at one gap from either side are not."""
    course = errands.course
    is_merging = theirs == Manner.NONE and dot(course.onward[row], course.onward[presser]) > _MERGING
    return dot(course.aim[row], course.way[presser]) < _OPPOSED and not is_merging


@inline
def _press(errands: Errands, pressure: _Pressure, row: int, presser: int, away: Vector) -> None:
    yields = errands.yields
    aim = errands.course.aim[row]
    is_yielding = yields.manner[row] != Manner.NONE
    is_held_up = errands.progress.stalled[presser] > _HELD_UP
    is_at_home = _is_at_home(errands, row)
    is_heard = is_held_up or is_at_home or is_yielding or yields.manner[presser] != Manner.NONE
    pressure.is_claiming[presser] |= is_yielding
    if not is_at_home and dot(aim, away) >= _GOING_ON:
        if is_held_up and yields.manner[presser] != Manner.ASIDE:
            pressure.lent[row] = max(pressure.lent[row], _LENT_AHEAD * yields.right[presser])
    elif is_heard and yields.right[presser] > pressure.right[row]:
        pressure.presser[row] = presser
        pressure.right[row] = yields.right[presser]
        pressure.manner[row] = yields.manner[presser]


@parallel(MEDIUM // 2)
def _respond(errands: Errands, pressure: _Pressure, ground: Ground, dt: float, rows: range) -> None:
    yields = errands.yields
    for row in rows:
        if errands.boids.role[row] < Role.SLOT:
            continue
        if not _is_concerned(errands, row):
            yields.right[row] = 0.0
            continue
        elapsed = dt / stall_time(errands.boids, row)
        presser = pressure.presser[row]
        if presser >= 0 and _must_yield(errands, ground, row, presser, pressure.manner[row]):
            yields.right[row] = pressure.right[row]
            yields.linger[row] = _LINGER
            yields.manner[row], yields.refuge[row] = choose_manner(errands, ground, row, presser, pressure.manner[row])
        elif pressure.lent[row] > yields.right[row]:
            yields.right[row] = pressure.lent[row]
            yields.manner[row] = Manner.NONE
        elif yields.manner[row] == Manner.LEAVING:
            go_on_leaving(errands, ground, row)
        elif yields.manner[row] != Manner.NONE:
            yields.linger[row] -= elapsed
            yields.manner[row] *= yields.linger[row] > 0
        _renew_claim(errands, row, pressure.is_claiming[row], elapsed)
        _renew_right(errands, row, elapsed)


@routine
def _must_yield(errands: Errands, ground: Ground, row: int, presser: int, theirs: int) -> bool:
    """Two that are both on their way mostly slide past each other, unless they are in a passage or are locked."""
    if _is_at_home(errands, row):
        return True
    aim = errands.course.aim[row]
    lane = lane_of(errands, presser)
    going_on = dot(aim, unit(between(errands, ground.space, presser, row)))
    is_opposed = going_on < 0 and _is_opposed(errands, row, presser, theirs)
    is_locked = going_on < _GOING_ON and errands.progress.stalled[presser] > _LOCKED
    if theirs != Manner.NONE or errands.yields.manner[row] != Manner.NONE:
        return bool(is_opposed or is_locked or (going_on < 0 and theirs != Manner.ASIDE))
    if is_opposed and not is_locked:
        mover = mover_of(errands.boids, row)
        needed = width_in_its_crowd(errands, row, presser)
        return not find_room(ground, mover, errands.boids.position[row], lane, needed, _A_PASSAGE * mover.radius)[0]
    return bool(is_locked and (is_opposed or _is_wedged(errands, ground, row, presser)))


@inline
def _is_wedged(errands: Errands, ground: Ground, row: int, presser: int) -> Any:
    """Whether two that are going much the same way are in each other's at a gap, and not merely in a queue."""
    mover = mover_of(errands.boids, row)
    needed = width_needed(errands, row, presser)
    if length(errands.course.stop[presser]) < 2 * needed or errands.progress.stalled[presser] > _LONG_LOCKED:
        return True
    lane = lane_of(errands, presser)
    there = errands.boids.position[presser]
    ahead = there + lane * room_along(ground, mover, there, lane, 0.5 * needed)
    return not (is_wide(ground, mover, ahead, lane, needed) and is_open(ground, mover, ahead, lane, needed))


@inline
def _renew_claim(errands: Errands, row: int, is_claiming: bool, elapsed: float) -> None:
    """One that is yielded to gains, so a contest stays settled. If that gets it nowhere, it lets the others try."""
    claims = errands.yields.claim
    if claims[row] < 0:
        claims[row] = min(claims[row] + elapsed, 0.0)
    elif not is_claiming or errands.yields.manner[row] != Manner.NONE:
        claims[row] = max(claims[row] - (claims[row] + _LEAST_MERIT) * elapsed / _FORGETTING, 0.0)
    elif min(errands.progress.stalled[row], claims[row]) < _FRUITLESS:
        claims[row] += elapsed
    else:
        claims[row] = _GIVEN_UP


@inline
def _renew_right(errands: Errands, row: int, elapsed: float) -> None:
    yields = errands.yields
    progress = errands.progress
    if yields.manner[row] != Manner.NONE:
        yields.right[row] *= 1 - elapsed / _BORROWED_FOR * (yields.manner[row] != Manner.LEAVING)
    elif progress.is_standing[row]:
        yields.right[row] = 0.0
    else:
        merit = 1 + yields.claim[row] + _FULL_HEADWAY * progress.headway[row]
        merit += _A_STALL_WAITED * progress.waited[row]
        tiebreak = 1 + 1e-6 * (errands.boids.id[row] % 997)
        yields.right[row] = max(
            errands.boids.mass[row] * max(merit, _LEAST_MERIT) * tiebreak, yields.right[row] * (1 - elapsed)
        )
