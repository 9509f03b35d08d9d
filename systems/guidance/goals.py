"""Where a guided boid is going, whether that is a slot or a Target."""

from enum import IntEnum
from typing import Any

from ecsflock.engine.compiled import (
    Codes,
    Entities,
    Flags,
    Floats,
    Floats32,
    Ints,
    Ints32,
    LocalInts,
    LocalInts32,
    Table,
    Vectors,
    Vectors32,
    inline,
)

from ..state.tables import BoidTable

_BESIDE_AN_ENTITY = 3.5  # radii


class GoalTable(Table):
    """Where a boid with a slot or a Target is going."""

    saved_as = "goal"

    point: Vectors
    obstacle: LocalInts  # the number of the one on whose edge that is, or 0
    carry: Vectors  # the velocity that it should have before any steering is added
    pull: Vectors32  # the offset that cohesion should close
    remaining: Floats32  # the distance still to go
    facing: Vectors32  # the way to look; zero for "the way it moves"
    moving: Flags  # the point is not yet where it will stay
    resting: Flags
    at_home: Flags  # it is resting, or has been pushed from where it was, and so makes way for friends
    rest_offset: Vectors  # from the boid to the point when it stopped
    crowded: Flags  # it has come up against others that have stopped at the same point
    waiting: Flags  # for a stranger to get off its slot
    pliancy: Floats32  # how much say behaviors have: 1 on the way, 0 at rest
    closest: Floats32  # the nearest that it has come lately
    stalled: Floats32  # how long since it last came nearer; at 1 it is stuck


class DetourTable(Table):
    """A boid's own way round obstacles, while it cannot see its goal."""

    saved_as = "detour"

    status: Codes
    request: Codes
    next: Ints32  # its waypoints are these rows, up to but not including `end`
    end: Ints32
    is_partial: Flags  # they are only the first part of the way
    dead_end: Flags  # they end short of the goal
    goal: Vectors  # where the goal was when the route was sought
    passage: Ints  # and the ground that it could cross then
    asked: Ints  # the step at which it last asked for a route


class Detour(IntEnum):
    NONE = 0
    FOLLOWING = 1
    LOST = 2  # it heads straight for its goal until it has a route
    HOPELESS = 3  # as near as it can get


class Asking(IntEnum):
    NO = 0
    WAITING = 1
    SOUGHT = 2  # the search has begun, so the goal is held still for it


class TargetTable(Table):
    saved_as = "target"

    point: Vectors
    entity: Entities
    key: LocalInts32  # of that entity, while it is a boid
    stop_within: Floats
    announced: Codes  # an Outcome


class Outcome(IntEnum):
    NONE = 0
    ARRIVED = 1
    BLOCKED = 2


@inline
def near_enough(boids: BoidTable, targets: TargetTable, row: int) -> Any:
    """How near to its goal a way must lead. An entity has a body of its own, and may stand against a wall."""
    return max(targets.stop_within[row], _BESIDE_AN_ENTITY * boids.radius[row] * (targets.entity[row] != 0))
