"""Getting routes for the single boids that have asked, longest waiting first."""

from typing import Any

import numpy as np

from ecsflock.engine.compiled import Array, Codes, Ints, Vector, inline, length, plane_kernel
from ecsflock.engine.ground.pieces import Block, Ground
from ecsflock.engine.ground.points import has_room
from ecsflock.engine.navigation.atlas import Build
from ecsflock.engine.navigation.router import Router
from ecsflock.engine.navigation.trips import Desk, Outcome, TripTable
from ecsflock.engine.spatial.space import Space, shortest

from ..state.store import Store
from ..state.tables import TurningTable, passage_of
from ..survey import landscape_of
from .errands import Errands, errands_of
from .waypoints import Waypoints, WaypointTable, head_for_next
from .ways import Asking, Detour, DetourTable, near_enough, route_mover

_MOST_TRIPS = 1024  # more than a step's work can answer
_MOST_NODES = 1024  # of a route at a time
_LONGEST_WAIT = 30_000  # steps, beyond which all have waited alike
_WORTH_MOVING = 4.0  # radii nearer to its goal, for one that is blocked
_LEAST_BERTH = 2.0  # radii to each side of a vehicle's route, where there is room


def answer_requests(store: Store) -> None:
    detours = store.table(DetourTable)
    rows = np.flatnonzero(detours.request)
    waited = np.minimum(store.clock.steps - detours.asked[rows], _LONGEST_WAIT).astype(np.int16)
    rows = rows[np.argsort(-waited, kind="stable")[:_MOST_TRIPS]]
    hand_out(store, rows, seek(store, rows, detours.minds[rows]))


def seek(store: Store, rows: Array, minds: Array) -> Desk:
    """A trip for each row, round those Blocks, as far as the step's work goes."""
    boids = store.boids
    router = store.state(Router)
    turning = store.table(TurningTable)
    desk = router.blank_desk(len(rows))
    examples = np.empty(len(rows), np.int64)
    _list_trips(errands_of(store), landscape_of(store).ground, rows, minds, desk.trips, examples)

    def build_of(body: int) -> Build:
        row = rows[examples[body]]
        radius = boids.radius.item(row)
        swing = max(_LEAST_BERTH * radius, turning.radius.item(row) / 2) if boids.is_vehicle[row] else 0.0
        build = Build.of(boids.layer.item(row), boids.terrain.item(row), radius, swing)
        shunned = minds.item(examples[body])
        return build._replace(minds=shunned, team=boids.team.item(row)) if shunned > build.minds else build

    router.answer(landscape_of(store), desk, build_of)
    return desk


def hand_out(store: Store, rows: Array, desk: Desk) -> None:
    waypoints = store.state(Waypoints)
    first = waypoints.add(desk.corners.point[: desk.used[0]])
    _hand_out(errands_of(store), waypoints.table, rows, desk.trips, store.space, first)


@inline
def _are_alike(errands: Errands, i: int, j: int) -> Any:
    boids = errands.boids
    turn_alike = boids.is_vehicle[i] == boids.is_vehicle[j] and errands.turning.radius[i] == errands.turning.radius[j]
    return turn_alike and boids.radius[i] == boids.radius[j] and passage_of(boids, i) == passage_of(boids, j)


@plane_kernel
def _list_trips(errands: Errands, ground: Ground, rows: Ints, minds: Codes, trips: TripTable, examples: Ints) -> None:
    """`examples` gets a trip for each chart that is needed."""
    boids = errands.boids
    goals = errands.goals
    detours = errands.detours
    sorts = 0
    for trip in range(len(rows)):
        row = rows[trip]
        examples[sorts] = trip
        for body in range(sorts + 1):
            other = rows[examples[body]]
            is_same_map = minds[trip] == Block.FROZEN or boids.team[row] == boids.team[other]
            if minds[trip] == minds[examples[body]] and is_same_map and _are_alike(errands, row, other):
                trips.body[trip] = body
                break
        sorts += trips.body[trip] == sorts
        trips.start[trip] = _start_of(errands, ground, row)
        trips.goal[trip] = detours.goal[row] if detours.request[row] == Asking.SOUGHT else goals.point[row]
        trips.slack[trip] = near_enough(boids, goals, errands.targets, row)
        trips.obstacle[trip] = goals.obstacle[row]
        trips.most_nodes[trip] = _MOST_NODES


@inline
def _start_of(errands: Errands, ground: Ground, row: int) -> Vector:
    """One that is held starts a step back. It may be wedged in a gap, and a route from there would lead on through."""
    boids = errands.boids
    here = boids.position[row]
    if not errands.company.is_held[row] or errands.detours.minds[row] < Block.PLUG:
        return here
    back = here - errands.progress.way[row] * boids.radius[row]
    return back if has_room(ground, route_mover(boids, errands.detours, row), back) else here


@plane_kernel
def _hand_out(
    errands: Errands, waypoints: WaypointTable, rows: Ints, trips: TripTable, space: Space, first: int
) -> None:
    boids = errands.boids
    detours = errands.detours
    for trip in range(len(rows)):
        row = rows[trip]
        outcome = trips.outcome[trip]
        if outcome == Outcome.WAITING:
            continue
        if outcome >= Outcome.DEAD_END and detours.minds[row] == Block.JAM:  # it must queue after all
            detours.minds[row] = Block.PLUG
            detours.request[row] = Asking.WAITING
            continue
        detours.goal[row] = trips.goal[trip]
        detours.request[row] = Asking.SOUGHT if outcome == Outcome.SOUGHT else Asking.NO
        if outcome == Outcome.SOUGHT:
            continue
        start = first + trips.first[trip]
        end = start + trips.count[trip]
        last = trips.start[trip] if outcome == Outcome.SHUT_IN else waypoints.point[end - 1]
        shortfall = length(shortest(space, last - trips.goal[trip]))
        is_better = outcome < Outcome.DEAD_END or shortfall < detours.shortfall[row] - _WORTH_MOVING * boids.radius[row]
        if detours.status[row] == Detour.HOPELESS and not is_better:
            continue
        starts_here = length(trips.start[trip] - boids.position[row]) == 0
        detours.status[row] = Detour.HOPELESS if outcome == Outcome.SHUT_IN else Detour.FOLLOWING
        detours.next[row] = start + (starts_here and trips.count[trip] > 1)
        detours.end[row] = end
        detours.passage[row] = passage_of(boids, row)
        detours.is_partial[row] = outcome == Outcome.PARTIAL
        detours.beyond[row] = max(trips.cost[trip] - trips.travel[trip], 0.0) if outcome == Outcome.PARTIAL else 0.0
        detours.dead_end[row] = outcome == Outcome.DEAD_END
        detours.shortfall[row] = shortfall
        if outcome != Outcome.SHUT_IN:
            head_for_next(boids, detours, waypoints, row)
