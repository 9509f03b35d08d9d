"""Answering trips from a field: all those that go to its goal, or near enough."""

from enum import IntEnum
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..compiled import (
    Codes,
    Floats,
    Ints,
    Ints32,
    Table,
    Vector,
    Vectors,
    column_at,
    dot,
    filled,
    greater,
    inline,
    length,
    lesser,
    plane_kernel,
    routine,
)
from ..ground.lines import free_run, sees, travel
from ..ground.pieces import fastest, is_even
from ..ground.points import has_room, nearest_room, speed_at
from ..spatial.space import is_near_box, shortest, wrapped
from .chart import NONE, Chart, Place, middle_of
from .dead_ends import gap_to_goal, nearer, nearest_reached
from .field import Field, Stage, can_take_turn, cost_from, frontier, guess_from, seed, take_turn, visit_to
from .meter import EXIT_WORK, POINT_WORK, TRIP_WORK, Meter
from .nodes import MOST_BENDS
from .pages import point_of
from .places import place_at
from .quickening import quicken
from .smoothing import smooth
from .tracing import SPARE_POINTS, PathTable, extend, trace

SHARED_WITHIN = 0.04  # of a trip's distance: another goal so near its own lengthens its way by twice that at most
BESIDE_A_WALL = 1.5  # radii: a body that stops so near a goal that it has no room at has got there
_BESIDE_THE_STARTS = 0.25  # of the distance to the goal
ROWS_A_POINT = 1 + MOST_BENDS
_CROWD = 32  # trips on one field
_FEW_NODES = 24  # that each of a crowd is given at a time
_BERTH_WORK = 2  # times more, for a point whose room is measured
_UNEVEN_WORK = 100  # more for each point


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
def is_direct(ground: Any, mover: Any, start: Vector, goal: Vector) -> Any:
    """Whether no way could be quicker than going straight, if that is open."""
    move = shortest(ground.space, goal - start)
    return is_even(ground, mover) or travel(ground, mover, start, move) * fastest(ground, mover) <= 1.02 * length(move)


@inline
def _is_on_the_way(chart: Chart, field: Field, start: Vector) -> Any:
    """A field that has to grow towards a far start costs more than another would."""
    middle = field.quests.middle[field.quest]
    half = field.quests.half[field.quest]
    margin = _BESIDE_THE_STARTS * length(shortest(chart.ground.space, field.quests.goal[field.quest] - middle))
    return is_near_box(chart.ground.space, start, middle - half, middle + half, margin)


@routine
def _serves(chart: Chart, field: Field, trips: TripTable, trip: int) -> bool:
    ground = chart.ground
    goal = field.quests.goal[field.quest]
    drift = shortest(ground.space, trips.goal[trip] - goal)
    if length(drift) == 0:
        return True
    allowed = SHARED_WITHIN * length(shortest(ground.space, trips.start[trip] - goal))
    if not _is_on_the_way(chart, field, trips.start[trip]):
        return False
    if length(drift) > allowed or travel(ground, chart.mover, goal, drift) * fastest(ground, chart.mover) > allowed:
        return False
    source = field.quests.source[field.quest] if field.quests.stage[field.quest] == Stage.FROM_GOAL else goal
    return bool(
        free_run(ground, chart.mover, goal, drift, 0.0) == 1 and sees(ground, chart.mover, source, trips.goal[trip])
    )


@inline
def _is_waiting(trips: TripTable, trip: int, lead: int) -> Any:
    return trips.outcome[trip] <= Outcome.SOUGHT and trips.body[trip] == trips.body[lead]


@routine
def _aim(chart: Chart, field: Field, trips: TripTable, lead: int, stage: Stage, source: Vector, place: Place) -> None:
    """Begin a stage of the quest, towards the starts of all the trips that it serves."""
    quests = field.quests
    quest = field.quest
    low = high = quests.half[quest] = filled(source, 0.0)
    quests.middle[quest] = trips.start[lead]
    for trip in range(lead + 1, len(trips)):
        if _is_waiting(trips, trip, lead) and _serves(chart, field, trips, trip):
            offset = shortest(chart.ground.space, trips.start[trip] - trips.start[lead])
            low = lesser(low, offset)
            high = greater(high, offset)
    quests.middle[quest] = trips.start[lead] + (low + high) * 0.5
    quests.half[quest] = (high - low) * 0.5
    quests.stage[quest] = stage
    quests.source[quest] = source
    quests.anchor[quest] = middle_of(chart.sectors, place.sector, place.node)
    quests.turns[quest] = field.tally.visits[0] = 0


@routine
def _catch_up(chart: Chart, field: Field, meter: Meter) -> bool:
    """Make the field as its quest says. What it had done before a rewind is not paid for again."""
    turns = field.quests.turns[field.quest]
    free = Meter(column_at(0, 0, np.uint8(0)), meter.left)
    if not field.tally.visits[0]:
        seed(chart, field, free)
    while field.tally.turns[0] < turns and field.tally.queued[0]:
        if not can_take_turn(chart, field):
            return False
        take_turn(chart, field, free)
    return True


@routine
def _grow(chart: Chart, field: Field, meter: Meter, start: Place) -> Halt:
    """Until the best way from a node is known; with no node, to its end."""
    guess = (
        0.0 if start.sector == NONE else guess_from(chart, field, middle_of(chart.sectors, start.sector, start.node))
    )
    while True:
        if meter.left[0] <= 0:
            return Halt.SPENT
        if not can_take_turn(chart, field):
            return Halt.SHORT
        is_near = start.sector != NONE and visit_to(field, start.sector) != NONE
        cost = cost_from(chart, field, start)[0] if is_near else np.inf
        if frontier(field) >= cost + guess:
            return Halt.DONE if cost < np.inf else Halt.NO_WAY
        followed = take_turn(chart, field, meter)
        meter.left[0] -= EXIT_WORK * (1 + followed)
        field.quests.turns[field.quest] = field.tally.turns[0]


@routine
def _deliver(chart: Chart, meter: Meter, desk: Desk, trip: int, nodes: int, outcome: Outcome) -> None:
    """Smooth the path, and give it to the trip."""
    trips = desk.trips
    corners = desk.corners
    first = trips.first[trip] = desk.used[0]
    is_level = is_even(chart.ground, chart.mover)
    left = nodes if is_level else quicken(chart, desk.path, nodes)
    trips.count[trip] = smooth(chart, desk.path, left, corners, first)
    trips.outcome[trip] = outcome
    desk.used[0] += trips.count[trip]
    trips.length[trip] = trips.travel[trip] = 0
    for corner in range(first, desk.used[0] - 1):
        move = corners.point[corner + 1] - corners.point[corner]
        trips.length[trip] += length(move)
        trips.travel[trip] += travel(chart.ground, chart.mover, corners.point[corner], move)
    meter.left[0] -= TRIP_WORK + nodes * (
        POINT_WORK * (1 + _BERTH_WORK * (chart.berth > 0)) + _UNEVEN_WORK * (not is_level)
    )


@inline
def _has_desk_room(desk: Desk, nodes: int) -> Any:
    desk.used[1] = max(desk.used[1], nodes + SPARE_POINTS)
    return len(desk.path) >= desk.used[1] and len(desk.corners) >= desk.used[0] + ROWS_A_POINT * desk.used[1]


@routine
def _answer(chart: Chart, field: Field, meter: Meter, desk: Desk, trip: int, most_nodes: int) -> Halt:
    trips = desk.trips
    ground = chart.ground
    if meter.left[0] <= 0:
        return Halt.SPENT
    if not can_take_turn(chart, field):
        return Halt.SHORT
    start = place_at(chart, meter, trips.start[trip])
    if start.sector == NONE:
        trips.outcome[trip] = Outcome.SHUT_IN
        return Halt.DONE
    halt = _grow(chart, field, meter, start)
    if halt == Halt.SPENT or halt == Halt.SHORT:
        return halt
    trips.cost[trip], label = cost_from(chart, field, start)
    if not trips.most_nodes[trip]:
        trips.outcome[trip] = Outcome.PARTIAL
        meter.left[0] -= TRIP_WORK
    if not trips.most_nodes[trip] or halt == Halt.NO_WAY:
        return halt

    path = desk.path
    path.point[0] = trips.start[trip]
    room = min(most_nodes, len(path) - SPARE_POINTS)
    nodes, is_whole = trace(chart, field, path, start, label, room)
    if not _has_desk_room(desk, nodes if is_whole or room == most_nodes else 2 * nodes):
        return Halt.SHORT
    if not is_whole:
        _deliver(chart, meter, desk, trip, nodes, Outcome.PARTIAL)
        return Halt.DONE
    goal = trips.goal[trip]
    end = field.quests.source[field.quest]
    nodes = extend(chart, path, nodes, end)
    if field.quests.stage[field.quest] == Stage.FROM_GOAL and length(goal - field.quests.goal[field.quest]) > 0:
        end = goal
        nodes = extend(chart, path, nodes, end)
    gap = gap_to_goal(chart, end, goal, trips.obstacle[trip])
    is_beside = gap < BESIDE_A_WALL * chart.mover.radius
    is_beside &= field.quests.stage[field.quest] == Stage.FROM_GOAL or not has_room(ground, chart.mover, goal)
    is_beside = is_beside and free_run(ground, chart.mover, end, shortest(ground.space, goal - end), 0.0) == 1
    _deliver(
        chart, meter, desk, trip, nodes, Outcome.REACHED if is_beside or gap <= trips.slack[trip] else Outcome.DEAD_END
    )
    return Halt.DONE


@routine
def _begin(chart: Chart, field: Field, meter: Meter, trips: TripTable, lead: int) -> None:
    quests = field.quests
    quest = field.quest
    goal = quests.goal[quest] = trips.goal[lead]
    quests.low[quest] = quests.high[quest] = wrapped(chart.ground.space, goal)
    has_found, source = nearest_room(chart.ground, chart.mover, goal)
    source = quests.source[quest] = nearer(chart, source, goal) if has_found else source
    quests.stage[quest] = Stage.FROM_GOAL
    place = place_at(chart, meter, source) if has_found else Place(NONE, 0)
    if place.sector == NONE:
        _give_up(chart, field, meter, trips, lead)
    else:
        _aim(chart, field, trips, lead, Stage.FROM_GOAL, source, place)


@routine
def _give_up(chart: Chart, field: Field, meter: Meter, trips: TripTable, lead: int) -> None:
    """There is no way from the lead's start, so look for the nearest that it can get."""
    start = field.quests.stranded[field.quest] = trips.start[lead]
    place = place_at(chart, meter, start)
    if place.sector == NONE:
        trips.outcome[lead] = Outcome.SHUT_IN
        field.quests.stage[field.quest] = Stage.UNUSED
    else:
        _aim(chart, field, trips, lead, Stage.FROM_START, start, place)


@plane_kernel
def serve(chart: Chart, field: Field, meter: Meter, desk: Desk, lead: int) -> int:
    """Answer one trip, and those after it that the same field serves. Returns a Halt."""
    trips = desk.trips
    quests = field.quests
    quest = field.quest
    if not (can_take_turn(chart, field) and _has_desk_room(desk, 0)):
        return Halt.SHORT.value
    if _is_waiting(trips, lead, lead) and (
        quests.stage[quest] == Stage.UNUSED or not _serves(chart, field, trips, lead)
    ):
        if _goes_straight(chart, meter, desk, lead):
            return Halt.DONE.value
        _begin(chart, field, meter, trips, lead)
    while quests.stage[quest] != Stage.UNUSED:
        if not (can_take_turn(chart, field) and _catch_up(chart, field, meter)):
            return Halt.SHORT.value
        if quests.stage[quest] == Stage.FROM_START:
            halt = _grow(chart, field, meter, Place(NONE, 0))
            if halt != Halt.NO_WAY:
                return halt.value
            place, looked_at = nearest_reached(chart, field, quests.goal[quest], trips.obstacle[lead])
            meter.left[0] -= looked_at
            end = nearer(chart, point_of(chart.sectors, place.sector, place.node), quests.goal[quest])
            _aim(chart, field, trips, lead, Stage.FROM_DEAD_END, end, place)
            continue
        halt = _answer_all(chart, field, meter, desk, lead)
        if halt != Halt.DONE or not _is_waiting(trips, lead, lead):
            return halt.value
        if meter.left[0] <= 0 or not can_take_turn(chart, field):
            return Halt.SPENT.value if meter.left[0] <= 0 else Halt.SHORT.value
        if quests.stage[quest] == Stage.FROM_GOAL:
            _give_up(chart, field, meter, trips, lead)
        elif sees(chart.ground, chart.mover, quests.stranded[quest], trips.start[lead]):  # or it would never end
            trips.outcome[lead] = Outcome.SHUT_IN
            break
        else:
            _begin(chart, field, meter, trips, lead)
    return Halt.DONE.value


@inline
def _goes_straight(chart: Chart, meter: Meter, desk: Desk, trip: int) -> Any:
    ground = chart.ground
    start = desk.trips.start[trip]
    goal = desk.trips.goal[trip]
    if chart.berth or speed_at(ground, chart.mover, start) == 0:
        return False
    if not (sees(ground, chart.mover, start, goal) and is_direct(ground, chart.mover, start, goal)):
        return False
    desk.path.point[0] = start
    desk.trips.cost[trip] = length(shortest(ground.space, goal - start))
    _deliver(chart, meter, desk, trip, extend(chart, desk.path, 1, goal), Outcome.REACHED)
    return True


@inline
def _answer_all(chart: Chart, field: Field, meter: Meter, desk: Desk, lead: int) -> Halt:
    """Those with no way are left waiting."""
    trips = desk.trips
    sharing = 0
    for trip in range(lead, len(trips)):
        drift = trips.goal[trip] - trips.goal[lead]
        sharing += (trips.body[trip] == trips.body[lead]) & (dot(drift, drift) == 0)
    for trip in range(lead, len(trips)):
        if _is_waiting(trips, trip, lead) and _serves(chart, field, trips, trip):
            halt = _answer(chart, field, meter, desk, trip, trips.most_nodes[trip] if sharing < _CROWD else _FEW_NODES)
            if halt == Halt.SPENT or halt == Halt.SHORT:
                return halt
    return Halt.DONE
