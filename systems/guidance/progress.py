"""How each guided boid is getting on."""

import math
from enum import IntEnum
from typing import Any

from ecsflock.engine.compiled import Codes, Flags, Floats32, Table, Vectors, Vectors32, inline

from ..state.tables import BoidTable, Role

THERE = 1e-3  # of its radius
MUCH_HEAVIER = 3.0  # times: enough to shove a body that holds its ground


class Progress(IntEnum):
    TRAVELLING = 0
    YIELDING = 1  # getting out of someone's way
    WAITING = 2  # for that one to pass
    SETTLED = 3  # there, or packed against those who are
    BLOCKED = 4


class Hemming(IntEnum):
    """What may be keeping it from the last step to its goal."""

    NONE = 0
    FRIENDS = 1  # that can be asked to move
    FAST = 2  # a wall, or bodies that cannot


class ProgressTable(Table):
    """ArrivalSystem writes it. Times are in stalls, as `stall_time` counts them."""

    saved_as = "progress"

    state: Codes
    is_standing: Flags  # at rest or all but, and meaning to stay
    has_stood: Flags  # at this goal
    way: Vectors32  # the unit vector along which it is pressing, or zero
    was_at: Vectors
    headway: Floats32  # its speed along its route of late, as a share of its top speed
    stalled: Floats32  # since it last moved the way that it pressed
    waited: Floats32  # since it was last farther along its route than ever
    stall_debt: Floats32  # how far it must go to end each of those
    wait_debt: Floats32
    slack: Floats32  # added to its goal's `within`: more where it can get no nearer, and less to let others in
    hemming: Codes


class Manner(IntEnum):
    """Of giving way."""

    NONE = 0
    ASIDE = 1  # to its refuge, off the other's lane
    BACKING = 2  # along that lane, to where there is room
    LEAVING = 3  # against that lane, and past the other, whose goal lies beyond it in a passage
    LEADING = 4  # the way out, for one that is leaving


class YieldTable(Table):
    """GivingWaySystem writes it."""

    saved_as = "yield"

    manner: Codes
    right: Floats32  # of way: its own, or what it has been lent by one that it yields to
    claim: Floats32  # seconds for which others have been yielding to it
    refuge: Vectors  # where it is going
    lane: Vectors32
    width: Floats32  # the room that it is looking for, while it is leaving
    linger: Floats32  # stalls until it goes back to its errand


class CompanyTable(Table):
    """What the bodies that it touches mean for its errand. PackingSystem writes it."""

    saved_as = "company"

    count: Codes  # of those
    is_packed: Flags  # against one that stands between it and its goal by right
    is_snug: Flags  # and hard against it
    is_outlying: Flags  # and farther out than a round heap would put it
    is_crowded: Flags  # it is there, and one behind it is not
    has_rival: Flags  # for its goal, among them
    is_held: Flags  # up against a body that will not make way
    is_queued: Flags  # behind one that is blocked
    side: Floats32  # on which it goes round a heap: 1 for left, -1 for right, or 0
    round_way: Vectors32  # and the way to go for that


@inline
def stall_time(boids: BoidTable, row: int) -> Any:
    """How long without headway counts as being stuck: a second, or longer for a slow or sluggish boid."""
    radius = boids.radius[row]
    speed = boids.max_speed[row] * boids.ground_speed[row]
    return max(1.0, 20 * radius / speed, 6 * math.sqrt(radius / boids.max_accel[row]))


@inline
def holds_against(boids: BoidTable, progress: ProgressTable, row: int, other: int) -> Any:
    """Whether one body will neither make way for another nor be shoved by it."""
    if boids.role[row] < Role.SLOT:
        return boids.role[row] == Role.FIXED
    is_enemy = boids.team[row] != boids.team[other]
    return is_enemy and progress.is_standing[row] and boids.mass[other] < MUCH_HEAVIER * boids.mass[row]
