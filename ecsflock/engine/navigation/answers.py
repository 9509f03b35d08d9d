"""Answering trips from a field: all those that go to its goal, or near enough."""

from typing import Any

from ..compiled import dot, inline, length, plane_kernel, routine
from ..ground.lines import sees, travel
from ..ground.pieces import is_even
from ..ground.points import has_room, speed_at
from ..spatial.space import inside, shortest
from .chart import NONE, Chart, Place
from .dead_ends import gap_to_goal, nearer, nearest_reached
from .field import Field, Stage, can_take_turn, cost_from
from .meter import POINT_WORK, TRIP_WORK, Meter
from .pages import point_of
from .places import place_at
from .quests import aim, begin, catch_up, give_up, grow, serves
from .quickening import quicken
from .smoothing import smooth
from .tracing import SPARE_POINTS, extend, trace
from .trips import Desk, Halt, Outcome, has_desk_room, is_beside, is_direct, is_waiting

_CROWD = 32  # trips on one field
_FEW_NODES = 24  # that each of a crowd is given at a time
_BERTH_WORK = 2  # times more, for a point whose room is measured
_UNEVEN_WORK = 100  # more for each point


@plane_kernel
def serve(chart: Chart, field: Field, meter: Meter, desk: Desk, lead: int) -> int:
    """Answer one trip, and those after it that the same field serves. Returns a Halt.

    After SHORT, calling again must give what one call would have given, as the tables' sizes are no part of the state.
    """
    trips = desk.trips
    quests = field.quests
    quest = field.quest
    if not (can_take_turn(chart, field) and has_desk_room(desk, 0)):
        return Halt.SHORT.value
    is_of_use = quests.stage[quest] != Stage.UNUSED and serves(chart, field, trips, lead)
    if is_waiting(trips, lead, lead) and not is_of_use:
        if _goes_straight(chart, meter, desk, lead):
            return Halt.DONE.value
        begin(chart, field, meter, trips, lead)
    while quests.stage[quest] != Stage.UNUSED:
        if not (can_take_turn(chart, field) and catch_up(chart, field, meter)):
            return Halt.SHORT.value
        if quests.stage[quest] == Stage.FROM_START:
            halt = grow(chart, field, meter, Place(NONE, 0))
            if halt != Halt.NO_WAY:
                return halt.value
            place, looked_at = nearest_reached(chart, field, quests.goal[quest], trips.obstacle[lead])
            meter.left[0] -= looked_at
            end = nearer(chart, point_of(chart.sectors, place.sector, place.node), quests.goal[quest])
            aim(chart, field, trips, lead, Stage.FROM_DEAD_END, end, place)
            continue
        halt = _answer_all(chart, field, meter, desk, lead)
        if halt != Halt.DONE or not is_waiting(trips, lead, lead):
            return halt.value
        if meter.left[0] <= 0 or not can_take_turn(chart, field):
            return Halt.SPENT.value if meter.left[0] <= 0 else Halt.SHORT.value
        if quests.stage[quest] == Stage.FROM_GOAL:
            give_up(chart, field, meter, trips, lead)
        elif sees(chart.ground, chart.mover, quests.stranded[quest], trips.start[lead]):  # or it would never end
            trips.outcome[lead] = Outcome.SHUT_IN
            break
        else:
            begin(chart, field, meter, trips, lead)
    return Halt.DONE.value


@inline
def _goes_straight(chart: Chart, meter: Meter, desk: Desk, trip: int) -> Any:
    ground = chart.ground
    start = desk.trips.start[trip]
    goal = desk.trips.goal[trip]
    if chart.berth or speed_at(ground, chart.mover, start) == 0 or length(inside(ground.space, goal, 0.0) - goal) > 0:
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
        if is_waiting(trips, trip, lead) and serves(chart, field, trips, trip):
            halt = _answer(chart, field, meter, desk, trip, trips.most_nodes[trip] if sharing < _CROWD else _FEW_NODES)
            if halt == Halt.SPENT or halt == Halt.SHORT:
                return halt
    return Halt.DONE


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
    halt = grow(chart, field, meter, start)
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
    if not has_desk_room(desk, nodes if is_whole or room == most_nodes else 2 * nodes):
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
    is_cut_off = field.quests.stage[field.quest] != Stage.FROM_GOAL and has_room(ground, chart.mover, goal)
    is_reached = gap <= trips.slack[trip] or (is_beside(ground, chart.mover, end, goal) and not is_cut_off)
    _deliver(chart, meter, desk, trip, nodes, Outcome.REACHED if is_reached else Outcome.DEAD_END)
    return Halt.DONE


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
    each = (POINT_WORK + _UNEVEN_WORK * (not is_level)) * (1 + _BERTH_WORK * (chart.berth > 0))
    meter.left[0] -= TRIP_WORK + nodes * each
