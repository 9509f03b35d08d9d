"""Anticipation: solid boids see collisions coming, and step aside in time."""

import math
from typing import Any, NamedTuple

import numpy as np

from ecsflock.components import (
    LANES,
    Array,
    BoidTable,
    Floats32,
    GoalTable,
    Role,
    Table,
    Vector,
    Vectors32,
    anywhere,
    direction,
    dot,
    filled,
    greater,
    in_shares,
    inline,
    kernel,
    left_of,
    length,
    lesser,
    limit,
    on_stack,
    pick,
    put,
    root,
    single,
    spread,
    turned,
)

from ..behavior import Behavior
from ..blending import asked_velocity
from ..boids import Boids
from ..grid import Grid, build_grid, new_runs
from ..squads import gather_candidates, next_squad

_MARGIN = 1.18  # of the sum of the radii; under a huddle's spacing
_KEEP_RIGHT = 0.15  # of the same: breaks head-on ties
_EAGERNESS = 1.3  # between them, two boids dodge a little more than they must
_AT_REST = 3.0  # how much more readily a resting boid makes way
_SWIRL, _MOST_SWIRL = 4.0, 1.3  # radians
_BACKING_OFF = 1.9  # radians: past a right angle, so that a locked crowd loosens


class Intentions(Table):
    lasting = False

    wanted: Vectors32  # the velocity that it would have with nobody in the way
    expected: Vectors32  # the one that others reckon with
    surplus: Vectors32  # what it is asked for beyond its speed
    sight: Floats32
    horizon: Floats32  # how far ahead in time it looks
    yields: Floats32  # its share in avoiding a friend
    gap: Floats32  # to the nearest solid body


class Anticipated(NamedTuple):
    """Left for the contact system, which needs to look only at boids with small gaps."""

    step: int
    intentions: Intentions


class Anticipation(Behavior):
    phase = Behavior.phase - 20  # after every other behavior, whose steering it reads
    wakes = True  # those at rest make way

    def steer(self, boids: Boids) -> Array | None:
        store, columns = self.store, boids.columns
        if not store.census.solid:
            return None
        goals, plans = store.table(GoalTable), store.table(Intentions)
        _intend(columns, goals, boids.steering, plans, store.census.largest_radius, boids.dt, boids.scratch)
        grid = build_grid(
            store.space,
            columns.position,
            float(np.median(plans.sight[:: len(boids) // 31 + 1])),
            columns.solid,
        )
        in_shares(_dodge, len(grid.rows), columns, goals, plans, grid, boids.dt, boids.scratch)
        store.shared[Anticipated] = Anticipated(store.clock.steps, plans)
        return boids.scratch


@kernel
def _intend(
    boids: BoidTable,
    goals: GoalTable,
    steering: Vectors32,
    plans: Intentions,
    largest: float,
    dt: float,
    out: Vectors32,
) -> None:
    for row in range(len(boids)):
        velocity, radius, speed, role = (
            boids.velocity[row],
            boids.radius[row],
            boids.max_speed[row],
            boids.role[row],
        )
        asked = asked_velocity(boids, goals, steering, row) if role >= Role.SLOT else velocity
        wanted = limit(asked, speed)
        plans.surplus[row] = asked - wanted
        plans.wanted[row], plans.expected[row] = wanted, (wanted + velocity) * 0.5
        notice = max(2 * math.sqrt(radius / boids.max_accel[row]), 2 * dt)  # time enough to step aside
        plans.sight[row] = max(radius + largest + 2 * speed * notice, 8 * radius)
        plans.yields[row] = (
            0.0 if role == Role.FIXED else _AT_REST if role >= Role.SLOT and goals.resting[row] else 1.0
        )
        plans.horizon[row] = _horizon(boids, goals, plans, row)
        out[row] = filled(velocity, 0.0)


@kernel
def _dodge(
    boids: BoidTable,
    goals: GoalTable,
    plans: Intentions,
    grid: Grid,
    dt: float,
    out: Vectors32,
    start: int,
    stop: int,
) -> None:
    """Each lane is one boid of a squad, as in the neighbor pass."""
    runs, rows, offsets = new_runs(), on_stack(np.int32(0)), on_stack(single(grid.cells.origin))
    while start < stop:
        end, here, low, high = next_squad(grid, boids.position, plans.sight, start, stop)
        count, stride = gather_candidates(grid, boids.position, start, low, high, 0, runs, rows, offsets)
        wanted = dodge = filled(here, 0.0)
        radius = sight = horizon = soonest = yields = team = number = effort = spread(0.0)
        for lane in range(LANES):
            row = grid.rows[min(start + lane, end - 1)]
            wanted = put(wanted, lane, plans.wanted[row])
            radius = put(radius, lane, boids.radius[row])
            sight = put(sight, lane, plans.sight[row])
            horizon = put(horizon, lane, plans.horizon[row])
            soonest = put(soonest, lane, max(2 * dt, 1.5 * boids.radius[row] / boids.max_speed[row]))
            yields = put(yields, lane, plans.yields[row])
            team = put(team, lane, boids.team[row])
            number = put(number, lane, row)
        gap = sight - radius
        for index in range(count):
            other = rows[index]
            offset = offsets[index] - here
            distance = root(dot(offset, offset)) + (number == other) * sight  # so that none sees itself
            touching = radius + boids.radius[other]
            gap = lesser(gap, distance - touching)
            closing = wanted - plans.expected[other]
            approach, speed2 = dot(offset, closing), dot(closing, closing) + 1e-20
            time = lesser(approach / speed2, horizon)
            miss, needed = offset - closing * time, touching * _MARGIN
            at_risk = (approach > 0.0) & (dot(miss, miss) < needed * needed) & (distance < sight)
            if not anywhere(at_risk):
                continue
            share = _share(yields, plans.yields[other], team == boids.team[other])
            if boids.role[other] == Role.TARGET:
                share *= _other_goal(boids, goals, grid, other, start, end)
            fading = lesser(4.0 - 4.0 * distance / sight, 1.0)
            speed = at_risk * ((needed - root(dot(miss, miss))) * share * fading / greater(time, soonest))
            miss += left_of(closing) * (touching * _KEEP_RIGHT / root(speed2))
            dodge, effort = dodge - miss * (speed / root(dot(miss, miss) + 1e-20)), effort + speed
        for lane in range(end - start):
            row = grid.rows[start + lane]
            plans.gap[row] = pick(gap, lane) if stride == 1 else 0.0
            if pick(effort, lane) > 0:
                change = _with_right_of_way(boids, goals, plans, row, pick(dodge, lane), pick(effort, lane))
                # Blending limits the sum, and a surplus would water the dodge down.
                out[row] = (change - plans.surplus[row]) * (boids.max_accel[row] / boids.max_speed[row])
        start = end


@inline
def _share(mine: Any, theirs: float, friends: Any) -> Any:
    """Friends share the work, and one at rest does most. A resting enemy does none."""
    mine = greater((mine < _AT_REST) * mine, friends * mine)
    others = greater(spread(theirs if theirs < _AT_REST else 0.0), friends * spread(theirs))
    return _EAGERNESS * mine / (mine + others + 1e-9)


@inline
def _horizon(boids: BoidTable, goals: GoalTable, plans: Intentions, row: int) -> float:
    """How far ahead in time it looks: not past its arrival."""
    ahead = plans.sight[row] / boids.max_speed[row]
    if boids.role[row] >= Role.SLOT and not goals.moving[row] and not goals.resting[row]:
        ahead = min(ahead, goals.remaining[row] / (length(plans.wanted[row]) + 1e-20))
    return float(ahead)


@inline
def _other_goal(boids: BoidTable, goals: GoalTable, grid: Grid, other: int, start: int, end: int) -> Any:
    """1 in the lanes that are not sent to the same point as `other`. Those that are pack up against it."""
    result = spread(1.0)
    for lane in range(end - start):
        row = grid.rows[start + lane]
        if (
            boids.role[row] == Role.TARGET
            and length(goals.point[row] - goals.point[other]) < boids.radius[row]
        ):
            result = put(result, lane, 0.0)
    return result


@inline
def _with_right_of_way(
    boids: BoidTable, goals: GoalTable, plans: Intentions, row: int, dodge: Vector, effort: float
) -> Vector:
    """Hemmed in from both sides, or getting nowhere, a boid bears right. That turns a crush into a roundabout."""
    wanted, speed = plans.wanted[row], boids.max_speed[row]
    angle = min(_SWIRL * (effort - length(dodge)) / speed, _MOST_SWIRL)
    if boids.role[row] >= Role.SLOT:
        angle = max(angle, min(2 * (goals.stalled[row] - 0.2), _BACKING_OFF))
        angle *= goals.remaining[row] > 4 * boids.radius[row]
    return limit(dodge, speed) + turned(wanted, direction(wanted, -angle)) - wanted
