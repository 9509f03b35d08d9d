"""Where to go when there is no way to the goal: the nearest place to it that can be reached."""

import math
from typing import Any

import numpy as np

from ..compiled import Vector, inline, length, routine
from ..ground.lines import free_run
from ..ground.pieces import singling
from ..ground.points import clearance
from ..spatial.space import inside, shortest
from .chart import FIRST_OWN, PAST_OWN, SIDE, Chart, Place, bounds_of, is_own
from .field import Field, cost_from
from .heap import pop, push
from .pages import point_of, slowness_in

_HALF_DIAGONAL = SIDE / math.sqrt(2.0)
_ROUND_AN_OBSTACLE = 2 * SIDE  # cells: how much farther another side of it is looked for
_CLEAR_OF_WALLS = 1.05  # radii


@routine
def gap_to_goal(chart: Chart, point: Vector, goal: Vector, obstacle: int) -> float:
    """If the goal is on an obstacle's edge, any of that edge will do."""
    gap = length(shortest(chart.ground.space, goal - point))
    return float(clearance(chart.ground, singling(chart.mover, obstacle), point, gap)[0] if obstacle else gap)


@inline
def nearer(chart: Chart, point: Vector, goal: Vector) -> Any:
    """As far as a body can go straight towards a goal."""
    move = shortest(chart.ground.space, inside(chart.ground.space, goal, 0.0) - point)
    return point + move * free_run(chart.ground, chart.mover, point, move, _CLEAR_OF_WALLS * chart.mover.radius)


@routine
def nearest_reached(chart: Chart, field: Field, goal: Vector, obstacle: int) -> tuple[Place, int]:
    """Of a field that has come to its end. Also returns how many nodes it looked at."""
    sectors = chart.sectors
    best = Place(int(field.visits.sector[0]), int(field.tally.source_node[0]))
    least = gap_to_goal(chart, point_of(sectors, best.sector, best.node), goal, obstacle)
    looked_at = 0
    heap = field.heap  # which the search has emptied
    queued = 0
    for visit in range(field.tally.visits[0]):
        sector = field.visits.sector[visit]
        middle = sectors.corner[sector] + sectors.cell[sector] * (SIDE + 1) / 2
        push(
            heap,
            queued,
            length(shortest(chart.ground.space, goal - middle)) - sectors.cell[sector] * _HALF_DIAGONAL,
            visit,
        )
        queued += 1
    extent = _ROUND_AN_OBSTACLE * chart.frame.cell if obstacle else 0.0
    while queued and heap.key[0] < least + extent:
        sector = int(field.visits.sector[heap.item[0]])
        pop(heap, queued)
        queued -= 1
        looked_at += SIDE * SIDE
        for node in range(FIRST_OWN, PAST_OWN):
            if slowness_in(sectors.layout[sector])[node] and is_own(bounds_of(chart, sector), node):
                gap = gap_to_goal(chart, point_of(sectors, sector, node), goal, obstacle)
                if gap < least and cost_from(chart, field, Place(sector, node))[0] < np.inf:
                    best = Place(sector, node)
                    least = gap
    return best, looked_at + field.tally.visits[0]
