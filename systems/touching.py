"""The pairs of solid bodies that touch, or may within this step. It is found once a step, for whoever asks."""

from typing import Any, NamedTuple

import numpy as np

from ecsflock.engine.compiled import (
    HEAVY,
    Array,
    Flags,
    Floats,
    Floats32,
    Ints32,
    Table,
    Vectors,
    dot,
    inline,
    kernel,
    length,
    parallel,
    scatter,
    unit,
)
from ecsflock.engine.spatial.grid import Grid, build_grid
from ecsflock.engine.spatial.space import Space, shortest, wrapped
from ecsflock.engine.spatial.walk import new_walk, walk_some

from .state.store import Store
from .state.tables import BoidTable

NEAR = 0.3  # of the sum of their radii: bodies with so little between them are always listed
_MOST_PARTNERS = 24
_THINNING = 4  # in a pile-up, a body meets a quarter as many as it senses


class Elbowroom(Table):
    """Anticipation fills it in passing. Those with nobody near then need no search."""

    lasting = False

    nearest: Floats32  # the distance to the nearest solid boid's center


class Touches(NamedTuple):
    first: Ints32
    second: Ints32
    normal: Vectors  # from the first to the second
    gap: Floats
    reach: float  # all with a smaller gap are listed


def touches_of(store: Store) -> Touches:
    if Touches not in store.for_this_step:
        reach = 2 * _fastest(store.boids) * store.clock.dt
        touches = _find(store, reach)
        # The game may have moved a body farther than any walks, and those that it shoves must go as far.
        if store.census.fixed and (shove := _deepest_shove(store.boids, touches)) > reach / 2:
            touches = _find(store, reach / 2 + shove)
        store.for_this_step[Touches] = touches
    return store.for_this_step[Touches]  # type: ignore[no-any-return]


@kernel
def _fastest(boids: BoidTable) -> float:
    fastest = np.int32(0)  # as bits, so that it vectorizes
    for row in range(len(boids)):
        fastest = max(fastest, np.float32(speed_limit(boids, row) * boids.solid[row]).view(np.int32))
    return float(np.int32(fastest).view(np.float32))


@inline
def speed_limit(boids: BoidTable, row: int) -> Any:
    """How fast others can carry it along."""
    own = boids.max_speed[row] * boids.ground_speed[row] * max(boids.speed_scale[row], np.float32(1))
    return max(own, boids.reeling[row])


@kernel
def _deepest_shove(boids: BoidTable, touches: Touches) -> float:
    deepest = 0.0
    for pair in range(len(touches.first)):
        i, j = touches.first[pair], touches.second[pair]
        if (boids.kinematic[i] or boids.kinematic[j]) and boids.role[i] != boids.role[j]:
            deepest = max(deepest, -touches.gap[pair])
    return deepest


def _find(store: Store, reach: float) -> Touches:
    """Each body looks among those of its own size, and of each larger one: a giant has too many neighbors to list."""
    boids = store.boids
    census = store.census
    close = boids.solid
    if room := store.for_this_step.get(Elbowroom):
        close = np.empty(len(boids), bool)
        if not _mark_close(boids, room, census.largest_radius, reach, close):
            return Touches(np.empty(0, np.int32), np.empty(0, np.int32), np.empty((0, store.dims)), np.empty(0), reach)
    classes = [(close, census.largest_radius)]
    if census.largest_radius > 2 * census.smallest_radius:
        doublings = np.frexp(boids.radius / np.float32(census.smallest_radius))[1]
        masks = [close & (doublings == each) for each in np.unique(doublings[close])]
        classes = [(each, float(boids.radius[each].max())) for each in masks]
    smaller = np.empty(0, np.int32)
    lists = [np.empty((2, 0), np.int32)]
    for members, largest in classes:
        if np.count_nonzero(members):
            grid = build_grid(store.space, boids.position, 2 * largest + max(reach, 2 * largest * NEAR), members)
            smaller = np.concatenate([grid.rows, smaller])
            lists.append(_pairs_in(boids, grid, smaller, reach, largest))
    first, second = lists[-1] if len(lists) <= 2 else np.concatenate(lists, axis=1)
    touches = Touches(first, second, np.empty((len(first), store.dims)), np.empty(len(first)), reach)
    _measure(boids, store.space, touches, range(len(first)))
    return touches


@kernel
def _mark_close(boids: BoidTable, room: Elbowroom, largest: float, reach: float, close: Flags) -> int:
    count = 0
    for row in range(len(boids)):
        close[row] = boids.solid[row] & (room.nearest[row] < 1.001 * _listed_within(boids.radius[row] + largest, reach))
        count += close[row]
    return count


def _pairs_in(boids: BoidTable, grid: Grid, askers: Array, reach: float, largest: float) -> Array:
    partners = np.empty(len(askers) * _MOST_PARTNERS, np.int32)
    counts = np.empty(len(askers), np.int32)
    total = _find_partners(boids, grid, askers, reach, largest, partners, counts, range(len(askers)))
    pairs = np.empty((2, total), np.int32)
    _list_pairs(boids, askers, partners, counts, *pairs)
    return pairs


@parallel(HEAVY)
def _find_partners(
    boids: BoidTable,
    grid: Grid,
    askers: Ints32,
    reach: float,
    largest: float,
    partners: Ints32,
    counts: Ints32,
    places: range,
) -> int:
    """The askers begin with the grid's own, in its order. A pair of those is listed under the earlier."""
    near = new_walk(grid)
    space = grid.cells.space
    pairs = 0
    for place in places:
        row = askers[place]
        here = wrapped(space, boids.position[row])
        radius = boids.radius[row]
        earliest = place + 1 if place < len(grid.rows) else 0
        count = 0
        for index in range(
            walk_some(grid, here, _listed_within(radius + largest, reach), near, earliest, _THINNING, place)
        ):
            candidate = near.places[index]
            other = grid.rows[candidate]
            offset = shortest(space, grid.points[candidate] - here)
            wanted = dot(offset, offset) < _listed_within(radius + boids.radius[other], reach) ** 2
            wanted &= boids.layer[other] == boids.layer[row]
            if count < _MOST_PARTNERS:  # overwritten unless wanted: cheaper than a branch
                partners[place * _MOST_PARTNERS + count] = other
                count += wanted
            elif wanted:
                _keep_nearest(boids, space, partners, place * _MOST_PARTNERS, row, other)
        counts[place] = count
        pairs += count
    return pairs


@inline
def _listed_within(touching: Any, reach: float) -> Any:
    return touching + max(reach, NEAR * touching)


@inline
def _keep_nearest(boids: BoidTable, space: Space, partners: Ints32, first: int, row: int, other: int) -> None:
    """In a full list, a new partner takes the place of one that is farther."""
    if _gap(boids, space, row, other) > 0 or _gap(boids, space, row, partners[first + other % _MOST_PARTNERS]) > 0:
        for place in range(first, first + _MOST_PARTNERS):
            if _gap(boids, space, row, partners[place]) > _gap(boids, space, row, other):
                partners[place], other = other, partners[place]


@inline
def _gap(boids: BoidTable, space: Space, i: int, j: int) -> Any:
    return length(shortest(space, boids.position[j] - boids.position[i])) - boids.radius[i] - boids.radius[j]


@kernel
def _list_pairs(
    boids: BoidTable, askers: Ints32, partners: Ints32, counts: Ints32, first: Ints32, second: Ints32
) -> None:
    """`boids` only says how many dimensions to compile for."""
    pair = 0
    for place in range(len(askers)):
        for partner in range(place * _MOST_PARTNERS, place * _MOST_PARTNERS + counts[place]):
            first[pair] = askers[place]
            second[pair] = partners[partner]
            pair += 1


@parallel(16 * HEAVY)
def _measure(boids: BoidTable, space: Space, touches: Touches, pairs: range) -> None:
    for pair in pairs:
        i, j = touches.first[pair], touches.second[pair]
        offset = shortest(space, boids.position[j] - boids.position[i])
        apart = offset if dot(offset, offset) > 0 else scatter(offset, i + 1) - scatter(offset, j + 1)
        touches.normal[pair] = unit(apart)
        touches.gap[pair] = length(offset) - boids.radius[i] - boids.radius[j]


@inline
def is_near(boids: BoidTable, touches: Touches, pair: int) -> Any:
    return touches.gap[pair] < NEAR * (boids.radius[touches.first[pair]] + boids.radius[touches.second[pair]])
