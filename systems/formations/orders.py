"""Carrying out orders a leg at a time, and doing what an anchor's kernel has asked for."""

import math

import numpy as np

from ecsflock.components import Flock
from ecsflock.engine.ground.asking import all_sight
from ecsflock.engine.vectors import bearing_of, norms

from ..state.store import Store
from ..survey import ground_of, landscape_of
from ..system import Phase, System
from .agenda import agenda_of, plan_of, tracks_of
from .anchor import files_that_fit
from .assignment import deal
from .frame import hold_places, marchers, rotated, to_local, within_edges
from .skirting import stop_outside
from .tables import Request, SlotTable, Stage, Turn, anchors_of, mover_for

_BETWEEN_ROUTES = 0.5  # seconds for which a route is kept though its goal moves
_MOST_RAYS = 256


class OrderSystem(System):
    phase = Phase.PLAN
    keeps_plans = True

    def run(self, store: Store) -> None:
        roster = store.roster
        anchors = anchors_of(store)
        if store.census.slots:
            for index in np.flatnonzero(anchors.request).tolist():
                request = Request(anchors.request[index])
                anchors.request[index] = Request.NONE
                if index not in agenda_of(store).to_start or request == Request.RESIZE:
                    _ANSWERS[request](store, roster.by_index[index])
        for index in sorted(agenda_of(store).following):
            _follow(store, roster.by_index[index])
        for index in sorted(agenda_of(store).to_start):
            flock = roster.by_index[index]
            age = store.clock.time - plan_of(flock).planned_at
            recently_routed = plan_of(flock).track is not None and age < _BETWEEN_ROUTES
            never_dealt = anchors.dealing[index] and not anchors.spacing[index]
            if not (plan_of(flock).legs and (recently_routed or never_dealt or flock.frozen)):
                agenda_of(store).to_start.discard(index)
                _start_leg(store, flock)


def _start_leg(store: Store, flock: Flock) -> None:
    index = flock.index
    plan = plan_of(flock)
    anchors = anchors_of(store)
    agenda_of(store).following.discard(index)
    if not plan.anchored:
        return
    if plan.track is not None:
        step_off_track(store, flock, anchors.center[index].copy(), anchors.heading[index])
    if plan.bent:
        plan.reshaped = True
        agenda_of(store).to_deal.add(index)
    plan.no_way = False
    plan.retries = 0
    anchors.still[index] = False
    anchors.ordered[index] = bool(plan.legs)
    anchors.at_rest_here[index] = anchors.waiting[index] = anchors.claimed[index] = False
    if plan.legs:
        leg = plan.legs[0]
        if isinstance(leg.goal, int):
            agenda_of(store).following.add(index)
            found = store.locate(leg.goal)
            anchors.goal[index] = anchors.center[index] if found is None else found[0]
        else:
            anchors.goal[index] = leg.goal
        anchors.final[index] = len(plan.legs) == 1 and not plan.loops
        anchors.has_facing[index] = leg.facing is not None
        anchors.facing[index] = leg.facing or 0.0
        anchors.pace[index] = leg.speed or 0.0
        anchors.stop_within[index] = leg.stop_within
        if store.dims == 3 and not isinstance(leg.goal, int) and (ground := ground_of(store)):
            plan.no_way = stop_outside(store, ground, index)
        if anchors.stage[index] not in (Stage.FORMING, Stage.MARCHING):
            anchors.stage[index] = Stage.WHEELING
    else:
        anchors.aim[index] = anchors.heading[index]
        anchors.rolling[index] = False
    if plan.legs and not (way_is_clear(store, flock) and _straight_is_quickest(store, flock)):
        anchors.waiting[index] = True
        plan.trip = None
        plan.searching_steps = 0
        if index not in agenda_of(store).to_route:
            agenda_of(store).to_route.append(index)
        return
    go_straight(store, flock)


def go_straight(store: Store, flock: Flock) -> None:
    agenda_of(store).drop_track(flock.index)
    if plan_of(flock).reshaped:
        anchors_of(store).files[flock.index] = 0
        deal(store, flock)


def _straight_is_quickest(store: Store, flock: Flock) -> bool:
    """If the ground is uneven, only a search can say that of any but a short move."""
    index = flock.index
    anchors = anchors_of(store)
    if store.dims == 3 or not landscape_of(store).fastest(*mover_for(store, index)[:2]):
        return True
    distance = norms(store.space.shortest(anchors.goal[index] - anchors.center[index])) - anchors.stop_within[index]
    return bool(distance < anchors.reach[index] + 2 * anchors.spacing[index])


def way_is_clear(store: Store, flock: Flock) -> bool:
    """Whether every slot can go straight to its place at the goal."""
    ground = ground_of(store)
    index = flock.index
    anchors = anchors_of(store)
    if ground is None or store.dims == 3:
        return True
    center = anchors.center[index]
    radius = anchors.radius[index]
    way = store.space.shortest(anchors.goal[index] - center)
    distance = norms(way)
    way *= max(1 - anchors.stop_within[index] / (distance or 1.0), 0)
    mover = mover_for(store, index)
    if not all_sight(ground, mover, center[None], center[None] + way / 2, short_way=False)[0]:  # the usual answer
        return False
    rows = marchers(store, flock)
    offsets = np.vstack([store.table(SlotTable).offset[rows[:: len(rows) // _MOST_RAYS + 1]], (0, 0)])
    if distance < anchors.spacing[index]:  # there already: blocked slots are moved aside, not routed
        offsets = offsets[-1:]
    turns = anchors.turn[index] != Turn.FIXED and not anchors.crowd[index]
    offsets = rotated(offsets, bearing_of(way) if turns else anchors.heading[index])
    goal = within_edges(store, center + way, offsets, radius)
    return bool(all_sight(ground, mover, center + offsets, goal + offsets, short_way=False).all())


def step_off_track(store: Store, flock: Flock, center: np.ndarray, heading: float) -> None:
    """Go back to a straight frame. The members keep their places until slots are dealt again."""
    index = flock.index
    anchors = anchors_of(store)
    agenda_of(store).drop_track(flock.index)
    anchors.center[index] = center
    if anchors.turn[index] == Turn.FIXED:
        heading = anchors.aim[index]
    anchors.heading[index] = anchors.aim[index] = heading
    rows = marchers(store, flock)
    hold_places(store, flock, rows, to_local(store, index, store.boids.position[rows]))


def _follow(store: Store, flock: Flock) -> None:
    index = flock.index
    plan = plan_of(flock)
    anchors = anchors_of(store)
    if index in agenda_of(store).to_start or not isinstance(entity := plan.legs[0].goal, int):
        return
    found = store.locate(entity)
    if found is None:
        store.events.post("target_lost", flock.entity)
        plan.legs = plan.legs[1:]
        agenda_of(store).following.discard(index)
        (agenda_of(store).to_start if plan.legs else agenda_of(store).to_halt).add(index)
        return
    moved = norms(store.space.shortest(found[0] - anchors.goal[index]))
    gap = norms(store.space.shortest(found[0] - anchors.center[index])) - anchors.stop_within[index]
    # A flock at rest or on a route sets off anew only when that is worth it.
    settled = plan.reported or plan.track is not None or anchors.waiting[index]
    if moved > anchors.spacing[index] * settled and not (plan.reported and gap < anchors.spacing[index] / 2):
        plan.reported = False
        agenda_of(store).to_start.add(index)


def next_leg(store: Store, flock: Flock) -> None:
    plan = plan_of(flock)
    store.events.post("flock_waypoint", flock)
    plan.legs = plan.legs[1:] + plan.legs[: plan.loops]
    anchors_of(store).rolling[flock.index] = True
    plan.planned_at = -_BETWEEN_ROUTES
    agenda_of(store).to_start.add(flock.index)


def _reform(store: Store, flock: Flock) -> None:
    """Face another way at once, with everyone taking the nearest slot of the turned shape."""
    index = flock.index
    anchors = anchors_of(store)
    about = anchors.turn[index] == Turn.AUTO and not anchors.cramped[index]
    anchors.heading[index] = anchors.heading[index] + math.pi if about else anchors.aim[index]
    anchors.spin[index] = 0
    rows = marchers(store, flock)
    hold_places(store, flock, rows, to_local(store, index, store.boids.position[rows]))
    deal(store, flock)


def _resize(store: Store, flock: Flock) -> None:
    if plan_of(flock).track is not None:
        anchors_of(store).files[flock.index] = files_that_fit(anchors_of(store), tracks_of(store), flock.index)
        plan_of(flock).reshaped = True
        agenda_of(store).to_deal.add(flock.index)
        deal(store, flock)


def _arrive_by_track(store: Store, flock: Flock) -> None:
    index = flock.index
    anchors = anchors_of(store)
    plan = plan_of(flock)
    if plan.is_partial or plan.unlaid is not None:
        agenda_of(store).to_start.add(index)
        return
    if not anchors.final[index] and not plan.no_way:
        next_leg(store, flock)
        return
    heading = anchors.facing[index] if anchors.has_facing[index] else anchors.heading[index]
    anchors.aim[index] = heading if anchors.has_facing[index] else anchors.aim[index]
    step_off_track(store, flock, anchors.track_end[index].copy(), heading)
    anchors.velocity[index] = anchors.files[index] = 0
    anchors.at_rest_here[index] = anchors.final[index] = True
    deal(store, flock)


_ANSWERS = {
    Request.NEXT_LEG: next_leg,
    Request.REFORM: _reform,
    Request.RESIZE: _resize,
    Request.LEAVE_TRACK: _arrive_by_track,
}
