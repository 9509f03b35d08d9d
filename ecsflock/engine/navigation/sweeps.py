"""The cost and the way from every node of a sector to each of its exits, for eight exits at once."""

import numpy as np

from ..compiled import LANES, address_of, anywhere, column_at, greater, lesser, on_stack, put, routine, spread
from .chart import FIRST_OWN, NODES, PAST_OWN, WINDOW, Chart, bounds_of
from .layout import link_cost
from .pages import CODES, codes_in, encoded, exit_costs_in, exit_nodes_in, links_in


@routine
def price_links(chart: Chart, sector: int) -> None:
    """Fills `chart.link_costs`, for `sweep`. Links that leave the sector are left out."""
    table = chart.link_costs
    links = links_in(chart.sectors.layout[sector])
    bounds = bounds_of(chart, sector)
    for node in range(NODES):
        table.east[node] = table.north_east[node] = table.north[node] = table.north_west[node] = np.inf
    for way, costs in enumerate((table.east, table.north_east, table.north, table.north_west)):
        for row in range(bounds.bottom, bounds.top + (way == 0)):
            for node in range(row * WINDOW + bounds.left + (way == 3), row * WINDOW + bounds.right + (way > 1)):
                costs[node] = link_cost(chart, sector, node, way) if links[node] >> way & 1 else np.inf


@routine
def sweep(chart: Chart, page: int, exits: int) -> int:
    """Fills the codes of a page whose exits are known. Returns the number of passes that it took."""
    east, north_east = chart.link_costs.east, chart.link_costs.north_east
    north, north_west = chart.link_costs.north, chart.link_costs.north_west
    costs = on_stack(spread(0.0))
    for node in range(NODES):
        costs[node] = spread(np.inf)
    for lane in range(exits):
        node = exit_nodes_in(page)[lane]
        costs[node] = put(costs[node], lane, exit_costs_in(page)[lane])

    passes = 0
    has_changed = True
    while has_changed:  # up the rows and down again, until nothing is gained
        gained = last = spread(0.0)
        if passes % 2 == 0:
            for node in range(FIRST_OWN, PAST_OWN):
                below = node - WINDOW
                best = lesser(costs[below - 1] + north_east[below - 1], costs[below + 1] + north_west[below + 1])
                best = lesser(lesser(best, costs[below] + north[below]), costs[node])
                last = lesser(best, last + east[node - 1])
                gained = gained + (last < costs[node])
                costs[node] = last
        else:
            for node in range(PAST_OWN - 1, FIRST_OWN - 1, -1):
                above = node + WINDOW
                best = lesser(costs[above + 1] + north_east[node], costs[above - 1] + north_west[node])
                best = lesser(lesser(best, costs[above] + north[node]), costs[node])
                last = lesser(best, last + east[node])
                gained = gained + (last < costs[node])
                costs[node] = last
        passes += 1
        has_changed = passes == 1 or anywhere(gained > 0.0)

    ways = on_stack(spread(0.0))
    for node in range(FIRST_OWN, PAST_OWN):
        own = costs[node]
        way = 1.0 * (own == costs[node + WINDOW + 1] + north_east[node])
        way = greater(way, 2.0 * (own == costs[node + WINDOW] + north[node]))
        way = greater(way, 3.0 * (own == costs[node + WINDOW - 1] + north_west[node]))
        way = greater(way, 4.0 * (own == costs[node - 1] + east[node - 1]))
        way = greater(way, 5.0 * (own == costs[node - WINDOW - 1] + north_east[node - WINDOW - 1]))
        way = greater(way, 6.0 * (own == costs[node - WINDOW] + north[node - WINDOW]))
        ways[node] = greater(way, 7.0 * (own == costs[node - WINDOW + 1] + north_west[node - WINDOW + 1]))

    skipped = 4 * LANES * FIRST_OWN  # bytes
    each_cost = column_at(address_of(costs) + skipped, CODES, np.float32(0))
    each_way = column_at(address_of(ways) + skipped, CODES, np.float32(0))
    codes = codes_in(page)
    for index in range(CODES):
        codes[index] = encoded(each_cost[index], each_way[index])
    return passes
