"""A field: the cost from one source to the exits round it, grown only as far as those who ask need.

It is an A* search that takes a sector at a time, and can stop and go on. Its order does not depend on who asks,
so a quest and a count of turns are enough to make it again.
"""

import math
from enum import IntEnum
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ..compiled import (
    LANES,
    Bundle,
    Codes,
    Flags,
    Floats,
    Ints,
    Ints32,
    Table,
    Vector,
    Vectors,
    greater,
    inline,
    lesser,
    routine,
)
from ..spatial.space import shortest
from .chart import NONE, SIDE, WAYS, Chart, ListTable, Place, middle_of, node_under
from .heap import HeapTable, pop, push
from .levels import surround_of
from .meter import Meter, pay_for
from .pages import (
    MOST_EXITS,
    beyond_exit,
    code_of,
    cost_in,
    exit_costs_in,
    exit_nodes_in,
    exit_ways_in,
    page_of_exit,
    slowness_in,
)
from .places import fetch_landing, landing
from .sectors import SPARE_SECTORS, has_spares, sector_at
from .sweeps import price_links, sweep

SPARE_LABELS = SPARE_SECTORS * MOST_EXITS + LANES
_MOST_VISITS = 2**16  # four times the sectors of the largest tile map; a wall may be far longer than that
_GREED = 1.1  # weighs the distance left, so that of even ground's many equal ways one is followed and not all
_SLACK = 0.75  # of a sector's side: exits whose prospects differ by less are followed in one turn
_WORTH_NOTING = 0.1  # cells: a smaller gain is not passed on
_AT_THE_SOURCE = 1e-3  # cells


class Stage(IntEnum):
    UNUSED = 0
    FROM_GOAL = 1
    FROM_START = 2  # there is no way; this finds all that a body can reach
    FROM_DEAD_END = 3  # from the nearest of that to the goal


class QuestTable(Table):
    """What each field is for, and how far it has come. This is state, and the rest of a field is a cache."""

    stage: Codes
    goal: Vectors
    stranded: Vectors  # the start that had no way
    source: Vectors
    anchor: Vectors  # the middle of the source's cell
    middle: Vectors  # of a box round the starts, which it grows towards
    half: Vectors
    turns: Ints
    low: Vectors  # of a box round all the ground that it depends on
    high: Vectors


class TallyTable(Table):
    """One row."""

    turns: Ints
    visits: Ints  # none until it is seeded
    labels: Ints
    queued: Ints
    source_node: Ints
    knows_home: Flags


class VisitTable(Table):
    """A row for each sector that it has come to. The first is the source's."""

    sector: Ints32
    first: Ints32  # label
    key: Floats  # the best prospect of its open exits


class LabelTable(Table):
    """A row for each exit of those."""

    cost: Floats  # from the source to just beyond it
    guess: Floats  # from there on
    is_open: Flags
    visit: Ints32
    parent: Ints32  # the exit that led into the sector, or NONE
    entry: Ints32  # the node that that led to


class Field(Bundle):
    quests: QuestTable
    quest: int
    tally: TallyTable
    visits: VisitTable
    visit_of: ListTable  # by sector; true only where the visit agrees
    labels: LabelTable
    heap: HeapTable
    home: int  # a page with the ways to the source within its own sector


@inline
def can_take_turn(chart: Chart, field: Field) -> Any:
    """Whether the tables have room for any one turn."""
    tally = field.tally
    is_short = (
        len(field.visits) < tally.visits[0] + SPARE_SECTORS
        or len(field.heap) < max(tally.queued[0], tally.visits[0]) + SPARE_SECTORS
    )
    is_short |= len(field.labels) < tally.labels[0] + SPARE_LABELS or len(field.visit_of) < len(chart.sectors)
    return has_spares(chart) and not is_short


@inline
def guess_from(chart: Chart, field: Field, point: Vector) -> Any:
    """The least that it can cost to get to the starts, along links."""
    offset = abs(shortest(chart.ground.space, point - field.quests.middle[field.quest]))
    gap = greater(offset - field.quests.half[field.quest], 0.0)
    distance = max(gap[0], gap[1]) + (math.sqrt(2.0) - 1) * min(gap[0], gap[1])
    return distance / chart.frame.fastest if chart.frame.fastest else distance * _GREED


@inline
def visit_to(field: Field, sector: int) -> int:
    visit = int(field.visit_of.item[sector])
    return visit if visit < field.tally.visits[0] and field.visits.sector[visit] == sector else NONE


@routine
def _begin_visit(chart: Chart, field: Field, meter: Meter, sector: int) -> int:
    sectors = chart.sectors
    tally = field.tally
    labels = field.labels
    pay_for(meter, sectors, sector)
    visit = field.visit_of.item[sector] = int(tally.visits[0])
    first = tally.labels[0]
    tally.visits[0] += 1
    tally.labels[0] += sectors.exits[sector]
    field.visits.sector[visit] = sector
    field.visits.first[visit] = first
    field.visits.key[visit] = np.inf
    for exit in range(sectors.exits[sector]):
        page = page_of_exit(sectors, sector, exit)
        labels.cost[first + exit] = np.inf
        labels.guess[first + exit] = guess_from(
            chart, field, middle_of(sectors, sector, beyond_exit(page, exit % LANES))
        )
        labels.is_open[first + exit] = False
        labels.visit[first + exit] = visit
    middle, half = surround_of(chart.frame, sectors.level[sector] + 1, sectors.x[sector] >> 1, sectors.y[sector] >> 1)
    half += sectors.cell[sector]  # so that no rounding lets a change drop the sector and spare the field
    field.quests.low[field.quest] = lesser(field.quests.low[field.quest], middle - half)
    field.quests.high[field.quest] = greater(field.quests.high[field.quest], middle + half)
    return visit


@inline
def _queue(field: Field, visit: int, key: float) -> None:
    if key < field.visits.key[visit]:
        field.visits.key[visit] = key
        push(field.heap, field.tally.queued[0], key, visit)
        field.tally.queued[0] += 1


@inline
def _enter(chart: Chart, field: Field, visit: int, node: int, way_back: int, cost: float, parent: int) -> None:
    """Note that a node can be reached at this cost."""
    sectors = chart.sectors
    labels = field.labels
    sector = field.visits.sector[visit]
    first = field.visits.first[visit]
    exits = sectors.exits[sector]
    scale = sectors.scale[sector]
    least_gain = _WORTH_NOTING * chart.frame.cell / max(chart.frame.fastest, 1.0)
    key = np.inf
    for lead in range(0, exits, LANES):
        page = page_of_exit(sectors, sector, lead)
        gains = 0  # a bit for each lane, as a branch for each would often be guessed wrong
        for lane in range(LANES):
            total = cost + scale * cost_in(code_of(page, node, lane))
            gains |= (total + least_gain < labels.cost[first + lead + lane]) << lane
        while gains:
            lane = trailing_zeros(gains)
            gains &= gains - 1
            label = first + lead + lane
            is_first = labels.cost[label] == np.inf
            labels.cost[label] = total = cost + scale * cost_in(code_of(page, node, lane))
            labels.is_open[label] = (exit_nodes_in(page)[lane] != node) | (exit_ways_in(page)[lane] != way_back)
            labels.parent[label] = parent
            labels.entry[label] = node
            if labels.is_open[label]:
                key = min(key, total + labels.guess[label])
                if is_first:
                    fetch_landing(chart, sector, beyond_exit(page, lane))
    _queue(field, visit, key)


@routine
def seed(chart: Chart, field: Field, meter: Meter) -> None:
    tally = field.tally
    tally.turns[0] = tally.visits[0] = tally.labels[0] = tally.queued[0] = 0
    tally.knows_home[0] = False
    anchor = field.quests.anchor[field.quest]
    sector = sector_at(chart, anchor, 0)
    tally.source_node[0] = node_under(chart, sector, anchor)
    _enter(chart, field, _begin_visit(chart, field, meter, sector), tally.source_node[0], NONE, 0.0, NONE)


@inline
def frontier(field: Field) -> Any:
    """No way that it has yet to find has better prospects than this."""
    return field.heap.key[0] if field.tally.queued[0] and field.tally.visits[0] < _MOST_VISITS else np.inf


@routine
def take_turn(chart: Chart, field: Field, meter: Meter) -> int:
    """Follow the best exits of the best sector. Returns how many."""
    sectors = chart.sectors
    labels = field.labels
    tally = field.tally
    key = field.heap.key[0]
    visit = field.heap.item[0]
    pop(field.heap, tally.queued[0])
    tally.queued[0] -= 1
    tally.turns[0] += 1
    if key != field.visits.key[visit]:  # it has been queued again since
        return 0
    field.visits.key[visit] = np.inf
    sector = field.visits.sector[visit]
    first = field.visits.first[visit]
    limit = key + _SLACK * SIDE * sectors.cell[sector]
    rest = np.inf
    followed = 0
    for exit in range(sectors.exits[sector]):
        label = first + exit
        if not labels.is_open[label]:
            continue
        prospect = labels.cost[label] + labels.guess[label]
        if prospect > limit:
            rest = min(rest, prospect)
            continue
        labels.is_open[label] = False
        followed += 1
        page = page_of_exit(sectors, sector, exit)
        other, node, distance = landing(chart, sector, beyond_exit(page, exit % LANES))
        there = visit_to(field, other)
        there = _begin_visit(chart, field, meter, other) if there == NONE else there
        if node != NONE:
            slowness = (
                slowness_in(sectors.layout[other])[node] * sectors.scale[other] / sectors.cell[other]
                if distance
                else 0.0
            )
            way_back = NONE if distance else exit_ways_in(page)[exit % LANES] ^ WAYS // 2
            _enter(chart, field, there, node, way_back, labels.cost[label] + distance * slowness, label)
    _queue(field, visit, rest)
    return followed


@routine
def cost_from(chart: Chart, field: Field, place: Place) -> tuple[float, int]:
    """The best way so far from a node to the source: its cost, and the exit to make for, or NONE for the source.

    The field came into the sector close by that exit, as every opening has exits both ways.
    """
    sectors = chart.sectors
    visit = visit_to(field, place.sector)
    if visit == NONE:
        return np.inf, NONE
    scale = sectors.scale[place.sector]
    best = np.inf
    chosen = NONE
    if visit == 0:
        _learn_home(chart, field)
        best = scale * cost_in(code_of(field.home, place.node, 0))
    for exit in range(sectors.exits[place.sector]):
        page = page_of_exit(sectors, place.sector, exit)
        label = field.visits.first[visit] + exit
        within = cost_in(code_of(page, place.node, exit % LANES)) - 2 * exit_costs_in(page)[exit % LANES]
        total = field.labels.cost[label] + scale * within
        if total < best and field.labels.parent[label] != NONE:
            best = total
            chosen = label
    return best, chosen


@inline
def _learn_home(chart: Chart, field: Field) -> None:
    if not field.tally.knows_home[0]:
        sector = field.visits.sector[0]
        exit_nodes_in(field.home)[0] = field.tally.source_node[0]
        exit_costs_in(field.home)[0] = _AT_THE_SOURCE
        price_links(chart, sector)
        sweep(chart, field.home, 1)
        field.tally.knows_home[0] = True
