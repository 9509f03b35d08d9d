"""Finding the sector at a place, building it if need be, and forgetting those that a change has touched."""

from typing import Any

import numpy as np

from ..compiled import (
    LANES,
    Floats,
    Vector,
    Vectors,
    greater,
    hashed,
    inline,
    lesser,
    on_stack,
    plane_kernel,
    routine,
    vector,
)
from .chart import NODES, NONE, SIDE, WAYS, Chart, Texture, bounds_of, cell_at_level, sector_numbers
from .exits import choose_exits
from .layout import lay_out, link_cost
from .levels import level_at
from .meter import PAGE_WORK, PASS_WORK, QUESTION_WORK, SECTOR_WORK, Meter, pay_for, touched
from .pages import (
    MOST_EXITS,
    MOST_PAGES,
    exit_costs_in,
    exit_nodes_in,
    exit_ways_in,
    give_back,
    next_page,
    offsets_in,
    slowness_in,
    take_page,
)
from .sweeps import price_links, sweep

SPARE_SECTORS = MOST_EXITS + 32  # that any one piece of work may need
PREPARING_WORK = 25_000_000  # at the most; enough for the largest tile map
SPARE_PAGES = SPARE_SECTORS * MOST_PAGES


@inline
def has_spares(chart: Chart) -> Any:
    return chart.stock.spares[0] >= SPARE_SECTORS and chart.spare_pages.item[0] >= SPARE_PAGES


@inline
def _bucket(chart: Chart, level: int, x: int, y: int) -> int:
    return hashed(x, y, level, len(chart.buckets))


@inline
def find(chart: Chart, level: int, x: int, y: int) -> int:
    """NONE unless it has been built."""
    sectors = chart.sectors
    sector = int(chart.buckets.item[_bucket(chart, level, x, y)])
    while sector != NONE and (sectors.x[sector] != x or sectors.y[sector] != y or sectors.level[sector] != level):
        sector = sectors.next[sector]
    return sector


@routine
def sector_at(chart: Chart, point: Vector, likely_level: int) -> int:
    """The point is taken to be just inside the world."""
    frame = chart.frame
    x, y = sector_numbers(frame, lesser(greater(point, frame.low + 1e-3 * frame.cell), frame.high - 1e-3 * frame.cell))
    levels = chart.stock.levels[0]
    level = 0
    while levels >> level:
        built = find(chart, level, x >> level, y >> level) if levels >> level & 1 else NONE
        if built != NONE:
            return built
        level += 1
    level, texture = level_at(chart, x, y, likely_level)
    sector = _enter(chart, level, x >> level, y >> level)
    chart.sectors.texture[sector] = texture
    _build(chart, sector)
    page = chart.sectors.exit_page[sector] = next_page(chart.sectors.layout[sector])[0]
    chart.sectors.second_exit_page[sector] = next_page(page)[0] if page else 0
    return sector


@inline
def _enter(chart: Chart, level: int, x: int, y: int) -> int:
    sectors = chart.sectors
    stock = chart.stock
    sector = int(stock.first_spare[0])
    stock.first_spare[0] = sectors.next[sector]
    stock.spares[0] -= 1
    stock.levels[0] |= 1 << level
    sectors.level[sector] = level
    sectors.x[sector] = x
    sectors.y[sector] = y
    sectors.cell[sector] = cell = cell_at_level(chart.frame, level)
    sectors.corner[sector] = chart.frame.origin + (vector(chart.frame.origin, (x, y, 0)) * SIDE - 0.5) * cell
    _list(chart, sector)
    return sector


@inline
def _list(chart: Chart, sector: int) -> None:
    sectors = chart.sectors
    bucket = _bucket(chart, sectors.level[sector], sectors.x[sector], sectors.y[sector])
    sectors.next[sector] = chart.buckets.item[bucket]
    chart.buckets.item[bucket] = sector


@routine
def _build(chart: Chart, sector: int) -> None:
    sectors = chart.sectors
    stock = chart.stock
    sectors.layout[sector] = layout = take_page(chart)
    sectors.scale[sector] = sectors.cell[sector]
    speeds = on_stack(np.float32(0))
    sectors.work[sector] = SECTOR_WORK + QUESTION_WORK * lay_out(chart, sector, speeds)
    is_even = _is_open_and_even(chart, sector)
    if is_even:
        sectors.scale[sector] *= slowness_in(layout)[0]
        if stock.even_layout[0]:
            give_back(chart, layout)
            sectors.layout[sector] = stock.even_layout[0]
            sectors.exits[sector] = stock.even_exits[0]
            return
        for node in range(NODES):
            slowness_in(layout)[node] = 1

    bounds = bounds_of(chart, sector)
    chosen = on_stack(np.int32(0))
    sectors.exits[sector] = exits = choose_exits(
        layout, bounds, speeds, chart.frame.fastest > 0 and not chart.berth, chosen
    )
    if exits:
        price_links(chart, sector)
    page = layout
    for first in range(0, exits, LANES):
        next_page(page)[0] = take_page(chart)
        page = next_page(page)[0]
        lanes = min(LANES, exits - first)
        for lane in range(lanes):
            exit_nodes_in(page)[lane] = node = chosen[first + lane] // WAYS
            exit_ways_in(page)[lane] = way = chosen[first + lane] % WAYS
            exit_costs_in(page)[lane] = link_cost(chart, sector, node, way)
        passes = sweep(chart, page, lanes)
        sectors.work[sector] += 0 if is_even else PAGE_WORK + PASS_WORK * passes
    if is_even:
        stock.even_layout[0] = layout
        stock.even_exits[0] = exits


@inline
def _is_open_and_even(chart: Chart, sector: int) -> Any:
    layout = chart.sectors.layout[sector]
    bounds = bounds_of(chart, sector)
    slowness = slowness_in(layout)
    is_even = chart.sectors.texture[sector] != Texture.ROUGH and slowness[0] > 0
    for node in range(NODES if is_even else 0):
        offset = offsets_in(layout, chart.frame.origin)[node]
        is_even &= (slowness[node] == slowness[0]) & (offset[0] == 0) & (offset[1] == 0)
    return is_even and bounds.right - bounds.left == bounds.top - bounds.bottom == SIDE - 1


@inline
def _drop(chart: Chart, sector: int) -> None:
    sectors = chart.sectors
    stock = chart.stock
    bucket = _bucket(chart, sectors.level[sector], sectors.x[sector], sectors.y[sector])
    before = chart.buckets.item[bucket]
    if before == sector:
        chart.buckets.item[bucket] = sectors.next[sector]
    else:
        while sectors.next[before] != sector:
            before = sectors.next[before]
        sectors.next[before] = sectors.next[sector]
    if sectors.layout[sector] != stock.even_layout[0]:
        give_back(chart, sectors.layout[sector])
    sectors.level[sector] = NONE
    sectors.next[sector] = stock.first_spare[0]
    stock.first_spare[0] = sector
    stock.spares[0] += 1


@plane_kernel
def forget(chart: Chart, lows: Vectors, highs: Vectors) -> None:
    """The ground has changed in these boxes."""
    sectors = chart.sectors
    for box in range(len(lows)):
        for level in range(chart.frame.top_level + 1):
            if not chart.stock.levels[0] >> level & 1:
                continue
            left, bottom, right, top = touched(chart.frame, level, lows[box], highs[box])
            if float(right - left) * float(top - bottom) > len(sectors):
                for sector in range(len(sectors)):
                    is_within = left <= sectors.x[sector] <= right and bottom <= sectors.y[sector] <= top
                    if is_within and sectors.level[sector] == level:
                        _drop(chart, sector)
                continue
            for x in range(left, right + 1):
                for y in range(bottom, top + 1):
                    sector = find(chart, level, x, y)
                    if sector != NONE:
                        _drop(chart, sector)


@plane_kernel
def discard(chart: Chart) -> None:
    """Give back all its pages."""
    for sector in range(len(chart.sectors)):
        if chart.sectors.level[sector] != NONE:
            _drop(chart, sector)
    give_back(chart, chart.stock.even_layout[0])


@plane_kernel
def list_anew(chart: Chart) -> None:
    """After its tables have grown."""
    stock = chart.stock
    stock.spares[0] = 0
    for bucket in range(len(chart.buckets)):
        chart.buckets.item[bucket] = NONE
    for sector in range(len(chart.sectors) - 1, -1, -1):
        if chart.sectors.level[sector] == NONE:
            chart.sectors.next[sector] = stock.first_spare[0]
            stock.first_spare[0] = sector
            stock.spares[0] += 1
        else:
            _list(chart, sector)


@plane_kernel
def prepare(chart: Chart, meter: Meter, low: Vector, high: Vector, cursor: Floats) -> bool:
    """Build the sectors of a box, row by row, while the meter lasts. Returns False if it ran out of spares.

    `cursor` holds the x and y that it has come to, the y of the next row, and the work so far.
    """
    sectors = chart.sectors
    level = 0
    while cursor[1] <= high[1] and cursor[3] < PREPARING_WORK and meter.left[0] > 0:
        if not has_spares(chart):
            return False
        sector = sector_at(chart, vector(low, (cursor[0], cursor[1], 0)), level)
        pay_for(meter, sectors, sector)
        meter.left[0] -= 1
        cursor[3] += sectors.work[sector]
        level = sectors.level[sector]
        beyond = sectors.corner[sector] + (SIDE + 0.5) * sectors.cell[sector] + 0.5 * chart.frame.cell
        cursor[0] = max(beyond[0], cursor[0] + chart.frame.cell)
        cursor[2] = min(cursor[2], max(beyond[1], cursor[1] + chart.frame.cell))
        if cursor[0] > high[0]:
            cursor[0] = low[0]
            cursor[1] = cursor[2]
            cursor[2] = high[1] + chart.frame.cell
    return True
