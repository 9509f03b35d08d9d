"""Anticipation: solid boids see collisions coming, and step aside in time."""

import math
from typing import NamedTuple

import numpy as np

from ecsflock.components import (
    LANES,
    Array,
    BoidTable,
    Floats32,
    GoalTable,
    Role,
    Table,
    Vectors32,
    anywhere,
    dot,
    filled,
    greater,
    in_shares,
    inline,
    kernel,
    length,
    lesser,
    limit,
    pick,
    put,
    root,
    shortest,
    single,
    spread,
    turned,
    vector,
)

from ..behavior import Behavior
from ..blending import asked_velocity
from ..boids import Boids
from ..grid import Grid, build_grid, find_runs, in_strip, new_runs, next_group, sample_stride

_MARGIN = 1.18  # of the sum of the radii; under a huddle's spacing
_KEEP_RIGHT = 0.15  # of the same: breaks head-on ties, and turns a crush into a roundabout


class Intentions(Table):
    lasting = False

    wanted: Vectors32  # the velocity that it would have with nobody in the way
    expected: Vectors32  # the one that others reckon with
    surplus: Vectors32  # what it is asked for beyond its speed
    sight: Floats32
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
            0.0 if role == Role.FIXED else 3.0 if role >= Role.SLOT and goals.resting[row] else 1.0
        )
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
    runs, space = new_runs(), grid.cells.space
    while start < stop:
        end, low, high, _ = next_group(grid, boids.position, plans.sight, start, stop)
        found, candidates = find_runs(grid, low, high, runs)
        origin = boids.position[grid.rows[start]]
        here = wanted = dodge = spread(filled(origin, 0.0))
        radius = sight = horizon = soonest = yields = team = number = spread(0.0)
        for lane in range(LANES):
            row = grid.rows[min(start + lane, end - 1)]
            here, wanted = (
                put(here, lane, shortest(space, boids.position[row] - origin)),
                put(wanted, lane, plans.wanted[row]),
            )
            radius, sight = put(radius, lane, boids.radius[row]), put(sight, lane, plans.sight[row])
            yields, team, number = (
                put(yields, lane, plans.yields[row]),
                put(team, lane, boids.team[row]),
                put(number, lane, row),
            )
            horizon = put(horizon, lane, _horizon(boids, goals, plans, row))
            soonest = put(soonest, lane, max(2 * dt, 1.5 * boids.radius[row] / boids.max_speed[row]))
        gap = sight - radius
        stride, skip = sample_stride(candidates), 0
        for run in range(found):
            place = runs[run, 0] + skip
            while place < runs[run, 1]:
                other, place = grid.rows[place], place + stride
                if not in_strip(grid, other, runs[run, 2]):
                    continue
                offset = single(shortest(space, boids.position[other] - origin)) - here
                closing, touching = wanted - plans.expected[other], radius + boids.radius[other]
                distance, approach, speed2 = (
                    root(dot(offset, offset)),
                    dot(offset, closing),
                    dot(closing, closing),
                )
                gap = lesser(gap, distance - touching + (number == other) * sight)
                time = lesser(greater(approach, 0.0) / (speed2 + 1e-20), horizon)
                miss = offset - closing * time
                at_risk = (
                    (approach > 0.0)
                    & (dot(miss, miss) < touching * touching * _MARGIN**2)
                    & (distance < sight)
                    & (number != other)
                )
                if not anywhere(at_risk):
                    continue
                overlap = touching * _MARGIN - root(dot(miss, miss))
                miss += vector(closing, (-closing[1], closing[0], 0.0)) * (
                    touching * _KEEP_RIGHT / root(speed2 + 1e-20)
                )
                # Friends share the work, and one at rest does most. A resting enemy does none.
                friend = team == boids.team[other]
                mine = (yields < 2.0) * yields + (friend & (yields > 2.0)) * yields
                theirs = friend * spread(plans.yields[other]) + (team != boids.team[other]) * spread(
                    plans.yields[other] == 1
                )
                share = 1.3 * mine / (mine + theirs + 1e-9) * lesser(4.0 - 4.0 * distance / sight, 1.0)
                if boids.role[other] == Role.TARGET:
                    share = share * _other_goal(boids, goals, grid, other, start, end)
                dodge -= miss * (
                    at_risk * (overlap * share / (root(dot(miss, miss) + 1e-20) * greater(time, soonest)))
                )
            skip = place - runs[run, 1]
        for lane in range(end - start):
            row = grid.rows[start + lane]
            plans.gap[row] = pick(gap, lane) if stride == 1 else 0.0
            change = limit(pick(dodge, lane), boids.max_speed[row]) + _unstick(boids, goals, plans, row)
            if dot(change, change) > 0:  # blending limits the sum, and a surplus would water the dodge down
                change -= plans.surplus[row]
            out[row] = change * (boids.max_accel[row] / boids.max_speed[row])
        start = end


@inline
def _horizon(boids: BoidTable, goals: GoalTable, plans: Intentions, row: int) -> float:
    """How far ahead in time it looks: not past its arrival."""
    ahead = plans.sight[row] / boids.max_speed[row]
    if boids.role[row] >= Role.SLOT and not goals.moving[row] and not goals.resting[row]:
        ahead = min(ahead, goals.remaining[row] / (length(plans.wanted[row]) + 1e-20))
    return float(ahead)


@inline
def _other_goal(boids: BoidTable, goals: GoalTable, grid: Grid, other: int, start: int, end: int) -> Array:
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
def _unstick(boids: BoidTable, goals: GoalTable, plans: Intentions, row: int) -> Array:
    """A boid that is getting nowhere bears ever further right, which takes it round a jam."""
    wanted = plans.wanted[row]
    if (
        boids.role[row] < Role.SLOT
        or goals.stalled[row] < 0.3
        or goals.remaining[row] < 2 * boids.radius[row]
        or plans.gap[row] > boids.radius[row]
    ):
        return filled(wanted, 0.0)
    angle = min(goals.stalled[row] - 0.3, 1.4)
    return turned(wanted, vector(wanted, (math.cos(angle), -math.sin(angle), 0.0))) - wanted
