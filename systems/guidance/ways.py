"""The way that a single boid is taking: its route to a goal that it cannot see, and its course in this step."""

from enum import IntEnum
from typing import Any, ClassVar

from ecsflock.engine.compiled import Codes, Flags, Floats32, Ints, Ints32, Table, Vectors, Vectors32, inline
from ecsflock.engine.ground.pieces import Block, Mover, minding

from ..state.tables import BoidTable, mover_of
from .goals import GoalTable, TargetTable

_BESIDE_AN_ENTITY = 3.5  # radii


class DetourTable(Table):
    """DetourSystem writes it."""

    saved_as = "detour"
    defaults: ClassVar = {"minds": Block.FROZEN.value}

    status: Codes
    via: Vectors  # where it is heading
    onward: Vectors32  # the way that it will go from there
    via_speed: Floats32  # the share of its top speed that it may have there
    is_walled: Flags  # it is at hand, and a wall leaves no room on its goal
    request: Codes
    next: Ints32  # its waypoints are these rows, up to but not including `end`
    end: Ints32
    is_partial: Flags  # they are only the first part of the way
    beyond: Floats32  # and the rest would take so long, as a distance
    dead_end: Flags  # they end short of the goal
    shortfall: Floats32  # by so much
    goal: Vectors  # where the goal was when the route was sought
    passage: Ints  # and the ground that it could cross then
    asked: Ints  # the step at which it last asked for a route
    minds: Codes  # the Blocks that it goes round


class Detour(IntEnum):
    NONE = 0
    FOLLOWING = 1
    LOST = 2  # it heads straight for its goal until it has a route
    HOPELESS = 3  # as near as it can get
    SKIRTING = 4  # a sphere


class Asking(IntEnum):
    NO = 0
    WAITING = 1
    SOUGHT = 2  # the search has begun, so the goal is held still for it


class CourseTable(Table):
    """CourseSystem writes it."""

    lasting = False

    gap: Floats32  # in a straight line, to where it would be near enough
    aim: Vectors32  # the unit vector along its route
    onward: Vectors32  # and along the next leg of that
    way: Vectors32  # the one along which it goes now, or zero
    stop: Vectors32  # the offset to where it next stops or turns
    leeway: Floats32  # by how much a vehicle may miss that; infinite while it keeps pace with a slot
    carry: Vectors  # the velocity that it should have before any steering is added
    pull: Vectors32  # the offset that cohesion should close
    facing: Vectors32
    pliancy: Floats32  # how much say behaviors have: 1 on the way, 0 at rest


@inline
def route_mover(boids: BoidTable, detours: DetourTable, row: int) -> Mover:
    return minding(mover_of(boids, row), detours.minds[row], boids.team[row])


@inline
def near_enough(boids: BoidTable, goals: GoalTable, targets: TargetTable, row: int) -> Any:
    """How near to its goal a way must lead. An entity has a body of its own, and may stand against a wall."""
    is_entity = targets.entity[row] != 0
    return max(goals.within[row], is_entity * (_BESIDE_AN_ENTITY * boids.radius[row]), 1.1 * goals.nearest[row])
