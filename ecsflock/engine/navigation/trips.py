"""A trip: what a body asks for, and what it is told."""

from enum import IntEnum
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..compiled import Codes, Floats, Ints, Ints32, Table, Vector, Vectors, inline, length
from ..ground.lines import free_run, travel
from ..ground.pieces import Ground, Mover, fastest, is_even
from ..spatial.space import shortest
from .nodes import MOST_BENDS
from .tracing import SPARE_POINTS, PathTable

BESIDE_A_WALL = 1.5  # radii: a body that stops so near a goal that it has no room at has got there
ROWS_A_POINT = 1 + MOST_BENDS
_AS_QUICK = 1.02


class Outcome(IntEnum):
    WAITING = 0
    SOUGHT = 1  # the meter ran out in the search for it
    REACHED = 2
    PARTIAL = 3  # only the first part of the way; ask again from there
    DEAD_END = 4  # it ends as near to the goal as can be
    SHUT_IN = 5  # it has no room to move, and is given no corners


class Halt(IntEnum):
    DONE = 0
    SPENT = 1  # the meter
    SHORT = 2  # of room in some table; call again when they have grown
    NO_WAY = 3


class TripTable(Table):
    defaults: ClassVar = {"cost": np.inf}

    start: Vectors
    goal: Vectors
    slack: Floats  # how far from the goal counts as there
    obstacle: Ints  # on whose edge the goal is, or 0
    body: Ints32  # those with the same number are for the same chart
    most_nodes: Ints  # with none, only its cost is found, which is infinite if there is no way
    outcome: Codes
    first: Ints  # of its corners, which begin with its start
    count: Ints
    cost: Floats  # by the chart
    length: Floats
    travel: Floats  # its time, as a distance on bare ground


class Desk(NamedTuple):
    trips: TripTable
    path: PathTable  # working room
    corners: PathTable
    used: Ints  # rows of `corners`, and the rows that `path` should have


@inline
def is_waiting(trips: TripTable, trip: int, lead: int) -> Any:
    return trips.outcome[trip] <= Outcome.SOUGHT and trips.body[trip] == trips.body[lead]


@inline
def has_desk_room(desk: Desk, nodes: int) -> Any:
    desk.used[1] = max(desk.used[1], nodes + SPARE_POINTS)
    return len(desk.path) >= desk.used[1] and len(desk.corners) >= desk.used[0] + ROWS_A_POINT * desk.used[1]


@inline
def is_direct(ground: Ground, mover: Mover, start: Vector, goal: Vector) -> Any:
    """Whether no way could be quicker than going straight, if that is open."""
    move = shortest(ground.space, goal - start)
    quickest = length(move) / fastest(ground, mover)
    return is_even(ground, mover) or travel(ground, mover, start, move) <= _AS_QUICK * quickest


@inline
def is_beside(ground: Ground, mover: Mover, point: Vector, goal: Vector) -> Any:
    """Whether a body that can get no nearer to a goal has got there. The goal may be on a wall's very edge."""
    way = shortest(ground.space, goal - point)
    is_near = length(way) < BESIDE_A_WALL * mover.radius
    return is_near and free_run(ground, mover, point, way * (1 - 1e-6), 0.0) == 1
