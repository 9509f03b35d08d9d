"""Route finding for flocks, first come first served, as far as each step's work goes."""

import numpy as np

from ecsflock.components import Flock
from ecsflock.engine import checks
from ecsflock.engine.compiled import Array
from ecsflock.engine.ground.asking import all_sight, passes_near, rooms
from ecsflock.engine.ground.pieces import Ground
from ecsflock.engine.navigation.atlas import Build
from ecsflock.engine.navigation.router import Router
from ecsflock.engine.navigation.trips import Desk, Outcome
from ecsflock.engine.vectors import arcs_of, bearing_of, dots, norms

from ..guidance.ways import DetourTable
from ..state.store import Store
from ..survey import Disturbance, Survey, ground_of, landscape_of
from ..system import Phase, System
from .agenda import Plan, agenda_of, plan_of, tracks_of
from .anchor import files_that_fit
from .frame import hold_places, marchers, stand_at
from .laying import lay_first, lay_more, split_at
from .orders import go_straight, way_is_clear
from .skirting import find_ways_round
from .tables import SlotTable, Stage, anchors_of, mover_for

_MOST_SCOUTS = 64
_MOST_NODES = 1024  # of a route at a time
_STEPS_TO_FIND_ROOM = 24  # of a search; the quickest way for one body must then do
_SQUEEZED = 0.7  # of its radius: a track is closed once not even this fits


class RouteSystem(System):
    phase = Phase.PLAN
    keeps_plans = True

    def run(self, store: Store) -> None:
        agenda = agenda_of(store)
        anchors = agenda.anchors
        if not (store.census.slots or agenda.to_route):
            return
        if store.dims == 3:
            find_ways_round(anchors, landscape_of(store).ground)
            return
        if anchors.track_is_open.any():
            lay_more(store, landscape_of(store).ground)
        if (ground := ground_of(store)) is None:
            agenda.to_start.update(agenda.to_route)
            agenda.to_route.clear()
            return
        if change := store.state(Survey).disturbance:
            afoot = (anchors.spacing > 0) & ~anchors.waiting & ~anchors.dealing & ~store.flocks.frozen
            for index in np.flatnonzero(afoot).tolist():
                _check_way(store, ground, store.roster.by_index[index], change)
        if agenda.to_route and not _single_boids_turn(store):
            while agenda.to_route and _has_work_for(store.state(Router), agenda.plans[agenda.to_route[0]]):
                _route(store, ground, store.roster.by_index[agenda.to_route[0]])


def _has_work_for(router: Router, plan: Plan) -> bool:
    """Laying a track cannot stop halfway, and takes most of a step's work."""
    return router.has_most_work_left if plan.trip and plan.is_found else router.has_work_left


def _single_boids_turn(store: Store) -> bool:
    """While both flocks and single boids wait, they have every other step."""
    return bool(store.clock.steps % 2 and store.table(DetourTable).request.any())


def _check_way(store: Store, ground: Ground, flock: Flock, change: Disturbance) -> None:
    """The obstacles have changed: find a new way if the flock's has closed, or new ground for its slots."""
    index = flock.index
    anchors = anchors_of(store)
    plan = plan_of(flock)
    mover = mover_for(store, index)

    def is_near(line: Array) -> bool:
        return passes_near(store.space, line, change.lows, change.highs, anchors.reach[index] + anchors.spacing[index])

    if plan.track is not None:
        first = max(int((anchors.along[index] + anchors.back[index]) / anchors.track_step[index]), 0)
        ahead = plan.track[first : int(anchors.track_goal[index] / anchors.track_step[index]) + 1, :2]
        ahead = ahead.copy() if plan.unlaid is None else np.vstack([ahead, plan.unlaid])
        squeezed = mover._replace(radius=_SQUEEZED * mover.radius)
        is_outside = store.space.contains and (ahead > np.add(store.space.size, mover.radius)).any()
        if is_outside or (
            is_near(ahead) and not all_sight(ground, squeezed, ahead[:-1], ahead[1:], short_way=False).all()
        ):
            agenda_of(store).to_start.add(index)
    elif anchors.ordered[index] and not anchors.at_rest_here[index]:
        way = store.space.shortest(anchors.goal[index] - anchors.center[index])
        if is_near(anchors.center[index] + [0 * way, way]) and not way_is_clear(store, flock):
            agenda_of(store).to_start.add(index)
    elif not plan.no_room and is_near(anchors.center[index, None]):
        slots = store.table(SlotTable)
        placed = store.roster.members(index)[slots.placed[store.roster.members(index)]]
        if not rooms(ground, mover, slots.position[placed]).all():
            plan.reshaped = True
            agenda_of(store).unsettle(index)


def _ask(store: Store, index: int, starts: Array, goal: checks.Point, most_nodes: int) -> Desk | None:
    """None if the step's work ran out."""
    anchors = anchors_of(store)
    router = store.state(Router)
    desk = router.blank_desk(len(starts))
    desk.trips.start[:] = starts
    desk.trips.goal[:] = goal
    # An obstacle that the formation can stand round does not keep it from its goal.
    is_covered = not rooms(landscape_of(store).ground, mover_for(store, index), np.array([goal]))[0]
    desk.trips.slack[:] = max(anchors.stop_within[index], anchors.width[index] / 2 * is_covered)
    desk.trips.most_nodes[:] = most_nodes
    plan = agenda_of(store).plans[index]
    half_width = float(anchors.width[index]) / 2 if plan.searching_steps < _STEPS_TO_FIND_ROOM else 0.0
    build = Build.of(*mover_for(store, index)[:3], half_width)
    if router.answer(landscape_of(store), desk, lambda body: build, keep=True):
        return desk
    plan.searching_steps += 1
    return None


def _route(store: Store, ground: Ground, flock: Flock) -> None:
    """Take the search for the first flock in the queue a stage further."""
    index = flock.index
    anchors = anchors_of(store)
    plan = plan_of(flock)
    space = store.space
    rows = marchers(store, flock)
    ordered = tuple((np.clip(anchors.goal[index], 0, space.size) if space.contains else anchors.goal[index]).tolist())
    if plan.trip is None:
        if (start := _starting_point(store, ground, index, rows, ordered)) is not None:
            plan.trip = tuple(start.tolist()), ordered
            plan.is_found = False
        return
    if not plan.is_found:
        plan.is_found = _ask(store, index, np.array([plan.trip[0]]), plan.trip[1], 0) is not None
        return
    if not (desk := _ask(store, index, np.array([plan.trip[0]]), plan.trip[1], _MOST_NODES)):
        return
    outcome = Outcome(desk.trips.outcome[0])
    corners = np.repeat(desk.corners.point[: desk.trips.count[0]], 1 + (desk.trips.count[0] == 1), axis=0)
    if outcome == Outcome.REACHED and space.contains and plan.trip[1] == ordered:
        # Or it would narrow to a file, only to get into a corner.
        radius = float(anchors.radius[index])
        inward = stand_at(store, flock, len(rows), radius, corners[-1], bearing_of(corners[-1] - corners[-2])).center
        if (
            norms(inward - corners[-1]) > radius
            and all_sight(ground, mover_for(store, index), corners[-1:], inward[None])[0]
        ):
            plan.trip = plan.trip[0], tuple(inward.tolist())
            plan.is_found = False
            return

    agenda_of(store).to_route.pop(0)
    anchors.waiting[index] = False
    plan.trip = None
    if outcome == Outcome.SHUT_IN:
        plan.no_way = anchors.at_rest_here[index] = anchors.final[index] = True
        anchors.files[index] = 0
    elif outcome == Outcome.REACHED and len(corners) == 2 and way_is_clear(store, flock):
        go_straight(store, flock)
    else:
        if outcome == Outcome.REACHED and anchors.stop_within[index]:
            corners, _ = split_at(corners, max(arcs_of(corners)[-1] - anchors.stop_within[index], 0.0))
        lay_first(store, ground, flock, corners)
        plan.no_way = outcome == Outcome.DEAD_END
        plan.is_partial = outcome == Outcome.PARTIAL
        plan.planned_at = store.clock.time
        anchors.track_end[index] = space.wrapped(corners[-1])
        anchors.stage[index] = Stage.MARCHING
        _step_on_track(store, ground, flock, rows)


def _starting_point(store: Store, ground: Ground, index: int, rows: Array, goal: checks.Point) -> Array | None:
    """The center, if most members can see it. A flock that is strung out starts its track at the tail."""
    mover = mover_for(store, index)
    positions = store.boids.position[rows]
    center = anchors_of(store).center[index, None]
    keeping_up = positions[~store.table(SlotTable).straggling[rows]]
    scouts = keeping_up if 2 * len(keeping_up) > len(rows) else positions
    scouts = scouts[:: len(scouts) // _MOST_SCOUTS + 1]
    if not len(scouts) or (all_sight(ground, mover, scouts, center).mean() > 0.75 and rooms(ground, mover, center)[0]):
        return np.asarray(center[0])
    if not (desk := _ask(store, index, scouts, goal, 0)):
        return None
    has_way = np.isfinite(desk.trips.cost)
    if 2 * has_way.sum() >= len(scouts):
        return np.asarray(scouts[np.where(has_way, desk.trips.cost, -1).argmax()])
    cut_off = scouts[~has_way]
    return np.asarray(cut_off[norms(store.space.shortest(cut_off - store.space.middle(cut_off))).argmin()])


def _step_on_track(store: Store, ground: Ground, flock: Flock, rows: Array) -> None:
    """Find each member's place along the track, and the width that there is. Slots are dealt in the next step."""
    index = flock.index
    anchors = anchors_of(store)
    space = store.space
    track = plan_of(flock).track
    assert track is not None
    step = anchors.track_step[index]
    positions = store.boids.position[rows]
    # Only the start of the track: a later stretch may pass close by, behind a wall.
    strung_out = len(rows) * anchors.spacing[index] if anchors.files[index] else 0.0
    start = track[: int((strung_out + 4 * anchors.full_reach[index]) / step) + 8, :2]
    nearest = space.tree(start).nearest(space.wrapped(positions))[1][:, 0]
    offsets = space.shortest(positions - track[nearest, :2])
    forward = track[nearest, 2:4]
    along = nearest * step + dots(offsets, forward)
    aside = forward[:, 0] * offsets[:, 1] - forward[:, 1] * offsets[:, 0]
    slots = store.table(SlotTable)
    lost = ~all_sight(ground, mover_for(store, index), positions, track[nearest, :2])
    middle = float(np.median(along[~lost])) if not lost.all() else 0.0
    along[lost] = along[~lost].min(initial=middle)
    anchors.along[index] = middle
    anchors.front[index] = along.max() - middle
    anchors.back[index] = along.min() - middle
    hold_places(store, flock, rows, np.column_stack([along - middle, aside]))
    slots.straggling[rows] = lost
    slots.placed[rows] = True
    anchors.files[index] = files_that_fit(anchors, tracks_of(store), index)
