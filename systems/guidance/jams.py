"""A crowded way costs more than an empty one.

A boid that has been queuing marks the gap ahead of it as a jam, and asks for a route round all jams. It takes that if
it would lose less by it than by waiting.
"""

from typing import Any

import numpy as np

from ecsflock.engine.compiled import (
    Array,
    Floats32,
    Table,
    Vector,
    Vectors,
    clamp,
    inline,
    left_of,
    length,
    plane_kernel,
    routine,
    unit,
)
from ecsflock.engine.ground.footprint import Footprint
from ecsflock.engine.ground.lines import travel
from ecsflock.engine.ground.pieces import Block, Ground, Mover
from ecsflock.engine.navigation.router import Router
from ecsflock.engine.navigation.trips import Outcome
from ecsflock.engine.spatial.space import shortest, wrapped
from ecsflock.engine.vectors import norms

from ..state.store import Store
from ..state.tables import Role, mover_of
from ..survey import Survey, ground_of
from ..system import Phase, System
from .errands import Errands, errands_of
from .progress import Progress
from .refuges import room_along
from .requests import hand_out, seek
from .waypoints import Waypoints, WaypointTable
from .ways import Asking, Detour, DetourTable

# In seconds:
_BETWEEN_LOOKS = 0.5
_QUEUING = 1.5  # before it thinks of another way
_REMEMBERED = 8.0
_TURNS = 4  # each thinks at one look in so many, or all would leave at once
_MOST_THINKERS = 48  # at a look
_MOST_JAMS = 64
_CRAWLING = 0.4  # of its top speed
_LIKE_THE_WAIT_SO_FAR = (0.5, 3.0)  # times
_WORTH_IT = 0.7  # of the wait that it expects
# In radii:
_IN_VIEW = 40.0
_NARROW = 8.0  # of spare width
_AHEAD = 3.0  # the nearest that a jam can be


class JamTable(Table):
    saved_as = "jam"

    queued: Floats32  # seconds for which it has been crawling in a crowd
    left: Vectors  # the ends of the gap that it last found
    right: Vectors
    remembered: Floats32  # seconds for which that still counts as a jam
    worth: Floats32  # the longest route round it that it would take, while it waits to hear of one; or 0


class JamSystem(System):
    phase = Phase.PLAN
    keeps_plans = True

    def run(self, store: Store) -> None:
        survey = store.state(Survey)
        if store.dims == 3 or not (store.census.guided or survey.marks) or not (ground := ground_of(store)):
            return
        jams = store.table(JamTable)
        period = store.clock.steps_in(_BETWEEN_LOOKS)
        look, steps_since = divmod(store.clock.steps, period)
        if not steps_since:
            found = _look(errands_of(store), jams, store.state(Waypoints).table, ground, look, period * store.clock.dt)
            if found or survey.marks:
                survey.mark([each for each in survey.marks if each.block != Block.JAM] + _marks(store, jams))
        if (
            survey.marks
            and store.state(Router).has_most_work_left
            and len(rows := np.flatnonzero((jams.worth > 0) & (store.boids.role >= Role.SLOT)))
        ):
            _try_other_ways(store, jams, rows[np.argsort(store.boids.id[rows])])


def _marks(store: Store, jams: JamTable) -> list[Footprint]:
    """One for each gap that anyone remembers."""
    boids = store.boids
    rows = np.flatnonzero(jams.remembered)
    rows = rows[np.argsort(boids.id[rows])]
    known = [each for each in store.state(Survey).marks if each.block == Block.JAM]
    marks: list[Footprint] = []
    while len(rows) and len(marks) < _MOST_JAMS:
        capsule = np.array([[*jams.left[rows[0]], *jams.right[rows[0]], boids.radius[rows[0]] / 2]])
        layer = store.roster.layers[boids.layer[rows[0]]]
        mark = known.pop(0) if known else Footprint(capsule, "", 0.0, layer, block=Block.JAM)
        middles = (jams.left[rows] + jams.right[rows] - mark.capsules[0, :2] - mark.capsules[0, 2:4]) / 2
        is_there = norms(store.space.shortest(middles)) < _AHEAD * boids.radius[rows]
        is_there &= boids.layer[rows] == store.roster.layers.index(mark.layer)
        marks += [mark] * bool(is_there.any())
        rows = rows[~is_there]
    return marks


def _try_other_ways(store: Store, jams: JamTable, rows: Array) -> None:
    desk = seek(store, rows, np.full(len(rows), Block.JAM, np.uint8))
    outcomes = desk.trips.outcome
    is_taken = np.isin(outcomes, (Outcome.REACHED, Outcome.PARTIAL)) & (desk.trips.cost < jams.worth[rows])
    jams.worth[rows[outcomes > Outcome.SOUGHT]] = 0
    jams.queued[rows[is_taken]] = 0
    outcomes[~is_taken] = Outcome.WAITING
    store.table(DetourTable).minds[rows[is_taken]] = Block.JAM
    hand_out(store, rows, desk)


@plane_kernel
def _look(errands: Errands, jams: JamTable, waypoints: WaypointTable, ground: Ground, look: int, elapsed: float) -> int:
    """Returns how many have found a jam."""
    boids = errands.boids
    detours = errands.detours
    company = errands.company
    progress = errands.progress
    thinkers = found = 0
    for place in range(len(boids)):
        row = (place + look * 7919) % len(boids)  # so that none waits for ever behind others
        jams.worth[row] = 0.0
        jams.remembered[row] = max(jams.remembered[row] - elapsed, 0.0)
        if detours.minds[row] == Block.JAM and not jams.remembered[row]:
            detours.minds[row] = Block.PLUG if company.is_held[row] else Block.FROZEN
        is_queuing = boids.role[row] >= Role.SLOT and company.count[row] > 0 and progress.headway[row] < _CRAWLING
        is_queuing &= progress.state[row] < Progress.SETTLED and not (
            progress.is_standing[row] or progress.has_stood[row]
        )
        jams.queued[row] = jams.queued[row] + elapsed if is_queuing else max(jams.queued[row] - 2 * elapsed, 0.0)
        has_way = detours.status[row] <= Detour.FOLLOWING and detours.request[row] == Asking.NO
        is_due = (look + boids.id[row]) % _TURNS == 0 and thinkers < _MOST_THINKERS
        if is_queuing and jams.queued[row] >= _QUEUING and has_way and is_due:
            thinkers += 1
            to_jam, whole = _survey_route(errands, jams, waypoints, ground, row)
            if to_jam < np.inf:
                found += 1
                jams.worth[row] = whole + _WORTH_IT * _expected_wait(errands, jams, row, to_jam)
                jams.remembered[row] = _REMEMBERED
    return found


@inline
def _expected_wait(errands: Errands, jams: JamTable, row: int, to_jam: float) -> Any:
    """As a distance. A queue speeds up as it nears its gap, so it is half what its present pace would make it."""
    so_far = jams.queued[row] * errands.boids.max_speed[row]
    least, most = _LIKE_THE_WAIT_SO_FAR
    return clamp(to_jam / (2 * max(errands.progress.headway[row], 1e-3)), least * so_far, most * so_far)


@routine
def _survey_route(
    errands: Errands, jams: JamTable, waypoints: WaypointTable, ground: Ground, row: int
) -> tuple[float, float]:
    """The distance to the first narrow gap, which it notes, or infinity; and the route's time, as a distance."""
    boids = errands.boids
    detours = errands.detours
    mover = mover_of(boids, row)
    is_routed = detours.status[row] == Detour.FOLLOWING
    point = boids.position[row]
    to_jam = np.inf
    passed = 0.0
    whole = float(detours.beyond[row]) * is_routed
    for corner in range(detours.next[row], detours.end[row]) if is_routed else range(1):
        move = shortest(ground.space, (waypoints.point[corner] if is_routed else errands.goals.point[row]) - point)
        along = max(_AHEAD * mover.radius - passed, 0.0)
        while to_jam == np.inf and along < min(length(move), _IN_VIEW * mover.radius - passed):
            if _note_gap(ground, mover, jams, row, point + unit(move) * along, left_of(unit(move))):
                to_jam = passed + along
            along += mover.radius
        whole += travel(ground, mover, point, move)
        passed += length(move)
        point = point + move
    return to_jam, whole


@inline
def _note_gap(ground: Ground, mover: Mover, jams: JamTable, row: int, point: Vector, left: Vector) -> Any:
    """Returns whether the way is narrow at a point."""
    most = _NARROW * mover.radius
    to_left = room_along(ground, mover, point, left, most)
    to_right = room_along(ground, mover, point, -left, most) if to_left < most else most
    if to_left + to_right < most:
        jams.left[row] = wrapped(ground.space, point) + left * (to_left + mover.radius)
        jams.right[row] = wrapped(ground.space, point) - left * (to_right + mover.radius)
    return to_left + to_right < most
