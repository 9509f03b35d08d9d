"""Arrive-and-stop: a boid that reaches a resting goal stops dead, and stays so until the goal or it is moved."""

import math
from typing import Any

import numpy as np

from ecsflock.components import (
    AnchorTable,
    BoidTable,
    Detour,
    DetourTable,
    GoalTable,
    Ints,
    Outcome,
    Role,
    Space,
    Store,
    TargetTable,
    clamp,
    dot,
    filled,
    inline,
    kernel,
    length,
    shortest,
)

from .system import Phase, System

_THERE = 1e-3  # of its radius
_STUCK = 1.0  # stalls, as `_stall_time` counts them


class ArrivalSystem(System):
    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        if store.census.slots or store.census.targets:
            boids, found = store.boids, np.empty(len(store.boids), np.int64)
            tables = store.table(GoalTable), store.table(TargetTable), store.table(DetourTable), store.anchors
            for row in found[: _arrive(boids, *tables, store.space, store.clock.dt, found)].tolist():
                blocked = tables[1].announced[row] == Outcome.BLOCKED
                store.events.append(("boid_blocked" if blocked else "boid_arrived", int(boids.entity[row])))


@inline
def _stall_time(boids: BoidTable, row: int) -> Any:
    """How long without headway counts as being stuck: a second, or longer for a slow or sluggish boid."""
    radius = boids.radius[row]
    return max(1.0, 20 * radius / boids.max_speed[row], 6 * math.sqrt(radius / boids.max_accel[row]))


@kernel
def _arrive(
    boids: BoidTable,
    goals: GoalTable,
    targets: TargetTable,
    detours: DetourTable,
    anchors: AnchorTable,
    space: Space,
    dt: float,
    arrivals: Ints,
) -> int:
    """Also counts each flock's unsettled members, and lists the boids that have just reached a Target."""
    count = 0
    for k in range(len(anchors)):
        anchors.unsettled[k] = anchors.stuck[k] = anchors.cut_off[k] = 0
        anchors.still_for[k] = anchors.still_for[k] + dt if anchors.still[k] else 0.0
    for row in range(len(boids)):
        if boids.role[row] < Role.SLOT:
            continue
        radius = boids.radius[row]
        remaining = goals.remaining[row]
        has_target = boids.role[row] == Role.TARGET
        gain = goals.closest[row] - remaining  # a large loss is a new goal, or a new waypoint
        headway = gain > 0.25 * radius or gain < -8 * radius or goals.closest[row] == 0
        if headway or goals.moving[row] or goals.resting[row]:
            goals.closest[row], goals.stalled[row] = remaining, 0.0
        else:
            goals.stalled[row] += dt / _stall_time(boids, row)

        offset, speed = shortest(space, goals.point[row] - boids.position[row]), length(boids.velocity[row])
        there, hopeless = remaining < _THERE * radius, detours.status[row] == Detour.HOPELESS
        if goals.resting[row]:
            slack = radius * (_THERE if length(goals.rest_offset[row]) < _THERE * radius else 0.25)
            undisturbed = there or length(offset - goals.rest_offset[row]) < slack
            goals.resting[row] = undisturbed and not goals.moving[row] and (speed == 0 or not there)
        elif not goals.moving[row]:
            # As near as it will get: among others at the same point, or up against something.
            crowded = goals.crowded[row] and goals.stalled[row] > 0.2 and detours.status[row] != Detour.LOST
            if has_target and crowded and detours.status[row] != Detour.NONE and detours.dead_end[row]:
                detours.status[row], hopeless = Detour.HOPELESS, True
            has_been_there = (
                targets.announced[row] == Outcome.ARRIVED and length(goals.rest_offset[row]) < _THERE * radius
            )
            obstructed = goals.stalled[row] > _STUCK and remaining < 2 * radius and not has_been_there
            gave_up = hopeless or (has_target and (crowded or obstructed))
            if gave_up or (there and speed * dt < _THERE * radius and speed < 0.01 * boids.max_speed[row]):
                goals.resting[row] = True
                goals.rest_offset[row] = offset
                boids.velocity[row] = filled(offset, 0.0)
        chasing = has_target and targets.entity[row] != 0
        goals.at_home[row] = goals.resting[row] or (goals.at_home[row] and not goals.moving[row] and not chasing)
        goals.crowded[row] &= not goals.resting[row] and goals.stalled[row] > 0
        # Behaviors lose their say as a boid nears a resting goal, or it could never settle there.
        nearness = remaining * boids.max_accel[row] / (2 * boids.max_speed[row] ** 2)
        goals.pliancy[row] = 0.0 if goals.resting[row] else 1.0 if goals.moving[row] else clamp(nearness, 0.0, 1.0)

        if has_target:
            got_away = chasing and remaining > 4 * radius and not goals.resting[row]
            outcome = Outcome.BLOCKED if hopeless else Outcome.ARRIVED
            if (goals.resting[row] or there) and targets.announced[row] != outcome:
                arrivals[count], count, targets.announced[row] = row, count + 1, outcome
            elif got_away and targets.announced[row] == Outcome.ARRIVED:
                targets.announced[row] = Outcome.NONE
        elif hopeless or goals.stalled[row] > 2 * _STUCK:
            anchors.stuck[boids.flock[row]] += 1
            anchors.cut_off[boids.flock[row]] += length(offset) > 3 * anchors.spacing[boids.flock[row]]
        else:
            facing = goals.facing[row]
            turned = dot(facing, facing) == 0 or length(facing - boids.heading[row]) < 1e-6
            # Where several flocks are sent to the same ground, the jostling would never end.
            k = boids.flock[row]
            overdue = anchors.still_for[k] > 6 * _stall_time(boids, row) and length(offset) < 2 * anchors.spacing[k]
            anchors.unsettled[k] += not (goals.resting[row] and turned) and not (overdue and goals.stalled[row] > 0.3)
    return count
