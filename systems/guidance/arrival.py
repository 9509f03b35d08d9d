"""Arrive-and-stop: a boid that reaches a resting goal stops dead, and stays so until the goal or it is moved."""

import math
from typing import Any

import numpy as np

from ecsflock.engine.compiled import Ints, Vector, clamp, filled, inline, kernel, length
from ecsflock.engine.spatial.space import Space, shortest

from ..state.store import Store
from ..state.tables import BoidTable, Role, top_speed
from ..system import Phase, System
from .goals import Detour, DetourTable, GoalTable, Outcome, TargetTable

_THERE = 1e-3  # of its radius
STUCK = 1.0  # stalls, as `stall_time` counts them
_PACKED = 0.8  # stalls: time to slide round a crowd into a hollow


class ArrivalSystem(System):
    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        if store.census.slots or store.census.targets:
            boids = store.boids
            found = np.empty(len(store.boids), np.int64)
            tables = store.table(GoalTable), store.table(TargetTable), store.table(DetourTable)
            if count := _arrive(boids, *tables, store.space, store.clock.dt, found):
                blocked = store.table(TargetTable).announced[found[:count]] == Outcome.BLOCKED.value
                for entity, is_blocked in zip(boids.entity[found[:count]].tolist(), blocked.tolist(), strict=True):
                    store.events.post("boid_blocked" if is_blocked else "boid_arrived", entity)


@inline
def stall_time(boids: BoidTable, row: int) -> Any:
    """How long without headway counts as being stuck: a second, or longer for a slow or sluggish boid."""
    radius = boids.radius[row]
    return max(1.0, 20 * radius / top_speed(boids, row), 6 * math.sqrt(radius / boids.max_accel[row]))


@kernel
def _arrive(
    boids: BoidTable,
    goals: GoalTable,
    targets: TargetTable,
    detours: DetourTable,
    space: Space,
    dt: float,
    arrivals: Ints,
) -> int:
    """Lists the boids that have just reached a Target."""
    count = 0
    for row in range(len(boids)):
        if boids.role[row] < Role.SLOT:
            continue
        _note_headway(boids, goals, row, dt)
        _stop_or_wake(boids, goals, targets, detours, space, row, dt)
        has_target = boids.role[row] == Role.TARGET
        hopeless = detours.status[row] == Detour.HOPELESS
        resting = goals.resting[row]
        moving = goals.moving[row]
        chasing = has_target and targets.entity[row] != 0
        goals.at_home[row] = resting or (goals.at_home[row] and not moving and not chasing)
        goals.crowded[row] &= not resting and goals.stalled[row] > 0
        # Behaviors lose their say as a boid nears a resting goal, or it could never settle there.
        nearness = goals.remaining[row] * boids.max_accel[row] / (2 * boids.max_speed[row] ** 2)
        goals.pliancy[row] = 0.0 if resting else 1.0 if moving else clamp(nearness, 0.0, 1.0)
        if not has_target:
            continue
        outcome = Outcome.BLOCKED if hopeless else Outcome.ARRIVED
        got_away = chasing and goals.remaining[row] > 4 * boids.radius[row] and not resting
        if (resting or _is_there(boids, goals, row)) and targets.announced[row] != outcome:
            arrivals[count] = row
            count += 1
            targets.announced[row] = outcome
        elif got_away and targets.announced[row] == Outcome.ARRIVED:
            targets.announced[row] = Outcome.NONE
    return count


@inline
def _is_there(boids: BoidTable, goals: GoalTable, row: int) -> Any:
    return goals.remaining[row] < _THERE * boids.radius[row]


@inline
def to_goal(boids: BoidTable, goals: GoalTable, space: Space, row: int) -> Vector:
    return shortest(space, goals.point[row] - boids.position[row])


@inline
def _note_headway(boids: BoidTable, goals: GoalTable, row: int, dt: float) -> None:
    gain = goals.closest[row] - goals.remaining[row]  # a large loss is a new goal, or a new waypoint
    headway = gain > 0.25 * boids.radius[row] or gain < -8 * boids.radius[row] or goals.closest[row] == 0
    if goals.moving[row] or goals.resting[row] or headway:
        goals.closest[row] = goals.remaining[row]
        goals.stalled[row] = 0.0
    else:
        goals.stalled[row] += dt / stall_time(boids, row)


@inline
def _stop_or_wake(
    boids: BoidTable, goals: GoalTable, targets: TargetTable, detours: DetourTable, space: Space, row: int, dt: float
) -> None:
    radius = boids.radius[row]
    there = _is_there(boids, goals, row)
    status = detours.status[row]
    if goals.moving[row]:
        goals.resting[row] = False
    elif goals.resting[row]:
        slack = radius * (_THERE if length(goals.rest_offset[row]) < _THERE * radius else 0.25)
        pushed = length(to_goal(boids, goals, space, row) - goals.rest_offset[row]) >= slack
        goals.resting[row] = length(boids.velocity[row]) == 0 if there else not pushed
    elif goals.remaining[row] < 2 * radius or goals.crowded[row] or goals.waiting[row] or status == Detour.HOPELESS:
        # As near as it will get: among others at the same point, or up against something.
        has_target = boids.role[row] == Role.TARGET
        speed = length(boids.velocity[row])
        crowded = has_target and goals.crowded[row] and goals.stalled[row] > _PACKED and status != Detour.LOST
        if crowded and status != Detour.NONE and detours.dead_end[row]:
            detours.status[row] = Detour.HOPELESS
        has_been_there = targets.announced[row] == Outcome.ARRIVED and length(goals.rest_offset[row]) < _THERE * radius
        obstructed = has_target and goals.stalled[row] > STUCK and goals.remaining[row] < 2 * radius
        gave_up = status == Detour.HOPELESS or goals.waiting[row] or crowded or (obstructed and not has_been_there)
        if gave_up or (there and speed * dt < _THERE * radius and speed < 0.01 * boids.max_speed[row]):
            goals.resting[row], goals.rest_offset[row] = True, to_goal(boids, goals, space, row)
            boids.velocity[row] = filled(space.size, 0.0)
