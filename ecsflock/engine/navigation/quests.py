"""Choosing what a field is grown from and towards, and growing it as far as a trip needs."""

from typing import Any

import numpy as np

from ..compiled import Vector, column_at, filled, greater, inline, length, lesser, routine, unit
from ..ground.lines import free_run, sees, travel
from ..ground.pieces import fastest
from ..ground.points import has_room, nearest_room
from ..spatial.space import is_near_box, shortest, wrapped
from .chart import NONE, Chart, Place, middle_of
from .dead_ends import nearer
from .field import Field, Stage, can_take_turn, cost_from, frontier, guess_from, seed, take_turn, visit_to
from .meter import EXIT_WORK, Meter
from .places import place_at
from .trips import Halt, Outcome, TripTable, is_waiting

SHARED_WITHIN = 0.04  # of a trip's distance: another goal so near its own lengthens its way by twice that at most
_BESIDE_THE_STARTS = 0.25  # of the distance to the goal


@inline
def _is_on_the_way(chart: Chart, field: Field, start: Vector) -> Any:
    """A field that has to grow towards a far start costs more than another would."""
    middle = field.quests.middle[field.quest]
    half = field.quests.half[field.quest]
    margin = _BESIDE_THE_STARTS * length(shortest(chart.ground.space, field.quests.goal[field.quest] - middle))
    return is_near_box(chart.ground.space, start, middle - half, middle + half, margin)


@routine
def serves(chart: Chart, field: Field, trips: TripTable, trip: int) -> bool:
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


@routine
def begin(chart: Chart, field: Field, meter: Meter, trips: TripTable, lead: int) -> None:
    quests = field.quests
    quest = field.quest
    goal = quests.goal[quest] = trips.goal[lead]
    quests.low[quest] = quests.high[quest] = wrapped(chart.ground.space, goal)
    has_found = has_room(chart.ground, chart.mover, goal)
    source = goal
    if not has_found:  # of sides that are equally near, take the one towards the start
        nudge = unit(shortest(chart.ground.space, trips.start[lead] - goal)) * (1e-6 * chart.mover.radius)
        has_found, source = nearest_room(chart.ground, chart.mover, goal + nudge)
    source = quests.source[quest] = nearer(chart, source, goal) if has_found else source
    quests.stage[quest] = Stage.FROM_GOAL
    place = place_at(chart, meter, source) if has_found else Place(NONE, 0)
    if place.sector == NONE:
        give_up(chart, field, meter, trips, lead)
    else:
        aim(chart, field, trips, lead, Stage.FROM_GOAL, source, place)


@routine
def give_up(chart: Chart, field: Field, meter: Meter, trips: TripTable, lead: int) -> None:
    """There is no way from the lead's start, so look for the nearest that it can get."""
    start = field.quests.stranded[field.quest] = trips.start[lead]
    field.quests.goal[field.quest] = trips.goal[lead]
    place = place_at(chart, meter, start)
    if place.sector == NONE:
        trips.outcome[lead] = Outcome.SHUT_IN
        field.quests.stage[field.quest] = Stage.UNUSED
    else:
        aim(chart, field, trips, lead, Stage.FROM_START, start, place)


@routine
def aim(chart: Chart, field: Field, trips: TripTable, lead: int, stage: Stage, source: Vector, place: Place) -> None:
    """Begin a stage of the quest, towards the starts of all the trips that it serves."""
    quests = field.quests
    quest = field.quest
    low = high = quests.half[quest] = filled(source, 0.0)
    quests.middle[quest] = trips.start[lead]
    for trip in range(lead + 1, len(trips)):
        if is_waiting(trips, trip, lead) and serves(chart, field, trips, trip):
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
def catch_up(chart: Chart, field: Field, meter: Meter) -> bool:
    """Make the field as its quest says. What it had done before a rewind is not paid for again."""
    turns = field.quests.turns[field.quest]
    free = Meter(column_at(0, 0, np.int16(0)), meter.left)
    if not field.tally.visits[0]:
        seed(chart, field, free)
    while field.tally.turns[0] < turns and field.tally.queued[0]:
        if not can_take_turn(chart, field):
            return False
        take_turn(chart, field, free)
    return True


@routine
def grow(chart: Chart, field: Field, meter: Meter, start: Place) -> Halt:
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
