"""How one boid gives way to another: a step aside if there is room, or else backing out to where there is."""

from typing import Any

from ecsflock.engine.compiled import Vector, dot, filled, inline, length, routine, unit
from ecsflock.engine.ground.pieces import Ground
from ecsflock.engine.ground.sliding import allowed_move

from ..state.tables import mover_of
from .errands import Errands, between, to_goal
from .progress import MUCH_HEAVIER, Manner
from .refuges import along_walls, beside, find_room, is_open, is_wide, room_along, step_aside
from .ways import Detour

_CLEAR = 1.1  # of the sum of the radii: how far off a lane it stands
# In those widths:
_SHARED = 2.0  # the room that it takes to pass in a crowd, as others fill some of it
_IN_THE_OPEN = 3.0
_MOSTLY = 0.9
_WELL_ASIDE = 1.4
_WELL_AHEAD = 1.5
# In radii:
_LOOKING = 6.0  # along a lane, for room
_LONGEST_PASSAGE = 100.0
_INTO_AN_OPENING = 0.5
# In stalls:
_STUCK = 3.0  # after which it gives up leaving
_LETTING_IN = 1.3  # for which it waits, when it has left
_A_CROWD = 3  # bodies touching it
_SLANT = 0.2  # how much it edges aside as it backs in a crowd
_OVERRULING = 2.0  # more merit than the one that it leaves for


@inline
def width_needed(errands: Errands, row: int, presser: int) -> Any:
    return _CLEAR * (errands.boids.radius[row] + errands.boids.radius[presser])


@inline
def width_in_its_crowd(errands: Errands, row: int, presser: int) -> Any:
    return width_needed(errands, row, presser) * (_SHARED if errands.company.count[row] >= _A_CROWD else 1.0)


@inline
def lane_of(errands: Errands, row: int) -> Vector:
    return errands.course.way[row] + filled(errands.boids.position[row], 0.0)


@routine
def choose_manner(errands: Errands, ground: Ground, row: int, presser: int, theirs: int) -> tuple[Manner, Vector]:
    """Its manner and its refuge. `theirs` is how the presser is yielding in its turn."""
    here = errands.boids.position[row]
    mover = mover_of(errands.boids, row)
    lane = lane_of(errands, presser)
    offset = between(errands, ground.space, presser, row)
    needed = width_needed(errands, row, presser)
    if (theirs == Manner.LEAVING or theirs == Manner.LEADING) and not _is_in_the_open(
        errands, ground, row, lane, needed
    ):
        # It leaves any side passage to the one that is coming out, and at a wall it turns left.
        onward = unit(along_walls(ground, mover, here, lane))
        left = beside(lane, lane)
        if dot(onward, onward) == 0:
            onward = left if is_open(ground, mover, here, left, needed) else -left
        return Manner.LEADING, here + onward * (_WELL_AHEAD * needed)
    if theirs == Manner.ASIDE:  # that only wants a little room, so shift along
        shift = needed - length(offset - errands.course.stop[presser])
        if room_along(ground, mover, here, unit(offset), shift) >= 0.5 * shift:
            return Manner.ASIDE, here + unit(offset) * shift
    side = beside(lane, offset)
    has_room, refuge = step_aside(ground, mover, here, side, dot(offset, side), needed)
    if has_room and is_wide(ground, mover, here, lane, width_in_its_crowd(errands, row, presser)):
        is_shoved = errands.boids.mass[presser] >= MUCH_HEAVIER * errands.boids.mass[row]
        is_packed_in = errands.company.count[row] >= _A_CROWD
        return Manner.ASIDE, refuge + lane * (mover.radius * 2 * (is_shoved and is_packed_in))
    if has_room:
        return Manner.BACKING, here + lane * needed + (refuge - here) * _SLANT
    has_room, along, refuge = find_room(ground, mover, here, lane, needed, _LOOKING * mover.radius)
    is_cornered = not has_room and along < _LOOKING * mover.radius
    wants_out = theirs == Manner.NONE and (is_cornered or _would_swap_for_ever(errands, ground, row, presser, offset))
    if wants_out and find_room(ground, mover, here, -lane, needed, _LONGEST_PASSAGE * mover.radius)[0]:
        errands.yields.right[row] += _OVERRULING * errands.boids.mass[presser]
        errands.yields.lane[row] = -lane
        errands.yields.width[row] = needed
        return Manner.LEAVING, here - lane * needed
    if has_room:  # it leans on the wall, and so slips into the opening
        opening = unit(refuge - here - lane * dot(refuge - here, lane))
        return Manner.BACKING, here + lane * along + (lane + opening) * (_INTO_AN_OPENING * mover.radius)
    return Manner.BACKING, refuge if along > mover.radius else here + unit(offset + lane * needed) * needed


@inline
def _is_in_the_open(errands: Errands, ground: Ground, row: int, lane: Vector, needed: float) -> Any:
    here = errands.boids.position[row]
    mover = mover_of(errands.boids, row)
    is_broad = is_wide(ground, mover, here, lane, _IN_THE_OPEN * needed)
    return is_broad and is_open(ground, mover, here, unit(beside(lane, lane) + lane), needed)


@inline
def _would_swap_for_ever(errands: Errands, ground: Ground, row: int, presser: int, offset: Vector) -> Any:
    """Whether the other stops in this passage, and it would be driven past there only to come back."""
    if errands.detours.status[presser] != Detour.NONE or errands.goals.moving[presser]:
        return False
    mover = mover_of(errands.boids, row)
    lane = lane_of(errands, presser)
    beyond = dot(to_goal(errands, ground.space, presser) - offset, lane)
    would_return = dot(errands.course.aim[row], lane) < 0 or dot(to_goal(errands, ground.space, row), lane) < beyond
    if not would_return or beyond > _LONGEST_PASSAGE * mover.radius:
        return False
    return not find_room(ground, mover, errands.boids.position[row], lane, width_needed(errands, row, presser), beyond)[
        0
    ]


@routine
def go_on_leaving(errands: Errands, ground: Ground, row: int) -> None:
    """Follow the passage round its bends, and stand aside at the first fork or open place."""
    yields = errands.yields
    here = errands.boids.position[row]
    mover = mover_of(errands.boids, row)
    lane = yields.lane[row] + filled(here, 0.0)
    needed = float(yields.width[row])
    left = beside(lane, lane)
    is_open_left = is_open(ground, mover, here, left, needed)
    is_open_right = is_open(ground, mover, here, -left, needed)
    goes_on = length(allowed_move(ground, mover, here, lane * needed)) >= _MOSTLY * needed
    if is_open_left + is_open_right + goes_on >= 2 or errands.progress.stalled[row] > _STUCK:
        yields.manner[row] = Manner.ASIDE
        yields.refuge[row] = here + (-left if is_open_right else left) * (_WELL_ASIDE * needed)
        yields.linger[row] = _LETTING_IN
        return
    onward = unit(along_walls(ground, mover, here, lane))
    if dot(onward, onward) > 0:
        lane = onward
    elif is_open_left or is_open_right:
        lane = left if is_open_left else -left
    has_room, along, _ = find_room(ground, mover, here, lane, needed, _LOOKING * mover.radius)
    yields.lane[row] = lane
    yields.refuge[row] = here + lane * (along if has_room else _WELL_AHEAD * needed)
