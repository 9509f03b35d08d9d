"""Finding the pieces near a place: a hashed grid, with a coarser level for each size of piece.

Adding or removing a piece costs the same in any world, and far-flung pieces need no larger cells.
"""

import math
from typing import Any

import numpy as np

from ..compiled import (
    STACK_ROWS,
    Ints,
    Ints32,
    Vector,
    floored,
    greater,
    hashed,
    height,
    inline,
    kernel,
    length,
    lesser,
    on_stack,
    routine,
    vector,
)
from .capsules import from_spine
from .pieces import Form, Ground, is_capsule

_COARSER = 8.0  # each level's cells, over those of the one below; a shape spans this many at most
MOST_ENTRIES = 9**3  # of one piece
_MOST_LEVELS = 64
_FEW = 8  # pieces: to look at all of them is then quickest
_PIECES_PER_CELL = 2  # that can be looked at in the time that a cell takes


@inline
def _bucket(ground: Ground, level: int, x: int, y: int, z: int) -> int:
    return hashed(x, y, z * _MOST_LEVELS + level, len(ground.buckets))


@inline
def box_of(ground: Ground, piece: int) -> Any:
    pieces = ground.pieces
    margin = pieces.radius[piece] if is_capsule(pieces, piece) else 0.0
    return lesser(pieces.a[piece], pieces.b[piece]) - margin, greater(pieces.a[piece], pieces.b[piece]) + margin


@kernel
def relist(ground: Ground, rows: Ints32, is_adding: bool, levels: Ints) -> int:
    """List pieces in their cells, or take them out. Notes their levels, and returns how many it had room for."""
    pieces = ground.pieces
    for index in range(len(rows)):
        piece = rows[index]
        if is_adding and ground.entries.piece[0] < MOST_ENTRIES:
            return index
        is_map = pieces.form[piece] == Form.TILES
        low, high = box_of(ground, piece)
        extent = max((high - low)[0], (high - low)[1], height(high - low))
        cell = ground.cell
        level = 0
        while extent > cell * (1.0 if is_map else _COARSER):
            cell *= _COARSER
            level += 1
        levels[index] = level
        low, high = floored(low / cell), floored(high / cell)
        reach = (pieces.radius[piece] + 0.501 * math.sqrt(len(low)) * cell) if is_capsule(pieces, piece) else np.inf
        for z in range(int(height(low)), int(height(high)) + 1):
            for y in range(int(low[1]), int(high[1]) + 1):
                for x in range(int(low[0]), int(high[0]) + 1):
                    if length(from_spine(pieces, piece, (vector(low, (x, y, z)) + 0.5) * cell)) > reach:
                        continue
                    if is_adding:
                        _link(ground, _bucket(ground, level, x, y, z), piece)
                    else:
                        _unlink(ground, _bucket(ground, level, x, y, z), piece)
    return len(rows)


@inline
def _link(ground: Ground, bucket: int, piece: int) -> None:
    entries = ground.entries
    entry = entries.next[0]
    entries.next[0] = entries.next[entry]
    entries.piece[0] -= 1
    entries.piece[entry] = piece
    entries.next[entry] = ground.buckets.first[bucket]
    ground.buckets.first[bucket] = entry


@inline
def _unlink(ground: Ground, bucket: int, piece: int) -> None:
    entries = ground.entries
    before = 0
    entry = ground.buckets.first[bucket]
    while entries.piece[entry] != piece:
        before = entry
        entry = entries.next[entry]
    if before:
        entries.next[before] = entries.next[entry]
    else:
        ground.buckets.first[bucket] = entries.next[entry]
    entries.next[entry] = entries.next[0]
    entries.next[0] = entry
    entries.piece[0] += 1


@inline
def new_list() -> Any:
    return on_stack(np.int32(0))


@inline
def listed(found: Ints32, count: int, index: int) -> Any:
    """Use it as `for index in range(abs(count)): piece = listed(found, count, index)`."""
    return np.int64(found[index]) if count > 0 else index


@inline
def gather(ground: Ground, levels: int, low: Vector, high: Vector, found: Ints32) -> Any:
    """List the pieces that may be in a box, some perhaps twice. A negative count stands for every piece."""
    return -len(ground.pieces) if len(ground.pieces) <= _FEW else _gather(ground, levels, low, high, found)


@routine
def _gather(ground: Ground, levels: int, low: Vector, high: Vector, found: Ints32) -> int:
    count = 0
    cell = ground.cell
    level = 0
    while levels >> level:
        if levels >> level & 1:
            first, last = floored(low / cell), floored(high / cell)
            cells = (last[0] - first[0] + 1) * (last[1] - first[1] + 1) * (height(last) - height(first) + 1)
            if cells * _PIECES_PER_CELL > len(ground.pieces):
                return -len(ground.pieces)
            for z in range(int(height(first)), int(height(last)) + 1):
                for y in range(int(first[1]), int(last[1]) + 1):
                    for x in range(int(first[0]), int(last[0]) + 1):
                        count = _list_bucket(ground, _bucket(ground, level, x, y, z), found, count)
            if count == STACK_ROWS:
                return -len(ground.pieces)
        cell *= _COARSER
        level += 1
    return count


@inline
def _list_bucket(ground: Ground, bucket: int, found: Ints32, count: int) -> int:
    entry = ground.buckets.first[bucket]
    while entry and count < STACK_ROWS:
        piece = ground.entries.piece[entry]
        is_new = True
        for earlier in range(max(count - _FEW, 0), count):
            is_new &= found[earlier] != piece
        found[count] = piece
        count += is_new
        entry = ground.entries.next[entry]
    return count


@inline
def gather_near(ground: Ground, point: Vector, reach: float, found: Ints32) -> Any:
    return gather(ground, ground.shape_levels | ground.map_levels, point - reach, point + reach, found)
