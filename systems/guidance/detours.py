"""Single boids that cannot go straight to their slot or their Target: asking for a route, and following it."""

from typing import Any

from ecsflock.engine.compiled import HEAVY, Vector, braking_speed, dot, filled, inline, length, parallel, routine, unit
from ecsflock.engine.ground.lines import free_run, sees, travel
from ecsflock.engine.ground.pieces import Ground, Mover, is_even, resized
from ecsflock.engine.ground.points import SIGHT, speed_at
from ecsflock.engine.navigation.router import Router
from ecsflock.engine.navigation.trips import is_beside, is_direct
from ecsflock.engine.spatial.space import inside, shortest

from ..state.store import Store
from ..state.tables import BoidTable, Role, mover_of, passage_of, top_speed
from ..survey import Survey, ground_of
from ..system import Phase, System
from .goals import Asking, Detour, DetourTable, GoalTable, TargetTable, near_enough
from .requests import answer_requests
from .skirting import skirt_spheres
from .waypoints import Waypoints, WaypointTable

_BETWEEN_LOOKS = 0.1  # seconds
_BETWEEN_RETRIES = 60  # steps
_DRIFT = 0.2  # of the distance to its goal: when that has moved so far, it asks again
_NOTICE = 0.5  # seconds before the end of a part of its route, at which it asks for the next
_SHORT_TRIP = 8.0  # radii: too short to gain by going round to faster ground
_NO_SLOWER = 1.02


class DetourSystem(System):
    phase = Phase.PLAN
    keeps_plans = True

    def run(self, store: Store) -> None:
        if not (store.census.slots or store.census.targets):
            return
        ground = ground_of(store)
        detours = store.table(DetourTable)
        goals = store.table(GoalTable)
        if ground is None:
            if detours.status.any():
                goals.resting[detours.status != Detour.NONE] = False
                detours.clear(slice(None))
            return
        boids = store.boids
        clock = store.clock
        if store.dims == 3:
            skirt_spheres(boids, goals, store.table(TargetTable), detours, ground, clock.dt, range(len(boids)))
            return
        period = max(1, round(_BETWEEN_LOOKS / clock.dt))
        tables = goals, store.table(TargetTable), detours, store.state(Waypoints).table
        changed_at = store.state(Survey).changed_at
        asking = _find_way(boids, *tables, ground, clock.steps, changed_at, period, clock.dt, range(len(boids)))
        if asking and store.state(Router).has_work_left:
            answer_requests(store)


@inline
def _can_reach(ground: Ground, mover: Mover, here: Vector, way: Vector, stop_within: float) -> Any:
    """Whether going straight gets it there, or as near as its body lets it come to a goal beside a wall."""
    radius = mover.radius
    share = free_run(ground, mover, here, way, radius * SIGHT)
    is_within = length(way) * (1 - share) <= stop_within - radius
    return share == 1 or is_within or is_beside(ground, mover, here + way * share, here + way)


@routine
def _is_quickest(boids: BoidTable, goals: GoalTable, ground: Ground, mover: Mover, row: int, way: Vector) -> bool:
    """Whether going straight is. A member near its slot, or any boid near its goal, only keeps off worse ground."""
    here = boids.position[row]
    if is_even(ground, mover):
        return True
    if boids.role[row] == Role.TARGET and length(way) > _SHORT_TRIP * mover.radius:
        return bool(is_direct(ground, mover, here, goals.point[row]))
    at_the_goal = speed_at(ground, mover, here + way)
    slowest = min(boids.ground_speed[row], at_the_goal if at_the_goal else 1.0, 1.0)
    return bool(travel(ground, mover, here, way) * slowest <= _NO_SLOWER * length(way) + mover.radius)


@routine
def _can_skip(ground: Ground, mover: Mover, here: Vector, via: Vector, then: Vector) -> bool:
    if not sees(ground, mover, here, then):
        return False
    if is_even(ground, mover):
        return True
    round_about = travel(ground, mover, here, shortest(ground.space, via - here)) + travel(
        ground, mover, via, then - via
    )
    return bool(travel(ground, mover, here, shortest(ground.space, then - here)) <= round_about * (1 + 1e-6))


@routine
def _look(
    boids: BoidTable,
    goals: GoalTable,
    targets: TargetTable,
    detours: DetourTable,
    waypoints: WaypointTable,
    ground: Ground,
    row: int,
    at_via: bool,
    may_have_opened: bool,
) -> tuple[Detour, bool]:
    """Its new status, and whether it wants a route. It may pass on to its next waypoint."""
    here = boids.position[row]
    mover = mover_of(boids, row, True)
    radius = mover.radius
    way = shortest(ground.space, goals.point[row] - here)
    if _can_reach(ground, mover, here, way, near_enough(boids, targets, row)) and _is_quickest(
        boids, goals, ground, mover, row, way
    ):
        return Detour.NONE, False
    drift = length(shortest(ground.space, goals.point[row] - detours.goal[row]))
    is_same_errand = drift < 2 * radius and detours.passage[row] == passage_of(boids, row)
    if detours.status[row] == Detour.HOPELESS and is_same_errand and not may_have_opened:
        return Detour.HOPELESS, False
    if detours.status[row] != Detour.FOLLOWING or drift > 0.5 * length(way) + 4 * radius:
        return Detour.LOST, True

    via = waypoints.point[detours.next[row]]
    if length(inside(ground.space, via, 0.0) - via) > radius:  # the world has shrunk
        return Detour.LOST, True
    wants_route = drift > _DRIFT * length(way) + 2 * radius or (detours.dead_end[row] and may_have_opened)
    if detours.next[row] < detours.end[row] - 1:
        if at_via or _can_skip(ground, mover, here, via, waypoints.point[detours.next[row] + 1]):
            detours.next[row] += 1
            return Detour.FOLLOWING, wants_route
    elif detours.is_partial[row] and not at_via:
        wants_route |= length(shortest(ground.space, via - here)) < _NOTICE * boids.max_speed[row]
    elif at_via or goals.stalled[row] > 1:
        return (Detour.HOPELESS, False) if detours.dead_end[row] and is_same_errand else (Detour.LOST, True)
    return (
        (Detour.FOLLOWING, wants_route)
        if sees(ground, resized(mover, 0.5 * radius), here, via)
        else (Detour.LOST, True)
    )


@parallel(HEAVY, most_dims=2)
def _find_way(
    boids: BoidTable,
    goals: GoalTable,
    targets: TargetTable,
    detours: DetourTable,
    waypoints: WaypointTable,
    ground: Ground,
    step: int,
    changed_at: int,
    period: int,
    dt: float,
    rows: range,
) -> int:
    """Returns how many want a route."""
    asking = 0
    for row in rows:
        was = detours.status[row]
        if boids.role[row] < Role.SLOT or goals.remaining[row] < 0.1 * boids.radius[row]:
            detours.status[row] = Detour.NONE
            detours.request[row] = Asking.NO
            continue
        at_via = was == Detour.FOLLOWING and _is_at_via(boids, detours, waypoints, ground, row, dt)
        if at_via or (step + row) % period == 0:
            may_have_opened = detours.asked[row] < min(changed_at, step - _BETWEEN_RETRIES + 1)
            status, wants_route = _look(boids, goals, targets, detours, waypoints, ground, row, at_via, may_have_opened)
            detours.status[row] = status
            if not wants_route:
                detours.request[row] = Asking.NO
            elif detours.request[row] == Asking.NO:
                detours.request[row] = Asking.WAITING
                detours.asked[row] = step
            if status != was and (status == Detour.LOST or was == Detour.HOPELESS):
                goals.resting[row] = False
        asking += detours.request[row] != Asking.NO
        if detours.status[row] != Detour.NONE:
            _follow(boids, goals, detours, waypoints, ground, row, dt)
    return asking


@inline
def _ends_at_via(detours: DetourTable, row: int) -> Any:
    return detours.next[row] == detours.end[row] - 1 and not detours.is_partial[row]


@inline
def _is_at_via(
    boids: BoidTable, detours: DetourTable, waypoints: WaypointTable, ground: Ground, row: int, dt: float
) -> Any:
    stride = 0.0 if _ends_at_via(detours, row) else top_speed(boids, row) * dt
    return length(shortest(ground.space, waypoints.point[detours.next[row]] - boids.position[row])) < max(
        0.3 * boids.radius[row], stride
    )


@inline
def _follow(
    boids: BoidTable,
    goals: GoalTable,
    detours: DetourTable,
    waypoints: WaypointTable,
    ground: Ground,
    row: int,
    dt: float,
) -> None:
    here = boids.position[row]
    status = detours.status[row]
    if status == Detour.LOST:
        goals.stalled[row] = 0
        return
    goals.pull[row] = goals.facing[row] = filled(here, 0.0)
    if status == Detour.HOPELESS or (goals.resting[row] and boids.role[row] == Role.TARGET):
        goals.carry[row] = filled(here, 0.0)
        return
    via = waypoints.point[detours.next[row]]
    to_via = shortest(ground.space, via - here)
    # Slow down for a sharp corner, and for the last one.
    is_last = detours.next[row] == detours.end[row] - 1
    straightness = 1.0 if is_last else max(dot(unit(to_via), unit(waypoints.point[detours.next[row] + 1] - via)), 0.0)
    speed = top_speed(boids, row) * (0.0 if _ends_at_via(detours, row) else 0.3 + 0.7 * straightness)
    speed = min(speed + braking_speed(length(to_via), 0.5 * boids.max_accel[row], dt), top_speed(boids, row))
    goals.carry[row] = unit(to_via) * speed
    goals.resting[row] = False
    goals.at_home[row] = False
    goals.remaining[row] = length(to_via) + 2 * boids.radius[row]
