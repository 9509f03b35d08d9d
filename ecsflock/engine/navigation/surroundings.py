"""The free ground round a point, nearest first by walking, and finding places on it for bodies that have none."""

import math
from typing import Any

import numpy as np

from ..compiled import (
    Array,
    Flags,
    Floats,
    Ints32,
    Table,
    Vector,
    Vectors,
    dot,
    floored,
    hashed,
    inline,
    length,
    plane_kernel,
    vector,
)
from ..ground.asking import all_sight, nearest_rooms, rooms
from ..ground.pieces import Ground, Mover
from ..spatial.space import inside, shortest
from ..vectors import norms
from .chart import NONE
from .heap import HeapTable, pop, push
from .nodes import is_linked, is_plainly_linked, node_in

_ROUNDABOUT = 1.5  # times the straight distance: a place with a longer walk is not kept
_ROOMY = 1.03  # radii
_CLOSEST, _FARTHEST = 2.5, 3.6  # radii between the places found
_NEIGHBORS = 8


class SpotTable(Table):
    """The cells of a grid round the center, as they are come upon."""

    x: Ints32
    y: Ints32
    next: Ints32  # in its bucket
    point: Vectors
    room: Floats  # 0 where the body does not fit
    walk: Floats
    is_done: Flags


def onto_free_ground(ground: Ground, mover: Mover, center: Array, points: Array, spacing: float) -> tuple[Array, Array]:
    """Keep the points that are a short walk from the center, and put the rest on the nearest untaken ground.

    Also says which found a place. The others are left on ground that is taken, but can be reached.
    """
    space = ground.space
    fits = rooms(ground, mover._replace(radius=_ROOMY * mover.radius), points)
    [center] = nearest_rooms(ground, mover, center[None])
    kept = fits & all_sight(ground, mover, points, center[None])
    if kept.all():
        return points, kept
    apart = min(max(0.9 * spacing, _CLOSEST * mover.radius), _FARTHEST * mover.radius)
    cell = apart / 2
    offsets = space.shortest(points - center)
    longest = _ROUNDABOUT * norms(offsets) + 2 * spacing + 2 * cell
    limit = float(longest[~kept].max())
    most = 16 * len(points) + 1024
    while True:
        spots, walks, is_all = _walk_round(ground, mover, center, cell, limit, most)
        if len(doubtful := np.flatnonzero(fits & ~kept)):
            nearest = space.tree(spots).nearest(space.wrapped(points[doubtful]))[1][:, 0]
            is_near = walks[nearest] + norms(space.shortest(points[doubtful] - spots[nearest])) < longest[doubtful]
            kept[doubtful] = is_near & all_sight(ground, mover, points[doubtful], spots[nearest])
        placed = np.vstack([offsets[kept], offsets[~kept]])
        roomy = spots[rooms(ground, mover._replace(radius=_ROOMY * mover.radius), spots)] - center
        chains = np.full((2, 1 << (2 * len(points)).bit_length()), NONE, np.int32)
        count = _spread_out(roomy, apart, placed, int(kept.sum()), *chains)
        if count == len(points) or is_all:
            break
        limit = math.inf
        most *= 4
    homeless = np.flatnonzero(~kept)
    result = points.copy()
    found = count - kept.sum()
    result[homeless[:found]] = center + placed[count - found : count]
    result[homeless[found:]] = np.resize(spots[::-1], (len(homeless) - found, 2))
    kept[homeless[:found]] = True
    return result, kept


def _walk_round(
    ground: Ground, mover: Mover, center: Array, cell: float, limit: float, most: int
) -> tuple[Array, Array, bool]:
    """Spots and the walks to them, up to `limit` and to `most` of them; and whether there are no more."""
    spots = SpotTable(2, most + _NEIGHBORS)
    heap = HeapTable(2, _NEIGHBORS * most // 2 + _NEIGHBORS)
    buckets = np.full(1 << most.bit_length(), NONE, np.int32)
    order = np.empty(len(spots), np.int32)
    count, is_all = _flood(ground, mover, tuple(center.tolist()), cell, limit, spots, buckets, heap, order)
    return spots.point[order[:count]], spots.walk[order[:count]], is_all


@inline
def _spot_at(spots: SpotTable, buckets: Ints32, x: int, y: int) -> Any:
    spot = buckets[hashed(x, y, 0, len(buckets))]
    while spot != NONE and (spots.x[spot] != x or spots.y[spot] != y):
        spot = spots.next[spot]
    return spot


@inline
def _note(spots: SpotTable, buckets: Ints32, spot: int, x: int, y: int) -> None:
    spots.x[spot] = x
    spots.y[spot] = y
    spots.walk[spot] = np.inf
    spots.next[spot] = buckets[hashed(x, y, 0, len(buckets))]
    buckets[hashed(x, y, 0, len(buckets))] = spot


@plane_kernel
def _flood(
    ground: Ground,
    mover: Mover,
    center: Vector,
    cell: float,
    limit: float,
    spots: SpotTable,
    buckets: Ints32,
    heap: HeapTable,
    order: Ints32,
) -> tuple[int, bool]:
    _note(spots, buckets, 0, 0, 0)
    spots.point[0] = center
    spots.walk[0] = 0
    push(heap, 0, 0.0, 0)
    known = queued = 1
    done = 0
    while queued and heap.key[0] <= limit and known + _NEIGHBORS <= len(spots) and queued + _NEIGHBORS <= len(heap):
        spot = heap.item[0]
        pop(heap, queued)
        queued -= 1
        if spots.is_done[spot]:
            continue
        spots.is_done[spot] = True
        order[done] = spot
        done += 1
        here = spots.point[spot]
        for around in range(9):
            x = spots.x[spot] + around % 3 - 1
            y = spots.y[spot] + around // 3 - 1
            other = _spot_at(spots, buckets, x, y)
            if other == NONE:
                other = known
                known += 1
                _note(spots, buckets, other, x, y)
                offset = vector(center, (x, y, 0)) * cell
                spots.point[other], room, speed = node_in(ground, mover, center + offset)
                astray = length(shortest(ground.space, offset) - offset) + length(
                    inside(ground.space, center + offset, 0.0) - center - offset
                )
                spots.room[other] = room if speed and astray < cell else 0.0
            there = spots.point[other]
            walk = spots.walk[spot] + length(there - here)
            if spots.room[other] and not spots.is_done[other] and walk < spots.walk[other]:
                is_plain = is_plainly_linked(mover, here, spots.room[spot], there, spots.room[other])
                if is_plain or is_linked(ground, mover, here, there):
                    spots.walk[other] = walk
                    push(heap, queued, walk, other)
                    queued += 1
    return done, queued == 0


@plane_kernel
def _spread_out(candidates: Vectors, apart: float, placed: Vectors, count: int, firsts: Ints32, nexts: Ints32) -> int:
    """Fill `placed` up from `count` with the first candidates that keep apart from all before."""
    listed = 0
    for candidate in range(len(candidates)):
        while listed < count:
            cell = floored(placed[listed] / apart)
            bucket = hashed(int(cell[0]), int(cell[1]), 0, len(firsts))
            nexts[listed] = firsts[bucket]
            firsts[bucket] = listed
            listed += 1
        cell = floored(candidates[candidate] / apart)
        is_clear = count < len(placed)
        for around in range(9 if is_clear else 0):
            other = firsts[hashed(int(cell[0]) + around % 3 - 1, int(cell[1]) + around // 3 - 1, 0, len(firsts))]
            while other != NONE:
                offset = placed[other] - candidates[candidate]
                is_clear &= dot(offset, offset) > 0.999 * apart * apart
                other = nexts[other]
        if is_clear:
            placed[count] = candidates[candidate]
            count += 1
    return count
