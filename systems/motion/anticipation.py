"""Anticipation: solid boids see collisions coming, and step aside in time."""

import math
from typing import Any

import numpy as np

from ecsflock.engine.compiled import (
    HEAVY,
    LANES,
    LIGHT,
    Array,
    Floats32,
    Table,
    Vector,
    Vectors32,
    anywhere,
    direction,
    dot,
    either,
    filled,
    greater,
    inline,
    left_of,
    length,
    lesser,
    limit,
    on_stack,
    parallel,
    pick,
    put,
    root,
    single,
    spread,
    turned,
)
from ecsflock.engine.spatial.batches import Batch, Candidates, candidate, gather, member, new_candidates, next_batch
from ecsflock.engine.spatial.grid import Grid, build_grid

from ..behavior import Behavior
from ..boids import Boids
from ..guidance.goals import GoalTable
from ..state.census import typical
from ..state.tables import BoidTable, Role, top_speed
from ..steering import SteeringTable
from .blending import asked_velocity

_MARGIN = 1.18  # of the sum of the radii; under a huddle's spacing
_KEEP_RIGHT = 0.15  # of the same: breaks head-on ties
_EAGERNESS = 1.3  # between them, two boids dodge a little more than they must
_A_LARGE_PRIME = 16_777_213
_AT_REST = 3.0  # how much more readily a resting boid makes way
_SWIRL, _MOST_SWIRL = 4.0, 1.3  # radians
_BACKING_OFF = 1.9  # radians: past a right angle, so that a locked crowd loosens


class Intentions(Table):
    lasting = False

    wanted: Vectors32  # the velocity that it would have with nobody in the way
    expected: Vectors32  # the one that others reckon with
    surplus: Vectors32  # what it is asked for beyond its speed
    sight: Floats32
    horizon: Floats32  # how far ahead in time it looks: not past its arrival
    yields: Floats32  # its share in avoiding a friend
    nearest: Floats32  # the distance to the nearest solid boid's center


class Anticipation(Behavior):
    phase = Behavior.phase - 20  # after every other behavior, whose steering it reads
    wakes = True  # those at rest make way

    def steer(self, boids: Boids) -> Array | None:
        store = self.store
        columns = boids.columns
        if not store.census.solid:
            return None
        goals = store.table(GoalTable)
        plans = store.table(Intentions)
        arguments = columns, goals, store.table(SteeringTable).total, plans, store.census.largest_radius, boids.dt
        boids.scratch.fill(0)
        _intend(*arguments, range(len(boids)))
        grid = build_grid(store.space, columns.position, typical(plans.sight), columns.solid)
        _dodge(columns, goals, plans, grid, boids.dt, boids.scratch, range(len(grid.rows)))
        store.for_this_step[Intentions] = plans  # contacts need look only at boids that have another near
        return boids.scratch


@parallel(LIGHT // 4)
def _intend(
    boids: BoidTable, goals: GoalTable, steering: Vectors32, plans: Intentions, largest: float, dt: float, rows: range
) -> None:
    for row in rows:
        velocity = boids.velocity[row]
        guided = boids.role[row] >= Role.SLOT
        asked = either(guided, asked_velocity(boids, goals, steering, row), velocity)
        wanted = limit(asked, top_speed(boids, row))
        plans.wanted[row] = wanted
        plans.expected[row] = (wanted + velocity) * 0.5
        plans.surplus[row] = asked - wanted
    for row in rows:  # apart, as LLVM does not vectorize a loop over so many columns
        radius = boids.radius[row]
        speed = boids.max_speed[row]
        guided = boids.role[row] >= Role.SLOT
        notice = max(2 * math.sqrt(radius / boids.max_accel[row]), 2 * dt)  # time enough to step aside
        plans.sight[row] = sight = np.float32(max(radius + largest + 1.6 * speed * notice, 8 * radius))
        arriving = guided & ~goals.moving[row] & ~goals.resting[row]
        arrival = goals.remaining[row] / (length(plans.wanted[row]) + np.float32(1e-20))
        plans.horizon[row] = min(sight / speed, arrival if arriving else np.float32(np.inf))
        plans.yields[row] = (boids.role[row] != Role.FIXED) * (_AT_REST if guided & goals.at_home[row] else 1.0)


@parallel(HEAVY)
def _dodge(
    boids: BoidTable, goals: GoalTable, plans: Intentions, grid: Grid, dt: float, out: Vectors32, places: range
) -> None:
    """Each lane is one boid of a batch, as in the neighbor pass."""
    found = new_candidates(grid)
    start = places.start
    while start < places.stop:
        batch = next_batch(grid, plans.sight, start, places.stop)
        count, stride = gather(grid, batch, 0, found)
        _dodge_batch(boids, goals, plans, grid, batch, found, count, stride, dt, out)
        start = batch.stop


@inline
def _dodge_batch(
    boids: BoidTable,
    goals: GoalTable,
    plans: Intentions,
    grid: Grid,
    batch: Batch,
    found: Candidates,
    count: int,
    stride: int,
    dt: float,
    out: Vectors32,
) -> None:
    here = batch.here
    sight2 = batch.reach2
    origin = boids.position[grid.rows[batch.start]]
    wanted = target = dodge = filled(here, 0.0)
    radius = horizon = soonest = yields = team = layer = building = number = effort = spread(0.0)
    for lane in range(LANES):
        row = member(grid, batch, lane)
        wanted = put(wanted, lane, plans.wanted[row])
        target = put(target, lane, goals.point[row] - origin + (1e9 if boids.role[row] != Role.TARGET else 0.0))
        radius = put(radius, lane, boids.radius[row])
        horizon = put(horizon, lane, plans.horizon[row])
        soonest = put(soonest, lane, max(2 * dt, 1.5 * boids.radius[row] / boids.max_speed[row]))
        yields = put(yields, lane, plans.yields[row])
        team = put(team, lane, boids.team[row])
        layer = put(layer, lane, boids.layer[row])
        building = put(building, lane, _building_of(goals, row))
        number = put(number, lane, row)
    nearest2 = sight2

    risks = 0
    risky = on_stack(np.int32(0))
    for index in range(count):  # a quick look at everyone, for the same closest pass as below with no division
        (other, offset) = candidate(grid, batch, found, index)
        distance2 = found.distances2[index]
        nearest2 = lesser(nearest2, distance2 + (number == other) * sight2)  # so that none sees itself
        closing = wanted - plans.expected[other]
        needed = (radius + boids.radius[other]) * _MARGIN
        approach = dot(offset, closing)
        spare = distance2 - needed * needed
        if anywhere(greater(spare, 0.0) < 2.0 * horizon * approach):  # never, within a formation on the march
            speed2 = dot(closing, closing)
            until = lesser(approach, horizon * speed2)
            at_risk = (approach > 0.0) & (spare * speed2 < until * (2.0 * approach - until)) & (distance2 < sight2)
            risky[risks] = index
            risks = risks + anywhere(at_risk)
    for place in range(risks):
        other, offset = candidate(grid, batch, found, risky[place])
        closing = wanted - plans.expected[other]
        touching = radius + boids.radius[other]
        time = lesser(dot(offset, closing) / (dot(closing, closing) + 1e-20), horizon)  # when they come closest
        miss = offset - closing * time
        overlap = (time > 0.0) * greater(0.0, touching * _MARGIN - root(dot(miss, miss)))
        fading = (number != other) * lesser(greater(0.0, 2.3 - 2.3 / sight2 * found.distances2[risky[place]]), 1.0)
        fading = (layer == boids.layer[other]) * fading
        if boids.role[other] == Role.TARGET:  # those that are sent to one point pack up against each other
            apart = target - single(goals.point[other] - origin)
            fading = (dot(apart, apart) > radius * radius) * fading
            fading = (building != _building_of(goals, other)) * fading if goals.obstacle[other] else fading
        mine, both = _shares(yields, plans.yields[other], team == boids.team[other])
        speed = overlap * fading * _EAGERNESS * mine / (both * greater(time, soonest))
        miss = miss * root(dot(closing, closing)) + left_of(closing) * (touching * _KEEP_RIGHT)
        dodge = dodge - miss * (speed / root(dot(miss, miss) + 1e-30))
        effort = effort + speed

    nearest = root(nearest2) * (stride == 1)
    for lane in range(batch.stop - batch.start):
        row = grid.rows[batch.start + lane]
        plans.nearest[row] = pick(nearest, lane)
        if pick(effort, lane) > 0:
            change = _with_right_of_way(boids, goals, plans, row, pick(dodge, lane), pick(effort, lane))
            # Blending limits the sum, and a surplus would water the dodge down.
            out[row] = (change - plans.surplus[row]) * (boids.max_accel[row] / boids.max_speed[row])


@inline
def _building_of(goals: GoalTable, row: int) -> Any:
    """The obstacle that it is sent to, as a number that a lane holds exactly."""
    return np.float32(goals.obstacle[row] % _A_LARGE_PRIME)


@inline
def _shares(mine: Any, theirs: float, friends: Any) -> Any:
    """One's own part of the work, and the whole. Of friends, one at rest does most. A resting enemy does none."""
    mine = greater((mine < _AT_REST) * mine, friends * mine)
    others = greater(spread(theirs if theirs < _AT_REST else 0.0), friends * spread(theirs))
    return mine, mine + others + 1e-9


@inline
def _with_right_of_way(
    boids: BoidTable, goals: GoalTable, plans: Intentions, row: int, dodge: Vector, effort: float
) -> Vector:
    """Hemmed in from both sides, or getting nowhere, a boid bears right. That turns a crush into a roundabout."""
    wanted = plans.wanted[row]
    speed = boids.max_speed[row]
    angle = min(_SWIRL * (effort - length(dodge)) / speed, _MOST_SWIRL)
    if boids.role[row] >= Role.SLOT:
        waited = max(goals.stalled[row] - 0.2, 0.0) % 2.0  # it backs off, and then tries pushing again
        angle = max(angle, min(2 * waited, _BACKING_OFF))
        angle *= goals.remaining[row] > 4 * boids.radius[row] and not goals.at_home[row]
    return limit(dodge, speed) + turned(wanted, direction(wanted, np.float32(-angle))) - wanted
