"""The memory that sectors are kept in. Pages never move, so a chart grows with no long pause for copying.

A sector has a layout page, which leads to a page for each eight of its exits.
"""

from typing import Any

import numpy as np

from ..compiled import LANES, Array, Vector, column_at, filled, inline, single
from .chart import FIRST_OWN, NODES, PAST_OWN, WAYS, Chart, ListTable, SectorTable, middle_of, stride

_HEADER = 64  # bytes: the next page's address; then each exit's node, way and cost
CODES = (PAST_OWN - FIRST_OWN) * LANES
PAGE = _HEADER + 2 * CODES + 32  # whole cache lines
MOST_EXITS = 96
MOST_PAGES = 1 + MOST_EXITS // LANES  # of a sector

# A code holds a cost in 13 bits, as a float32 does but with a shorter exponent and fraction; and a way in 3.
_DROPPED_BITS = 15
_LEAST_COST = (127 - 10) << 8
_NO_COST = 2**13 - 1


@inline
def next_page(page: int) -> Any:
    """A column of one."""
    return column_at(page, 1, np.int64(0))


@inline
def page_of_exit(sectors: SectorTable, sector: int, exit: int) -> int:
    page = int(sectors.exit_page[sector] if exit < LANES else sectors.second_exit_page[sector])
    for _ in range(1, exit // LANES):
        page = next_page(page)[0]
    return page


@inline
def slowness_in(layout: int) -> Any:
    """The time that a unit of distance takes at each node; 0 where the body does not fit."""
    return column_at(layout + _HEADER, NODES, np.float32(0))


@inline
def links_in(layout: int) -> Any:
    """A bit for each way that the body can go from each node."""
    return column_at(layout + _HEADER + 4 * NODES, NODES, np.uint8(0))


@inline
def offsets_in(layout: int, like: Vector) -> Any:
    """From the middle of each cell to its node, in cells."""
    return column_at(layout + _HEADER + 5 * NODES, NODES, single(like))


@inline
def exit_nodes_in(page: int) -> Any:
    return column_at(page + 8, LANES, np.int16(0))


@inline
def exit_ways_in(page: int) -> Any:
    return column_at(page + 24, LANES, np.uint8(0))


@inline
def exit_costs_in(page: int) -> Any:
    """Of the one link that leaves the sector."""
    return column_at(page + 32, LANES, np.float32(0))


@inline
def codes_in(page: int) -> Any:
    return column_at(page + _HEADER, CODES, np.uint16(0))


@inline
def code_of(page: int, node: int, lane: int) -> int:
    """The cost from a node to just beyond an exit, and the way to set off."""
    return int(codes_in(page)[(node - FIRST_OWN) * LANES + lane])


@inline
def encoded(cost: Any, way: Any) -> Any:
    bits = np.float32(cost).view(np.int32)
    rounded = ((bits + (1 << (_DROPPED_BITS - 1))) >> _DROPPED_BITS) - _LEAST_COST
    return (min(max(rounded, 0), _NO_COST - 1) + (cost == np.inf)) * WAYS + np.int32(way)


@inline
def cost_in(code: int) -> Any:
    cost = np.int32(((code >> 3) + _LEAST_COST) << _DROPPED_BITS).view(np.float32)
    return np.float64(cost) if code >> 3 != _NO_COST else np.inf


@inline
def beyond_exit(page: int, lane: int) -> int:
    """The node of the window that it leads to."""
    return int(exit_nodes_in(page)[lane]) + stride(exit_ways_in(page)[lane])


@inline
def point_of(sectors: SectorTable, sector: int, node: int) -> Vector:
    middle = middle_of(sectors, sector, node)
    return middle + offsets_in(sectors.layout[sector], middle)[node] * filled(middle, sectors.cell[sector])


@inline
def take_page(chart: Chart) -> int:
    spare = chart.spare_pages.item
    page = int(spare[spare[0]])
    spare[0] -= 1
    next_page(page)[0] = 0
    return page


@inline
def give_back(chart: Chart, page: int) -> None:
    """With all that it leads to."""
    spare = chart.spare_pages.item
    while page:
        spare[0] += 1
        spare[spare[0]] = page
        page = next_page(page)[0]


class PagePool:
    _SLAB = 2048  # pages: enough for the system to map them in large blocks

    def __init__(self) -> None:
        self.spare = ListTable(2, 1)
        self._slabs: list[Array] = []

    def have(self, count: int) -> None:
        """Make sure that so many pages are spare."""
        spare = self.spare
        while (held := int(spare.item[0])) < count:
            slab = np.empty((self._SLAB + 1) * PAGE, np.uint8)
            self._slabs.append(slab)
            spare.resize(1 + len(self._slabs) * self._SLAB)
            fresh = (slab.ctypes.data // _HEADER + 1) * _HEADER + PAGE * np.arange(self._SLAB)[::-1]
            spare.item[1 : 1 + held + self._SLAB] = np.append(fresh, spare.item[1 : 1 + held])  # used ones go first
            spare.item[0] += self._SLAB
