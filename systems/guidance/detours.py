"""Route finding for single boids that cannot see their slot or their Target."""

import numpy as np

from ecsflock.engine.compiled import (
    HEAVY,
    Array,
    Vector,
    braking_speed,
    dot,
    filled,
    inline,
    length,
    parallel,
    routine,
    unit,
)
from ecsflock.engine.navigation.ground import Ground
from ecsflock.engine.navigation.lattice import end_of_the_way
from ecsflock.engine.navigation.smoothing import smooth_path
from ecsflock.engine.spatial.capsules import SIGHT, CapsuleIndex, free_run
from ecsflock.engine.spatial.space import shortest
from ecsflock.engine.vectors import norms

from ..state.store import Store
from ..state.tables import BoidTable, Role
from ..survey import ground_of, lattices_of
from ..system import Phase, System
from .goals import Detour, DetourTable, GoalTable, TargetTable
from .waypoints import Waypoints

_BETWEEN_LOOKS = 0.1  # seconds
_BETWEEN_RETRIES = 60  # steps
_MOST_SERVED = 128  # boids a search


class DetourSystem(System):
    phase = Phase.PLAN
    keeps_plans = True

    def run(self, store: Store) -> None:
        if not (store.census.slots or store.census.targets) or store.dims == 3:
            return
        ground = ground_of(store)
        detours = store.table(DetourTable)
        if ground is None:
            if store.state(Waypoints).ahead or detours.status.any():
                store.table(GoalTable).resting[detours.status != Detour.NONE] = False
                detours.status[:] = Detour.NONE
                store.state(Waypoints).ahead.clear()
            return
        boids = store.boids
        goals = store.table(GoalTable)
        clock = store.clock
        if clock.steps - ground.born <= _BETWEEN_RETRIES:  # a way may have opened
            stale = detours.asked < min(ground.born, clock.steps - _BETWEEN_RETRIES + 1)
            retry = (detours.status == Detour.HOPELESS) & stale
            detours.status[retry] = Detour.LOST
            detours.asked[retry] = clock.steps
            goals.resting[retry] = False
            detours.via[retry] = boids.position[retry]
        for row in np.flatnonzero(detours.status == Detour.PASSED).tolist():
            _take_waypoint(store, row)
        period = max(1, round(_BETWEEN_LOOKS / clock.dt))
        tables = goals, store.table(TargetTable), detours
        _find_way(boids, *tables, ground.mapped, clock.steps, period, clock.dt, range(len(boids)))
        if lattices_of(store).last_turn < clock.steps and len(lost := np.flatnonzero(detours.status == Detour.LOST)):
            _search(store, ground, lost[np.argsort(detours.asked[lost], kind="stable")])


def _take_waypoint(store: Store, row: int) -> None:
    detours = store.table(DetourTable)
    boid = int(store.boids.id[row])
    ahead = store.state(Waypoints).ahead.pop(boid, None)
    if ahead is None:
        detours.status[row] = Detour.NONE
        return
    detours.via[row] = ahead[0]
    detours.then[row] = ahead[min(1, len(ahead) - 1)]
    detours.status[row] = Detour.FOLLOWING
    detours.last[row] = len(ahead) == 1
    if len(ahead) > 1:
        store.state(Waypoints).ahead[boid] = ahead[1:]


def _search(store: Store, ground: Ground, lost: Array) -> None:
    """Search from the goal of the boid that has waited longest, for it and for all that are going near there."""
    boids = store.boids
    detours = store.table(DetourTable)
    goals = store.table(GoalTable)
    first = lost[0]
    radius = float(boids.radius[lost[0]])
    lattice = lattices_of(store).take_turn(ground, radius, int(detours.asked[first]), store.clock.steps)
    if lattice is None:
        return
    goal = goals.point[first]
    node = int(lattice.attach(boids.position[lost[:1]])[0])
    if node < 0:
        detours.status[first] = Detour.HOPELESS
        return
    end, source, reached = end_of_the_way(ground, lattice, goal, node, store.table(TargetTable).stop_within[first])
    apart = norms(store.space.shortest(goals.point[lost] - goal))
    trip = norms(store.space.shortest(goals.point[lost] - boids.position[lost]))
    near = apart <= (np.maximum(0.5 * trip, 20 * radius) if reached else radius)
    near &= lattice.serves(ground, detours.asked[lost])
    lost = lost[near & (boids.radius[lost] <= lattice.radius * 1.0001)][: 4 * _MOST_SERVED]
    if reached:
        lost = lost[(lost == first) | ground.sees(goals.point[lost], end[None], radius)]
    lost = lost[:_MOST_SERVED]
    nodes = lattice.attach(boids.position[lost])
    costs, toward = lattice.districts.search(source, nodes[nodes >= 0], 2 * radius)
    for row, start in zip(lost.tolist(), nodes.tolist(), strict=True):
        if start >= 0 and np.isfinite(costs[start]):
            corners = smooth_path(lattice.nodes, boids.position[row], start, toward, end, 2 * radius)
            store.state(Waypoints).ahead[int(boids.id[row])] = corners[1:]
            detours.dead_end[row] = not reached
            detours.goal[row] = goals.point[row]
            _take_waypoint(store, row)
    if len(store.state(Waypoints).ahead) > 2 * np.count_nonzero(detours.status) + 256:
        under_way = boids.id[detours.status != Detour.NONE].tolist()
        store.state(Waypoints).ahead = {
            boid: store.state(Waypoints).ahead[boid] for boid in under_way if boid in store.state(Waypoints).ahead
        }


@inline
def _sees(solids: CapsuleIndex, here: Vector, there: Vector, radius: float) -> bool:
    return free_run(solids, here, shortest(solids.space, there - here), radius * SIGHT) == 1


@inline
def _can_reach(solids: CapsuleIndex, here: Vector, way: Vector, radius: float, stop_within: float) -> bool:
    """Whether going straight gets it there, or as near as its body lets it come to a goal beside a wall."""
    short = length(way) * (1 - free_run(solids, here, way, radius * SIGHT))
    return bool(
        short == 0
        or short <= stop_within - radius
        or (short < 1.5 * radius and free_run(solids, here, way, 1e-3 * radius) == 1)
    )


@routine
def _look(
    boids: BoidTable,
    goals: GoalTable,
    targets: TargetTable,
    detours: DetourTable,
    solids: CapsuleIndex,
    row: int,
    at_via: bool,
) -> Detour:
    here = boids.position[row]
    radius = float(boids.radius[row])
    status = detours.status[row]
    stop_within = max(targets.stop_within[row], 3.5 * radius * (targets.entity[row] != 0))
    if _can_reach(solids, here, shortest(solids.space, goals.point[row] - here), radius, stop_within):
        return Detour.NONE
    goal_moved = length(shortest(solids.space, goals.point[row] - detours.goal[row]))
    if status == Detour.HOPELESS and goal_moved < 2 * radius:
        return Detour.HOPELESS
    if status != Detour.FOLLOWING or goal_moved > 0.5 * goals.remaining[row] + 4 * radius:
        return Detour.LOST
    if detours.last[row] and (at_via or goals.stalled[row] > 1):
        return Detour.HOPELESS if detours.dead_end[row] and goal_moved < 2 * radius else Detour.LOST
    if not detours.last[row] and (at_via or _sees(solids, here, detours.then[row], radius)):
        return Detour.PASSED
    return Detour.FOLLOWING if _sees(solids, here, detours.via[row], 0.5 * radius) else Detour.LOST


@parallel(HEAVY)
def _find_way(
    boids: BoidTable,
    goals: GoalTable,
    targets: TargetTable,
    detours: DetourTable,
    solids: CapsuleIndex,
    step: int,
    period: int,
    dt: float,
    rows: range,
) -> None:
    space = solids.space
    for row in rows:
        here = boids.position[row]
        radius = float(boids.radius[row])
        status = detours.status[row]
        if boids.role[row] < Role.SLOT or goals.remaining[row] < 0.1 * radius:
            detours.status[row] = Detour.NONE
            continue
        to_via = shortest(space, detours.via[row] - here)
        stride = 0.0 if detours.last[row] else boids.max_speed[row] * dt
        at_via = status == Detour.FOLLOWING and length(to_via) < max(0.3 * radius, stride)
        if at_via or (step + row) % period == 0:
            detours.status[row] = _look(boids, goals, targets, detours, solids, row, at_via)
            if detours.status[row] == Detour.LOST and status != Detour.LOST:
                detours.via[row] = detours.via[row] if status == Detour.FOLLOWING else here
                detours.asked[row] = step
                goals.resting[row] = False
            elif detours.status[row] == Detour.NONE and status == Detour.HOPELESS:
                goals.resting[row] = False
            status = detours.status[row]
        if status == Detour.NONE:
            continue
        goals.pull[row] = goals.facing[row] = filled(here, 0.0)
        if status == Detour.HOPELESS or (goals.resting[row] and boids.role[row] == Role.TARGET):
            goals.carry[row] = filled(here, 0.0)
            continue
        to_via = shortest(space, detours.via[row] - here)
        # Slow down for a sharp corner, and for the last one.
        straightness = max(dot(unit(to_via), unit(shortest(space, detours.then[row] - detours.via[row]))), 0.0)
        speed = boids.max_speed[row] * (0.0 if detours.last[row] or status == Detour.LOST else 0.3 + 0.7 * straightness)
        speed = min(speed + braking_speed(length(to_via), 0.5 * boids.max_accel[row], dt), boids.max_speed[row])
        goals.carry[row] = unit(to_via) * speed
        goals.resting[row] = False
        goals.at_home[row] = False
        goals.remaining[row] = length(to_via) + 2 * radius
        goals.stalled[row] *= status == Detour.FOLLOWING
