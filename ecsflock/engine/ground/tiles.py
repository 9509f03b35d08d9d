"""Tile maps. Kernels read the tiles themselves, so a map needs no preparing and a changed tile costs one byte."""

import math
from typing import Any

import numpy as np

from ..compiled import Vector, clamp, column_at, dot, filled, greater, inline, lesser, routine, vector
from .capsules import ball_entry
from .pieces import PieceTable


@inline
def is_set(pieces: PieceTable, piece: int, x: int, y: int) -> Any:
    columns, rows = pieces.width[piece], pieces.height[piece]
    tiles = column_at(pieces.data[piece], columns * rows, np.uint8(0))
    return 0 <= x < columns and 0 <= y < rows and tiles[y * columns + x] != 0


@inline
def _whole(tiles: float, count: int) -> int:
    """The tile that a distance in tiles falls in, or the one just off the map."""
    return int(clamp(tiles, -1.0, float(count)) + 1.0) - 1


@inline
def _in_tiles(pieces: PieceTable, piece: int, point: Vector) -> Vector:
    return (point - pieces.a[piece]) / pieces.radius[piece]


@inline
def is_on_tile(pieces: PieceTable, piece: int, point: Vector) -> Any:
    at = _in_tiles(pieces, piece, point)
    return is_set(pieces, piece, _whole(at[0], pieces.width[piece]), _whole(at[1], pieces.height[piece]))


@inline
def _spanned(low: float, high: float, count: int) -> Any:
    return range(max(_whole(low, count), 0), min(_whole(high, count) + 1, count))


@inline
def tiles_near(pieces: PieceTable, piece: int, point: Vector, reach: float) -> Any:
    """A range of columns, and one of rows."""
    low = _in_tiles(pieces, piece, point - reach)
    high = _in_tiles(pieces, piece, point + reach)
    return _spanned(low[0], high[0], pieces.width[piece]), _spanned(low[1], high[1], pieces.height[piece])


@inline
def from_tile(pieces: PieceTable, piece: int, x: int, y: int, point: Vector) -> Vector:
    """The offset to a point from the nearest point of a tile."""
    low = pieces.a[piece] + vector(point, (x, y, 0)) * pieces.radius[piece]
    return point - lesser(greater(point, low), low + pieces.radius[piece])


@inline
def is_exposed(pieces: PieceTable, piece: int, x: int, y: int, outward: Vector) -> Any:
    """Whether a tile shows that side, or that corner. The joints of a wall of tiles must not catch a body."""
    is_hidden_in_x = outward[0] != 0 and is_set(pieces, piece, x + (1 if outward[0] > 0 else -1), y)
    return not (is_hidden_in_x or (outward[1] != 0 and is_set(pieces, piece, x, y + (1 if outward[1] > 0 else -1))))


@routine
def from_tiles(pieces: PieceTable, piece: int, point: Vector, reach: float) -> Vector:
    """The offset to a point from the nearest set tile; longer than `reach` if there is none so near."""
    nearest = filled(point, reach)
    columns, rows = tiles_near(pieces, piece, point, reach)
    for y in rows:
        for x in columns:
            if is_set(pieces, piece, x, y):
                offset = from_tile(pieces, piece, x, y, point)
                nearest = offset if dot(offset, offset) < dot(nearest, nearest) else nearest
    return nearest


@inline
def _passage(start: float, way: float, low: float, high: float) -> Any:
    """When a point on one axis comes between two bounds, and when it leaves."""
    if way == 0:
        return (-np.inf, np.inf) if low <= start <= high else (np.inf, -np.inf)
    a, b = (low - start) / way, (high - start) / way
    return min(a, b), max(a, b)


@routine
def _tile_touch(pieces: PieceTable, piece: int, x: int, y: int, start: Vector, way: Vector, radius: float) -> Any:
    outward = from_tile(pieces, piece, x, y, start)
    if dot(outward, outward) > 0 and dot(outward, way) >= 0:
        return np.inf
    if 0 < dot(outward, outward) <= radius * radius:
        return 0.0 if is_exposed(pieces, piece, x, y, outward) else np.inf
    low = pieces.a[piece] + vector(start, (x, y, 0)) * pieces.radius[piece]
    high = low + pieces.radius[piece]
    x_in, x_out = _passage(start[0], way[0], low[0] - radius, high[0] + radius)
    y_in, y_out = _passage(start[1], way[1], low[1] - radius, high[1] + radius)
    entry = max(x_in, y_in, 0.0)
    if entry > min(x_out, y_out) or min(x_out, y_out) <= 0:
        return np.inf
    point = start + way * entry
    outward = from_tile(pieces, piece, x, y, point)
    if radius == 0 or outward[0] == 0 or outward[1] == 0:
        return entry
    corner = point - outward  # the body is round, and its box has come in by one
    entry = ball_entry(start - corner, way, radius)
    return entry if entry >= 0 else np.inf


@routine
def tiles_touch(pieces: PieceTable, piece: int, start: Vector, way: Vector, radius: float, most: float) -> Any:
    """How far a body can go before it touches, up to `most`. It looks along a strip, a line of tiles at a time."""
    at = _in_tiles(pieces, piece, start)
    width = pieces.width[piece]
    height = pieces.height[piece]
    tiles = column_at(pieces.data[piece], width * height, np.uint8(0))
    is_steep = abs(way[1]) > abs(way[0])
    along, across = (1, 0) if is_steep else (0, 1)
    lines, per_line = (height, width) if is_steep else (width, height)
    line_stride, stride = (np.int64(width), 1) if is_steep else (1, np.int64(width))
    slope = way[across] / way[along]
    onward = 1 if way[along] > 0 else -1
    reach = radius / pieces.radius[piece] + 1e-9
    half_strip = reach / abs(way[along]) + 0.5 * abs(slope)
    tiles_per_unit = way[along] / pieces.radius[piece]
    line = clamp(_whole(at[along] - onward * reach, lines), 0, lines - 1)
    last = clamp(_whole(at[along] + most * tiles_per_unit + onward * reach, lines), 0, lines - 1)
    while (last - line) * onward >= 0:
        middle = at[across] + (line + 0.5 - at[along]) * slope
        low = int(clamp(middle - half_strip, 0.0, per_line - 1.0))
        high = int(clamp(middle + half_strip, 0.0, per_line - 1.0))
        first = line * line_stride
        any_set = tiles[first + low * stride] | tiles[first + (low + high >> 1) * stride] | tiles[first + high * stride]
        if any_set or high - low > 2:  # three tiles with one branch: most lines have no more, and none set
            for other in range(low, high + 1):
                if tiles[first + other * stride]:
                    x, y = (other, line) if is_steep else (line, other)
                    most = min(most, _tile_touch(pieces, piece, x, y, start, way, radius))
            last = clamp(_whole(at[along] + most * tiles_per_unit + onward * reach, lines), 0, lines - 1)
        line += onward
    return most


@routine
def tiles_crossing(pieces: PieceTable, piece: int, start: Vector, way: Vector, after: float, most: float) -> Any:
    """Where a ray first passes between a set tile and another, between `after` and `most`."""
    size = pieces.radius[piece]
    low = pieces.a[piece]
    columns, rows = pieces.width[piece], pieces.height[piece]
    x_in, x_out = _passage(start[0], way[0], low[0] - 0.5 * size, low[0] + (columns + 0.5) * size)
    y_in, y_out = _passage(start[1], way[1], low[1] - 0.5 * size, low[1] + (rows + 0.5) * size)
    first = max(x_in, y_in, after)
    last = min(x_out, y_out, most)
    if first > last:
        return most
    at = _in_tiles(pieces, piece, start + way * first)
    x, y = math.floor(at[0]), math.floor(at[1])
    was_set = is_set(pieces, piece, x, y)
    while True:
        to_column = (low[0] + (x + (way[0] > 0)) * size - start[0]) / way[0] if way[0] else np.inf
        to_row = (low[1] + (y + (way[1] > 0)) * size - start[1]) / way[1] if way[1] else np.inf
        crossing = min(to_column, to_row)
        if crossing > last:
            return most
        x += (1 if way[0] > 0 else -1) * (to_column == crossing)
        y += (1 if way[1] > 0 else -1) * (to_row == crossing)
        if is_set(pieces, piece, x, y) != was_set:
            if crossing > after:
                return crossing
            was_set = not was_set
