"""How large the sector at a place is: as large as it can be without being rough."""

import math
from typing import Any

from ..compiled import Vector, greater, inline, least, length, lesser, rounded, routine, vector
from ..ground.capsules import from_spine
from ..ground.index import box_of, gather_near, listed, new_list
from ..ground.pieces import Form, is_capsule, speed_of
from .chart import MARGIN, SIDE, Chart, Frame, Texture, cell_at_level

_ALIGNED = 1e-6  # of the least cell


@inline
def surround_of(frame: Frame, level: int, x: int, y: int) -> tuple[Vector, float]:
    """The middle and the half side of the square within which the ground decides a sector's texture."""
    cell = cell_at_level(frame, level)
    middle = frame.origin + (vector(frame.origin, (x, y, 0)) + 0.5) * (SIDE * cell)
    return middle, (SIDE / 2 + MARGIN) * cell + frame.reach


@inline
def overlap(low: Vector, high: Vector, other_low: Vector, other_high: Vector) -> Any:
    return least(lesser(high, other_high) - greater(low, other_low)) >= 0


@inline
def _is_whole(frame: Frame, offset: Vector, cell: float) -> Any:
    return length(offset - rounded(offset / cell) * cell) < _ALIGNED * frame.cell


@routine
def texture_of(chart: Chart, level: int, x: int, y: int) -> Texture:
    """If a sector is not rough, nor are its quarters."""
    ground = chart.ground
    frame = chart.frame
    pieces = ground.pieces
    cell = cell_at_level(frame, level)
    middle, half = surround_of(frame, level, x, y)
    texture = Texture.EVEN
    found = new_list()
    count = gather_near(ground, middle, half, found)
    for index in range(abs(count)):
        piece = listed(found, count, index)
        low, high = box_of(ground, piece)
        if not overlap(low, high, middle - half, middle + half) or speed_of(ground, chart.mover, piece) < 0:
            continue
        if is_capsule(pieces, piece):
            if abs(length(from_spine(pieces, piece, middle)) - pieces.radius[piece]) < math.sqrt(2.0) * half:
                return Texture.ROUGH
        elif pieces.form[piece] == Form.TILES:
            tile = vector(low, (pieces.radius[piece], 0, 0))
            if tile[0] < 0.75 * cell or not (
                _is_whole(frame, tile, cell) and _is_whole(frame, low - frame.origin, cell)
            ):
                return Texture.ROUGH
            texture = Texture.TILED
    if texture == Texture.TILED:  # the world's edge must not cut through cells
        square = middle - (SIDE / 2 + MARGIN) * cell, middle + (SIDE / 2 + MARGIN) * cell
        for edge in (greater(frame.low, square[0]), lesser(frame.high, square[1])):
            texture = texture if _is_whole(frame, edge - frame.origin, cell) else Texture.ROUGH
    return texture


@inline
def level_at(chart: Chart, x: int, y: int, guess: int) -> tuple[int, Texture]:
    """`x` and `y` number a sector of level 0. A good guess only saves time."""
    level = min(guess, chart.frame.top_level)
    texture = texture_of(chart, level, x >> level, y >> level)
    may_rise = texture != Texture.ROUGH
    while texture == Texture.ROUGH and level:
        level -= 1
        texture = texture_of(chart, level, x >> level, y >> level)
    while may_rise and level < chart.frame.top_level:
        above = texture_of(chart, level + 1, x >> (level + 1), y >> (level + 1))
        if above == Texture.ROUGH:
            break
        level += 1
        texture = above
    is_cramped = cell_at_level(chart.frame, level) < 2 * chart.mover.radius
    return level, Texture.ROUGH if texture == Texture.TILED and is_cramped else texture
