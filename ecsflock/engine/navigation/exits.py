"""Choosing a sector's exits: a few of the links that leave it, such that no opening is left without one."""

from typing import Any

import numpy as np

from ..compiled import Floats32, Ints32, inline, routine
from .chart import WAYS, WINDOW, Bounds, is_own, stride
from .pages import MOST_EXITS, links_in, slowness_in


@routine
def choose_exits(layout: int, bounds: Bounds, speeds: Floats32, apart: int, chosen: Ints32) -> int:
    """Lists each as its node times WAYS, plus its way. Returns how many."""
    count = 0
    if bounds.left > bounds.right or bounds.bottom > bounds.top:
        return 0
    for way in range(0, WAYS, 2):
        is_upright = way % 4 == 0
        column = bounds.right if way == 0 else bounds.left
        row = bounds.top if way == 2 else bounds.bottom
        along = 2 if is_upright else 0
        nodes = 1 + (bounds.top - bounds.bottom if is_upright else bounds.right - bounds.left)
        first = row * WINDOW + column
        start = 0
        for place in range(nodes):
            node = first + place * stride(along)
            count = _add_diagonals(layout, bounds, speeds, node, way, chosen, count)
            if not _has_link(layout, node, way):
                start = place + 1
            elif place == nodes - 1 or not _goes_on(layout, speeds, node, way, along):
                count = _add_opening(
                    layout, first + start * stride(along), place + 1 - start, way, apart, chosen, count
                )
                start = place + 1
    return min(count, MOST_EXITS)


@inline
def _has_link(layout: int, node: int, way: int) -> Any:
    return links_in(layout)[node] >> way & 1 != 0


@inline
def _goes_on(layout: int, speeds: Floats32, node: int, way: int, along: int) -> Any:
    """Whether the next link of a side is of the same opening: joined to this one at both ends, and as fast."""
    beyond = node + stride(way)
    step = stride(along)
    is_joined = _has_link(layout, node, along) and _has_link(layout, beyond, along)
    is_alike = speeds[node] == speeds[node + step] and speeds[beyond] == speeds[beyond + step]
    return is_joined and is_alike and _has_link(layout, node + step, way)


@inline
def _add_opening(layout: int, first: int, width: int, way: int, apart: int, chosen: Ints32, count: int) -> int:
    """An exit in each stretch of it: the cheapest, and of those the nearest to the middle."""
    step = stride(2 if way % 4 == 0 else 0)
    slowness = slowness_in(layout)
    stretches = (width + apart - 1) // apart
    for stretch in range(stretches):
        start = width * stretch // stretches
        stop = width * (stretch + 1) // stretches
        best = np.inf
        for place in range(start, stop):
            node = first + place * step
            cost = (slowness[node] + slowness[node + stride(way)]) * (1 + 0.01 * abs(2 * place + 1 - start - stop))
            if cost < best:
                best = cost
                chosen[count] = node * WAYS + way
        count += 1
    return count


@inline
def _add_diagonals(
    layout: int, bounds: Bounds, speeds: Floats32, node: int, way: int, chosen: Ints32, count: int
) -> int:
    """Those for which two straight links will not do."""
    for diagonal in (way + 1, way + WAYS - 1 & WAYS - 1):
        other_way = 2 * diagonal - way & WAYS - 1
        is_at_corner = not is_own(bounds, node + stride(other_way))
        if _has_link(layout, node, diagonal) and not (is_at_corner and diagonal != way + 1):
            is_needed = not _can_step_round(layout, speeds, node, way, other_way)
            if is_needed and not _can_step_round(layout, speeds, node, other_way, way):
                chosen[count] = node * WAYS + diagonal
                count += 1
    return count


@inline
def _can_step_round(layout: int, speeds: Floats32, node: int, first: int, second: int) -> Any:
    between = node + stride(first)
    is_as_fast = speeds[between] >= min(speeds[node], speeds[between + stride(second)])
    return is_as_fast and _has_link(layout, node, first) and _has_link(layout, between, second)
