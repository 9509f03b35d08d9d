"""Contacts: solid bodies never overlap.

Each pair that could touch within the step may close only by its gap. Pairs are relaxed in turn, so
that a crowd slides and pushes; any pair that still would overlap after that is slowed.
"""

from typing import Any

import numpy as np

from ecsflock.engine.compiled import (
    HEAVY,
    Array,
    Ints32,
    Vectors,
    dot,
    inline,
    kernel,
    length,
    limit,
    parallel,
    scatter,
    unit,
)
from ecsflock.engine.ground.pieces import Ground
from ecsflock.engine.ground.sliding import allowed_move
from ecsflock.engine.spatial.grid import Grid, build_grid
from ecsflock.engine.spatial.space import Space, shortest
from ecsflock.engine.spatial.walk import new_walk, walk_some

from ..guidance.goals import GoalTable
from ..state.store import Store
from ..state.tables import BoidTable, Role, mover_of, top_speed
from ..survey import landscape_of
from ..system import Phase, System
from .anticipation import Intentions

_MOST_PARTNERS = 24
_THINNING = 4  # in a pile-up, a body meets a quarter as many as it senses
_SWEEPS = 16
_SKIN = 0.02  # of the sum of the radii: relaxing aims this far out, so that its leftovers are harmless


class ContactSystem(System):
    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        if not store.census.solid:
            return
        boids = store.boids
        dt = store.clock.dt
        largest = store.census.largest_radius
        reach = 2 * float((boids.max_speed * boids.ground_speed).max()) * dt + 2 * _SKIN * largest
        close = boids.solid
        seen = store.for_this_step.get(Intentions)
        if seen is not None:
            close = close & (seen.nearest < boids.radius + (largest + reach))
        if np.count_nonzero(close) < 2:
            return
        grid = build_grid(store.space, boids.position, reach + 2 * largest, close)
        places = range(len(grid.rows))
        partners = np.empty(len(places) * _MOST_PARTNERS, np.int32)
        counts = np.empty(len(places), np.int32)
        pairs = _find_partners(boids, grid, reach, largest, partners, counts, places)
        first, second = np.empty((2, pairs), np.int32)
        _list_pairs(boids, grid.rows, partners, counts, first, second)
        normals = np.empty((pairs, store.dims))
        pushed = np.zeros(len(boids), np.int32)
        landscape = landscape_of(store)
        bounded = bool(landscape.shown) or store.space.contains
        _resolve(
            boids, store.table(GoalTable), landscape.ground, first, second, grid.rows, dt, normals, pushed, bounded
        )


@parallel(HEAVY)
def _find_partners(
    boids: BoidTable, grid: Grid, reach: float, largest: float, partners: Ints32, counts: Ints32, places: range
) -> int:
    """List each pair once, under the smaller body, as a giant has too many neighbors; or else under the earlier."""
    near = new_walk(grid)
    space = grid.cells.space
    pairs = 0
    for place in places:
        row = grid.rows[place]
        here = grid.points[place]
        radius = boids.radius[row]
        earliest = place + 1 if radius == largest else 0
        count = 0
        for index in range(walk_some(grid, here, radius + largest + reach, near, earliest, _THINNING, place)):
            candidate = near.places[index]
            other = grid.rows[candidate]
            offset = shortest(space, grid.points[candidate] - here)
            mine = (boids.radius[other] > radius) | ((boids.radius[other] == radius) & (candidate > place))
            mine &= boids.layer[other] == boids.layer[row]
            wanted = mine & (dot(offset, offset) < (radius + boids.radius[other] + reach) ** 2)
            if count < _MOST_PARTNERS:  # overwritten unless wanted: cheaper than a branch
                partners[place * _MOST_PARTNERS + count] = other
                count += wanted
            elif wanted:
                _keep_nearest(boids, space, partners, place * _MOST_PARTNERS, row, other)
        counts[place] = count
        pairs += count
    return pairs


@kernel
def _list_pairs(
    boids: BoidTable, rows: Ints32, partners: Ints32, counts: Ints32, first: Ints32, second: Ints32
) -> None:
    """`boids` only says how many dimensions to compile for."""
    pair = 0
    for place in range(len(rows)):
        for partner in range(place * _MOST_PARTNERS, place * _MOST_PARTNERS + counts[place]):
            first[pair] = rows[place]
            second[pair] = partners[partner]
            pair += 1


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


@inline
def _give(boids: BoidTable, goals: GoalTable, row: int, other: int, gap: float) -> Any:
    """How readily one body gives way to another. Of two alike, the smaller gives more."""
    if boids.role[row] == Role.FIXED:
        return 0.0
    if boids.role[row] >= Role.SLOT and goals.at_home[row]:
        friends = boids.team[row] == boids.team[other] and not _same_target(boids, goals, row, other)
        if friends or goals.waiting[row]:
            return 8.0 * boids.radius[other]
        if goals.resting[row] and gap >= 0:
            return 0.001 * boids.radius[other]
    return 1.0 * boids.radius[other]


@inline
def _same_target(boids: BoidTable, goals: GoalTable, i: int, j: int) -> Any:
    is_same = length(goals.point[i] - goals.point[j]) < boids.radius[i] or 0 != goals.obstacle[i] == goals.obstacle[j]
    return boids.role[i] == boids.role[j] == Role.TARGET and is_same


@inline
def _approach(boids: BoidTable, row: int, normal: Array) -> Any:
    return 0.0 if boids.role[row] == Role.FIXED else dot(boids.velocity[row], normal)


@kernel
def _resolve(
    boids: BoidTable,
    goals: GoalTable,
    ground: Ground,
    first: Ints32,
    second: Ints32,
    rows: Ints32,
    dt: float,
    normals: Vectors,
    pushed: Ints32,
    bounded: bool,
) -> None:
    """`pushed` notes the last sweep that changed each boid, counting from 1."""
    aims = np.empty(len(first))
    limits = np.empty(len(first))
    shares = np.empty((len(first), 2))
    for pair in range(len(first)):
        i, j = first[pair], second[pair]
        offset = shortest(ground.space, boids.position[j] - boids.position[i])
        normals[pair] = unit(offset if dot(offset, offset) > 0 else scatter(offset, i + 1) - scatter(offset, j + 1))
        gap = length(offset) - boids.radius[i] - boids.radius[j]
        skin = _SKIN * (boids.radius[i] + boids.radius[j])
        # Bodies that overlap part at a walk. In the outer half of the skin they merely come no nearer.
        parting = min(boids.max_speed[i], boids.max_speed[j])
        aims[pair] = 0.0 if 0.5 * skin < gap < skin else max((gap - skin) * (1 / dt), -parting)
        limits[pair] = gap * (1 / dt) + 1e-6 * parting if gap > -skin else np.inf
        give_i = _give(boids, goals, i, j, gap)
        give_j = _give(boids, goals, j, i, gap)
        per_give = 1 / (give_i + give_j + 1e-300)
        shares[pair, 0] = give_i * per_give
        shares[pair, 1] = give_j * per_give
        if gap < 10 * skin and _same_target(boids, goals, i, j):
            goals.crowded[i] |= goals.resting[j]
            goals.crowded[j] |= goals.resting[i]

    changed = np.empty(len(rows) + 1, np.int32)  # the boids to bring within limits
    count = len(rows) if bounded else 0
    for place in range(count):
        changed[place] = rows[place]
        pushed[rows[place]] = 1
    for sweep in range(_SWEEPS):
        for pair in range(len(first)):
            i = first[pair]
            j = second[pair]
            normal = normals[pair]
            if max(pushed[i], pushed[j]) >= sweep:  # otherwise nothing about it has changed
                excess = _approach(boids, i, normal) - _approach(boids, j, normal) - aims[pair]
                if excess * dt > 0.05 * _SKIN * boids.radius[i]:
                    boids.velocity[i] -= normal * (excess * shares[pair, 0])
                    boids.velocity[j] += normal * (excess * shares[pair, 1])
                    for row in (i, j):
                        changed[count] = row
                        count = count + (pushed[row] <= sweep)
                        pushed[row] = sweep + 1
        if not count:
            break
        for place in range(count):
            row = changed[place]
            if boids.role[row] != Role.FIXED:
                move = limit(boids.velocity[row], top_speed(boids, row)) * dt
                move = allowed_move(ground, mover_of(boids, row, False), boids.position[row], move) if bounded else move
                boids.velocity[row] = move * (1 / dt)
        count = 0

    _hold_back(boids, first, second, normals, limits)


@inline
def _hold_back(boids: BoidTable, first: Ints32, second: Ints32, normals: Vectors, limits: Array) -> None:
    """Slow whoever would still overlap. Speeds only fall, which keeps clear of walls, and at last are cut to zero."""
    rounds = 0
    slowed = True
    while slowed:
        rounds += 1
        slowed = False
        for pair in range(len(first)):
            i, j = first[pair], second[pair]
            by_i = _approach(boids, i, normals[pair])
            by_j = -_approach(boids, j, normals[pair])
            excess = by_i + by_j - max(limits[pair], 1e-9)
            if excess > 0:
                kept = max(0.995 - excess / (max(by_i, 0.0) + max(by_j, 0.0)), 0.0) if rounds < 40 else 0.0
                boids.velocity[i] *= kept if by_i > 0 else 1.0
                boids.velocity[j] *= kept if by_j > 0 else 1.0
                slowed = True
