"""Choosing a sector's exits: a few of the links that leave it, such that no opening is left without one."""

from typing import Any

import numpy as np

from ..compiled import Floats32, Ints32, inline, routine
from .chart import WAYS, WINDOW, Bounds, is_own, stride
from .pages import MOST_EXITS, links_in, slowness_in

_APART = 8  # cells
_APART_IF_UNEVEN = 4  # on bare ground; a step aside costs more where it is slow, and smoothing makes up for less
_DIAGONAL_SAVES = (2**0.5 - 1) / 2
_WORTH_AN_EXIT = 1.0  # cells of bare ground


@routine
def choose_exits(layout: int, bounds: Bounds, speeds: Floats32, is_uneven: bool, chosen: Ints32) -> int:
    """Lists each as its node times WAYS, plus its way. Returns how many."""
    count = _choose(layout, bounds, speeds, is_uneven, chosen)
    return count if count <= MOST_EXITS else min(_choose(layout, bounds, speeds, False, chosen), MOST_EXITS)


@routine
def _choose(layout: int, bounds: Bounds, speeds: Floats32, is_uneven: bool, chosen: Ints32) -> int:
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
            count = _add_diagonals(layout, bounds, node, way, is_uneven, chosen, count)
            if not _has_link(layout, node, way):
                start = place + 1
            elif place == nodes - 1 or not _goes_on(layout, speeds, node, way, along):
                count = _add_opening(
                    layout, first + start * stride(along), place + 1 - start, way, is_uneven, chosen, count
                )
                start = place + 1
    return count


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
def _add_opening(layout: int, first: int, width: int, way: int, is_uneven: bool, chosen: Ints32, count: int) -> int:
    """An exit in each stretch of it: the cheapest, and of those the nearest to the middle."""
    step = stride(2 if way % 4 == 0 else 0)
    slowness = slowness_in(layout)
    if is_uneven:  # at both ends too, as quick ways hug the edges of slow ground
        apart = max(int(_APART_IF_UNEVEN / max(slowness[first], slowness[first + stride(way)], 1.0)), 1)
        gaps = (width + apart - 2) // apart
        for place in range(gaps + 1):
            chosen[count + place] = (first + (width - 1) * place // max(gaps, 1) * step) * WAYS + way
        return count + gaps + 1
    stretches = (width + _APART - 1) // _APART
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
    layout: int, bounds: Bounds, node: int, way: int, is_uneven: bool, chosen: Ints32, count: int
) -> int:
    """Those for which two straight links will not do."""
    slowness = slowness_in(layout)
    for diagonal in (way + 1, (way - 1) % WAYS):
        other_way = (2 * diagonal - way) % WAYS
        is_of_next_side = diagonal != way + 1 and not is_own(bounds, node + stride(other_way))
        if _has_link(layout, node, diagonal) and not is_of_next_side:
            between = min(_step_round(layout, node, way, other_way), _step_round(layout, node, other_way, way))
            loss = between - _DIAGONAL_SAVES * (slowness[node] + slowness[node + stride(diagonal)])
            if between == np.inf or (is_uneven and loss > _WORTH_AN_EXIT):
                chosen[count] = node * WAYS + diagonal
                count += 1
    return count


@inline
def _step_round(layout: int, node: int, first: int, second: int) -> Any:
    """The slowness of the node between two straight links; infinite if they are not there."""
    between = node + stride(first)
    return (
        slowness_in(layout)[between]
        if _has_link(layout, node, first) and _has_link(layout, between, second)
        else np.inf
    )
