"""Getting routes for the single boids that have asked, longest waiting first."""

from functools import cache

import numpy as np

from ecsflock.engine.compiled import Array, Ints, plane_kernel
from ecsflock.engine.navigation.atlas import Build
from ecsflock.engine.navigation.router import Router
from ecsflock.engine.navigation.trips import Outcome, TripTable

from ..state.store import Store
from ..state.tables import BoidTable, Role, passage_of
from ..survey import landscape_of
from .goals import Asking, Detour, DetourTable, GoalTable, TargetTable, near_enough
from .waypoints import Waypoints

_MOST_TRIPS = 1024  # more than a step's work can answer
_MOST_NODES = 1024  # of a route at a time
_LONGEST_WAIT = 30_000  # steps, beyond which all have waited alike


def answer_requests(store: Store) -> None:
    boids = store.boids
    detours = store.table(DetourTable)
    router = store.state(Router)
    rows = np.flatnonzero(detours.request)
    waited = np.minimum(store.clock.steps - detours.asked[rows], _LONGEST_WAIT).astype(np.int16)
    rows = rows[np.argsort(-waited, kind="stable")[:_MOST_TRIPS]]
    desk = router.blank_desk(len(rows))
    examples = np.empty(len(rows), np.int64)
    _list_trips(boids, store.table(GoalTable), store.table(TargetTable), detours, rows, desk.trips, examples)

    @cache
    def build_of(body: int) -> Build:
        row = examples[body]
        return Build.of(int(boids.layer[row]), int(boids.terrain[row]), float(boids.radius[row]))

    router.answer(landscape_of(store), desk, build_of)
    corners: Array = desk.corners.point[: desk.used[0]]
    _hand_out(boids, detours, rows, desk.trips, store.state(Waypoints).add(corners))


@plane_kernel
def _list_trips(
    boids: BoidTable,
    goals: GoalTable,
    targets: TargetTable,
    detours: DetourTable,
    rows: Ints,
    trips: TripTable,
    examples: Ints,
) -> None:
    """`examples` gets a row for each sort of body."""
    sorts = 0
    for trip in range(len(rows)):
        row = rows[trip]
        examples[sorts] = row
        body = 0
        while boids.radius[examples[body]] != boids.radius[row] or passage_of(boids, examples[body]) != passage_of(
            boids, row
        ):
            body += 1
        sorts += body == sorts
        trips.body[trip] = body
        trips.start[trip] = boids.position[row]
        trips.goal[trip] = detours.goal[row] if detours.request[row] == Asking.SOUGHT else goals.point[row]
        trips.slack[trip] = near_enough(boids, targets, row)
        trips.obstacle[trip] = goals.obstacle[row] * (boids.role[row] == Role.TARGET)
        trips.most_nodes[trip] = _MOST_NODES


@plane_kernel
def _hand_out(boids: BoidTable, detours: DetourTable, rows: Ints, trips: TripTable, first: int) -> None:
    for trip in range(len(rows)):
        row = rows[trip]
        outcome = trips.outcome[trip]
        if outcome == Outcome.WAITING:
            continue
        detours.goal[row] = trips.goal[trip]
        if outcome == Outcome.SOUGHT:
            detours.request[row] = Asking.SOUGHT
            continue
        detours.request[row] = Asking.NO
        detours.passage[row] = passage_of(boids, row)
        detours.status[row] = Detour.HOPELESS if outcome == Outcome.SHUT_IN else Detour.FOLLOWING
        detours.end[row] = first + trips.first[trip] + trips.count[trip]
        detours.next[row] = first + trips.first[trip] + (trips.count[trip] > 1)
        detours.is_partial[row] = outcome == Outcome.PARTIAL
        detours.dead_end[row] = outcome == Outcome.DEAD_END
