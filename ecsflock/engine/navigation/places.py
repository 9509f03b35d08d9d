"""Getting onto a chart: from a point to a node, and from an exit to a node of the next sector."""

import numpy as np

from ..compiled import LANES, Vector, inline, length, prefetch, routine, vector
from ..ground.lines import free_run
from ..spatial.space import shortest, wrapped
from .chart import (
    FIRST_OWN,
    NONE,
    SIDE,
    WINDOW,
    Chart,
    Place,
    Texture,
    bounds_of,
    column_and_row,
    is_own,
    middle_of,
    node_under,
)
from .meter import Meter, pay_for
from .pages import codes_in, next_page, point_of, slowness_in
from .sectors import find, sector_at

_SQUEEZED = 0.9  # of its radius: a body that others press on a wall can still get to a node
_AROUND = 2  # cells


@routine
def _distance_to(chart: Chart, sector: int, node: int, point: Vector, most: float, must_look: bool) -> float:
    """Infinite if there is no node there, if it is as far as `most`, or if the way is blocked."""
    sectors = chart.sectors
    move = shortest(chart.ground.space, point_of(sectors, sector, node) - point)
    if not slowness_in(sectors.layout[sector])[node] or length(move) >= most:
        return np.inf
    must_look |= sectors.texture[sector] == Texture.ROUGH
    is_blocked = must_look and free_run(chart.ground, chart.mover, point, move, _SQUEEZED * chart.mover.radius) < 1
    return np.inf if is_blocked else float(length(move))


@routine
def place_at(chart: Chart, meter: Meter, point: Vector) -> Place:
    """The node of the point's cell, or else the nearest that a body there can go straight to."""
    space = chart.ground.space
    point = wrapped(space, point)
    sector = sector_at(chart, point, 0)
    pay_for(meter, chart.sectors, sector)
    node = node_under(chart, sector, point)
    if _distance_to(chart, sector, node, point, np.inf, False) < np.inf:
        return Place(sector, node)
    best = Place(NONE, 0)
    least = np.inf
    cell = chart.sectors.cell[sector]
    for x in range(-_AROUND, _AROUND + 1):
        for y in range(-_AROUND, _AROUND + 1):
            probe = wrapped(space, point + vector(point, (x, y, 0)) * cell)
            sector = sector_at(chart, probe, 0)
            pay_for(meter, chart.sectors, sector)
            node = node_under(chart, sector, probe)
            distance = _distance_to(chart, sector, node, point, least, True)
            if distance < least:
                best = Place(sector, node)
                least = distance
    return best


@inline
def _next_door(chart: Chart, sector: int, beyond: int) -> Place:
    """A node at the rim of a window, as a built neighbor of the same level numbers it."""
    sectors = chart.sectors
    column, row = column_and_row(beyond)
    east = (column - 1) >> 4
    north = (row - 1) >> 4
    other = find(chart, sectors.level[sector], sectors.x[sector] + east, sectors.y[sector] + north)
    return Place(NONE if chart.ground.space.wraps else other, beyond - SIDE * (east + WINDOW * north))


@inline
def fetch_landing(chart: Chart, sector: int, beyond: int) -> None:
    """Have the CPU fetch the costs from there, which are seldom in its cache."""
    other, node = _next_door(chart, sector, beyond)
    if other != NONE and chart.sectors.exits[other]:
        page = chart.sectors.exit_page[other]
        prefetch(next_page(page), 0)
        prefetch(codes_in(page), (node - FIRST_OWN) * LANES)
        if chart.sectors.second_exit_page[other]:
            prefetch(next_page(chart.sectors.second_exit_page[other]), 0)
            prefetch(codes_in(chart.sectors.second_exit_page[other]), (node - FIRST_OWN) * LANES)


@inline
def landing(chart: Chart, sector: int, beyond: int) -> tuple[int, int, float]:
    """Where a node at the rim of a window lies: a sector, a node of that or NONE, and the distance between the two."""
    sectors = chart.sectors
    other, node = _next_door(chart, sector, beyond)
    if other != NONE and sectors.texture[other] == sectors.texture[sector]:
        return other, node, 0.0
    return _landing_anywhere(chart, sector, beyond)


@routine
def _landing_anywhere(chart: Chart, sector: int, beyond: int) -> tuple[int, int, float]:
    """The neighbor may be unbuilt, of another level, or across a wrapped edge."""
    sectors = chart.sectors
    space = chart.ground.space
    middle = middle_of(sectors, sector, beyond)
    point = wrapped(space, point_of(sectors, sector, beyond))
    other = sector_at(chart, wrapped(space, middle), sectors.level[sector])
    under = node_under(chart, other, wrapped(space, middle))
    is_twin = sectors.level[other] == sectors.level[sector] and length(wrapped(space, middle) - middle) == 0
    if is_twin and (sectors.texture[other] == sectors.texture[sector] or slowness_in(sectors.layout[other])[under]):
        return other, under, 0.0
    best = under
    least = _distance_to(chart, other, under, point, np.inf, False)
    for around in range(9 if least == np.inf else 0):
        node = under + (around // 3 - 1) * WINDOW + around % 3 - 1
        distance = (
            _distance_to(chart, other, node, point, least, True) if is_own(bounds_of(chart, other), node) else np.inf
        )
        if distance < least:
            best = node
            least = distance
    return other, best if least < np.inf else NONE, least
