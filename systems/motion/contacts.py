"""Contacts: solid bodies never overlap.

Each pair that could touch within the step may close only by its gap. Pairs are relaxed in turn, so
that a crowd slides and pushes; any pair that still would overlap after that is slowed.
"""

from typing import Any, NamedTuple

import numpy as np

from ecsflock.engine.compiled import (
    HEAVY,
    Codes,
    Floats,
    Ints32,
    Vector,
    Vectors,
    dot,
    inline,
    kernel,
    length,
    limit,
    on_stack,
    parallel,
    routine,
)
from ecsflock.engine.ground.pieces import Ground
from ecsflock.engine.ground.sliding import allowed_move, faces_near
from ecsflock.engine.spatial.space import inside, wrapped

from ..guidance.progress import ProgressTable
from ..state.store import Store
from ..state.tables import BoidTable, Role, mover_of
from ..survey import landscape_of
from ..system import Phase, System
from ..touching import Touches, speed_limit, touches_of
from .shoving import SKIN, Terms, terms_for

_SWEEPS = 12
_SPARE_WORK = 100_000  # pairs: a small crowd that is being shoved has this many more to settle in
_NEGLIGIBLE = 0.05 * SKIN  # radii
_HELD = 1e-3  # a share of a push so small that the body is holding its ground
_FACES = 3  # of walls, that each body is held against while pairs are relaxed
_SLOWINGS = 40  # rounds, after which whoever would still overlap is stopped


class _Walls(NamedTuple):
    """The faces of those that each body may meet."""

    counts: Codes
    normals: Vectors
    speeds: Floats  # at which it may close on each


class ContactSystem(System):
    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        if not store.census.solid or not len((touches := touches_of(store)).first):
            return
        boids = store.boids
        dt = store.clock.dt
        landscape = landscape_of(store)
        rows = np.empty(len(boids), np.int32)
        rows = rows[: _list_touched(boids, touches, rows)]
        faces = _FACES * len(boids) * bool(landscape.shown)
        walls = _Walls(np.zeros(len(boids), np.uint8), np.empty((faces, store.dims)), np.empty(faces))
        if faces:
            _find_walls(boids, landscape.ground, rows, touches.reach, dt, walls, range(len(rows)))
        terms = terms_for(boids, store.table(ProgressTable), touches, dt)
        _resolve(boids, landscape.ground, touches, terms, walls, rows, dt)


@kernel
def _list_touched(boids: BoidTable, touches: Touches, rows: Ints32) -> int:
    """Those that can be moved."""
    is_touched = np.zeros(len(boids), np.bool_)
    for pair in range(len(touches.first)):
        is_touched[touches.first[pair]] = is_touched[touches.second[pair]] = True
    count = 0
    for row in range(len(boids)):
        rows[count] = row
        count += is_touched[row] & (boids.role[row] != Role.FIXED)
    return count


@parallel(HEAVY)
def _find_walls(
    boids: BoidTable, ground: Ground, rows: Ints32, reach: float, dt: float, walls: _Walls, places: range
) -> None:
    gaps = on_stack(0.0)
    normals = on_stack(ground.space.size)
    for place in places:
        row = rows[place]
        here = wrapped(ground.space, boids.position[row])
        walls.counts[row] = min(faces_near(ground, mover_of(boids, row), here, reach, gaps, normals), _FACES)
        for face in range(walls.counts[row]):
            walls.normals[_FACES * row + face] = normals[face]
            walls.speeds[_FACES * row + face] = max(gaps[face], 0.0) / dt


@kernel
def _resolve(
    boids: BoidTable, ground: Ground, touches: Touches, terms: Terms, walls: _Walls, rows: Ints32, dt: float
) -> None:
    shoves = np.zeros(len(boids))  # the speed beyond its own that a blow or a Kinematic body may give each
    blows = np.zeros(len(boids))  # the same for blows alone, which it keeps
    is_any_shoved = _find_shoves(boids, touches, terms, shoves, blows)
    changed = np.zeros(len(boids), np.int32)  # the last sweep that changed each, counting from 1
    is_walled = np.zeros(len(boids), np.bool_)  # a wall has turned it back, so it cannot take most of a push
    pushed = np.empty(len(boids) + 1, np.int32)  # those to bring within limits
    count = 0
    for place in range(len(rows)):
        pushed[count] = row = rows[place]
        changed[row] = walls.counts[row] > 0 or ground.space.contains
        count += changed[row]
    for sweep in range(_SWEEPS + is_any_shoved * _SPARE_WORK // len(touches.first)):
        for pair in range(len(touches.first)):
            i = touches.first[pair]
            j = touches.second[pair]
            if max(changed[i], changed[j]) < sweep:
                continue
            normal = touches.normal[pair]
            excess = _approach(boids, i, normal) - _approach(boids, j, normal) - terms.closing[pair]
            first_share = terms.first_share[pair]
            if excess * dt > _NEGLIGIBLE * boids.radius[i] and first_share >= 0:
                if is_any_shoved and (shoves[i] or shoves[j]):
                    shoves[i] = shoves[j] = max(shoves[i], shoves[j])
                    blows[i] = blows[j] = max(blows[i], blows[j])
                    if boids.role[i] != Role.FIXED != boids.role[j]:  # nobody holds against that
                        first_share = boids.mass[j] / (boids.mass[i] + boids.mass[j])
                elif (is_walled[i] or is_walled[j]) and _HELD < first_share < 1 - _HELD:
                    first_share = min(first_share, 0.5) if is_walled[i] else first_share
                    first_share = max(first_share, 0.5) if is_walled[j] else first_share
                boids.velocity[i] -= normal * (excess * first_share)
                boids.velocity[j] += normal * (excess * (1 - first_share))
                for row in (i, j):
                    pushed[count] = row
                    count += (changed[row] <= sweep) & (boids.role[row] != Role.FIXED)
                    changed[row] = sweep + 1
        for place in range(count):
            row = pushed[place]
            is_walled[row] |= _keep_within_limits(boids, ground, walls, row, shoves[row], dt) and sweep >= _SWEEPS // 2
        if not count:
            break
        count = 0

    for place in range(len(rows)):
        row = rows[place]
        if walls.counts[row]:
            move = allowed_move(ground, mover_of(boids, row), boids.position[row], boids.velocity[row] * dt)
            boids.velocity[row] = move * (1 / dt)
    _hold_back(boids, touches, dt)
    for place in range(len(rows) * is_any_shoved):
        if blows[rows[place]]:
            boids.reeling[rows[place]] = min(length(boids.velocity[rows[place]]), blows[rows[place]])


@inline
def _find_shoves(boids: BoidTable, touches: Touches, terms: Terms, shoves: Any, blows: Any) -> Any:
    """Returns whether there are any."""
    is_any = False
    for pair in range(len(touches.first)):
        i = touches.first[pair]
        j = touches.second[pair]
        is_by_the_game = (boids.kinematic[i] or boids.kinematic[j]) and touches.gap[pair] < 0
        if is_by_the_game or boids.reeling[i] or boids.reeling[j]:
            is_any = True
            for row in (i, j):
                blows[row] = boids.reeling[row]
                shoves[row] = max(shoves[row], blows[row], -terms.closing[pair] * is_by_the_game)
    return is_any


@inline
def _approach(boids: BoidTable, row: int, normal: Vector) -> Any:
    return 0.0 if boids.role[row] == Role.FIXED else dot(boids.velocity[row], normal)


@inline
def _keep_within_limits(boids: BoidTable, ground: Ground, walls: _Walls, row: int, shove: float, dt: float) -> Any:
    """Returns whether a wall has turned it."""
    velocity = boids.velocity[row]
    most = max(speed_limit(boids, row), shove)
    velocity = limit(velocity, most) if dot(velocity, velocity) > most * most else velocity
    has_slid = False
    for face in range(_FACES * row, _FACES * row + walls.counts[row]):
        excess = -dot(velocity, walls.normals[face]) - walls.speeds[face]
        velocity += walls.normals[face] * max(excess, 0.0)
        has_slid |= excess * dt > _NEGLIGIBLE * boids.radius[row]
    if ground.space.contains:
        here = boids.position[row]
        end = here + velocity * dt
        velocity += (inside(ground.space, end, 0.0) - end - (inside(ground.space, here, 0.0) - here)) * (1 / dt)
    boids.velocity[row] = velocity
    return has_slid


@routine
def _hold_back(boids: BoidTable, touches: Touches, dt: float) -> None:
    """Slow whoever would still overlap. Speeds only fall, which keeps clear of walls, and at last are cut to zero."""
    slowed = np.zeros(len(boids), np.int32)  # the last round that changed each, counting from 1
    rounds = 0
    has_slowed = True
    while has_slowed:
        has_slowed = False
        for pair in range(len(touches.first)):
            i = touches.first[pair]
            j = touches.second[pair]
            if max(slowed[i], slowed[j]) < rounds:
                continue
            gap = touches.gap[pair]
            by_i = _approach(boids, i, touches.normal[pair])
            by_j = -_approach(boids, j, touches.normal[pair])
            excess = by_i + by_j - max(gap * (1 / dt) + 1e-6 * min(boids.max_speed[i], boids.max_speed[j]), 1e-9)
            is_tangled = gap < -SKIN * (boids.radius[i] + boids.radius[j])  # they must be free to work loose
            if excess > 0 and not (is_tangled and boids.role[i] != Role.FIXED != boids.role[j]):
                kept = max(0.995 - excess / (max(by_i, 0.0) + max(by_j, 0.0)), 0.0) if rounds < _SLOWINGS else 0.0
                boids.velocity[i] *= kept if by_i > 0 else 1.0
                boids.velocity[j] *= kept if by_j > 0 else 1.0
                slowed[i] = slowed[j] = rounds + 1
                has_slowed = True
        rounds += 1
