"""Laying out a sector: its nodes, their slowness, and the links between them."""

import math
from typing import Any

import numpy as np

from ..compiled import Floats32, Vector, direction, inline, length, on_stack, routine, single, vector
from ..ground.index import gather_near, new_list
from ..ground.pieces import is_even
from ..ground.points import clearance, piece_among, speed_at
from ..spatial.space import inside
from .chart import FLANK, NODES, WINDOW, Chart, Texture, column_and_row, middle_of, stride
from .nodes import is_linked, is_plainly_linked, node_in, time_between
from .pages import links_in, offsets_in, point_of, slowness_in

_EAST, _NORTH_EAST, _NORTH, _NORTH_WEST = range(4)
_SLACK = 1e-6  # of a cell
_SHORTEST = 0.1  # likewise
_SQUEEZE = 0.3  # so that half the width that a formation would like costs about half as much again
_FLANKS = 8
# About how many questions to the ground it takes:
_QUESTIONS_FOR_A_NODE, _QUESTIONS_BY_A_WALL = 2, 5
_QUESTIONS_FOR_A_LINK = 6  # that is not plainly open
_QUESTIONS_TO_PRICE = 16  # a node's links, on uneven ground


@routine
def lay_out(chart: Chart, sector: int, speeds: Floats32) -> int:
    """Fills its layout page, and `speeds`. Returns how many questions it had to put to the ground."""
    sectors = chart.sectors
    ground = chart.ground
    layout = sectors.layout[sector]
    cell = sectors.cell[sector]
    corner = sectors.corner[sector]
    is_rough = sectors.texture[sector] == Texture.ROUGH
    rooms = on_stack(0.0)
    found = new_list()
    count = 0 if is_rough else gather_near(ground, corner + cell * (WINDOW - 1) / 2, cell * WINDOW / 2, found)
    questions = 0
    for node in range(NODES):
        middle = middle_of(sectors, sector, node)
        point = inside(ground.space, middle, 0.0)
        if not _is_in_world(chart, middle, cell):
            speeds[node] = 0
        elif is_rough:
            point, rooms[node], speeds[node] = node_in(ground, chart.mover, middle)
            questions += _QUESTIONS_FOR_A_NODE if rooms[node] > 2 * chart.mover.radius else _QUESTIONS_BY_A_WALL
        else:
            speeds[node] = piece_among(ground, chart.mover, point, found, count)[1]
        offsets_in(layout, corner)[node] = (point - middle) * (1 / cell)
        slowness_in(layout)[node] = 1 / speeds[node] if speeds[node] else 0.0
        links_in(layout)[node] = 0
        if chart.berth and speeds[node] and sectors.texture[sector] != Texture.EVEN:
            if chart.frame.fastest:
                slowness_in(layout)[node] = 1 / _slowest_round(chart, point, speeds[node])
                questions += _FLANKS // 2
            slowness_in(layout)[node] *= _crowding(chart, clearance(ground, chart.mover, point, chart.berth)[0])
            questions += 1 + int(min(chart.berth / cell, 16.0) ** 2 / 4)
    if is_rough:
        pricing = _QUESTIONS_TO_PRICE * NODES if has_hidden_ground(chart, sector) else 0
        return questions + _link_rough(chart, sector, rooms) + pricing
    _link_plain(layout)
    return questions


@inline
def _is_in_world(chart: Chart, middle: Any, cell: float) -> Any:
    """Whether any of a cell is. Beyond a wrapped edge the world goes on."""
    half = (0.5 - _SLACK) * cell
    low = chart.frame.low - half
    high = chart.frame.high + half
    return chart.ground.space.wraps or (low[0] < middle[0] < high[0] and low[1] < middle[1] < high[1])


@routine
def _slowest_round(chart: Chart, point: Vector, speed: float) -> float:
    """A formation goes at the pace of its member on the slowest ground."""
    slowest = float(speed)
    for flank in range(_FLANKS):
        there = speed_at(
            chart.ground, chart.mover, point + direction(point, flank * math.tau / _FLANKS) * (FLANK * chart.berth)
        )
        slowest = min(slowest, there if there else slowest)
    return slowest


@inline
def _crowding(chart: Chart, room: float) -> Any:
    """A pinch is short, but all of a formation must file through it."""
    squeeze = chart.berth / max(room, chart.mover.radius) - 1
    return 1 + _SQUEEZE * squeeze * (squeeze + 0.5)


@inline
def _link(layout: int, node: int, way: int, is_open: Any) -> None:
    links = links_in(layout)
    links[node] |= is_open << way
    links[node + stride(way)] |= is_open << (way + 4)


@inline
def _link_plain(layout: int) -> None:
    """A body goes between open cells, and cuts no corner of a closed one."""
    slowness = slowness_in(layout)
    for node in range(NODES - 1):
        column, row = column_and_row(node)
        here = slowness[node] > 0
        east = column < WINDOW - 1 and slowness[node + 1] > 0
        _link(layout, node, _EAST, here & east)
        if row < WINDOW - 1:
            north = slowness[node + WINDOW] > 0
            _link(layout, node, _NORTH, here & north)
            if here & east & north and slowness[node + WINDOW + 1] > 0:
                _link(layout, node, _NORTH_EAST, True)
                _link(layout, node + 1, _NORTH_WEST, True)


@inline
def _link_rough(chart: Chart, sector: int, rooms: Any) -> int:
    layout = chart.sectors.layout[sector]
    slowness = slowness_in(layout)
    questions = 0
    for node in range(NODES):
        column = column_and_row(node)[0]
        here = point_of(chart.sectors, sector, node)
        for way in range(4 if slowness[node] else 0):
            other = node + stride(way)
            if other < NODES and abs(column_and_row(other)[0] - column) <= 1 and slowness[other]:
                there = point_of(chart.sectors, sector, other)
                is_open = is_plainly_linked(chart.mover, here, rooms[node], there, rooms[other])
                questions += 0 if is_open else _QUESTIONS_FOR_A_LINK
                _link(layout, node, way, is_open or is_linked(chart.ground, chart.mover, here, there))
    return questions


@inline
def has_hidden_ground(chart: Chart, sector: int) -> Any:
    """Whether slow ground may lie between two nodes that are on none."""
    return chart.sectors.texture[sector] == Texture.ROUGH and not is_even(chart.ground, chart.mover)


@inline
def link_cost(chart: Chart, sector: int, node: int, way: int) -> Any:
    """In cells. Never nothing, though two nodes may be at one point."""
    sectors = chart.sectors
    other = node + stride(way)
    like = single(chart.frame.origin)
    offsets = offsets_in(sectors.layout[sector], like)
    column, row = column_and_row(node)
    other_column, other_row = column_and_row(other)
    move = vector(like, (other_column - column, other_row - row, 0)) + offsets[other] - offsets[node]
    slowness = slowness_in(sectors.layout[sector])
    cost = max(length(move), np.float32(_SHORTEST)) * np.float32(0.5) * (slowness[node] + slowness[other])
    if has_hidden_ground(chart, sector):
        taken = time_between(
            chart.ground, chart.mover, point_of(sectors, sector, node), point_of(sectors, sector, other)
        )
        return max(cost, np.float32(taken / sectors.cell[sector]))
    return cost
